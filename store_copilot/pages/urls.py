from django.urls import path

from store_copilot.pages import connection, connection_mapping, imports, orders, products, shop
from store_copilot.pages.insights import insights_page

urlpatterns = [
    path("insights", insights_page, name="insights"),
    path("products", products.products_page, name="products"),
    path("products/<path:sku>", products.product_page, name="product"),
    path("reorder", orders.reorder_page, name="reorder"),
    path("reorder.csv", orders.reorder_csv, name="reorder-list"),
    path("reorder.xlsx", orders.reorder_xlsx, name="reorder-xlsx"),
    path("orders", orders.orders_page, name="orders"),
    path("orders/<uuid:order_id>", orders.order_page, name="order"),
    path("orders/<uuid:order_id>/file", orders.order_xlsx, name="order-file"),
    path("orders/<uuid:order_id>/edit", orders.edit, name="order-edit"),
    path("orders/<uuid:order_id>/receive", orders.receive, name="order-receive"),
    path("orders/<uuid:order_id>/cancel", orders.cancel, name="order-cancel"),
    path("shop", shop.shop_page, name="shop"),
    path("shop/data", shop.data_page, name="shop-data"),
    path("shop/demo", shop.demo, name="shop-demo"),
    path("imports", imports.list_page, name="imports"),
    path("imports/upload", imports.upload, name="import-upload"),
    path("imports/<uuid:import_id>", imports.detail_page, name="import"),
    path("imports/<uuid:import_id>/progress", imports.progress, name="import-progress"),
    path("imports/<uuid:import_id>/answer", imports.answer, name="import-answer"),
    path("imports/<uuid:import_id>/columns", imports.columns, name="import-columns"),
    path("imports/<uuid:import_id>/confirm", imports.confirm, name="import-confirm"),
    path("imports/<uuid:import_id>/discard", imports.discard, name="import-discard"),
    path("imports/<uuid:import_id>/undo", imports.undo, name="import-undo"),
    path("connection", connection.connection_page, name="connection"),
    path("connection/mapping", connection_mapping.mapping_page, name="connection-mapping"),
    path("connection/progress", connection.progress, name="connection-progress"),
    path("connection/preview", connection.preview, name="connection-preview"),
    path("connection/sync", connection.sync, name="connection-sync"),
    path("connection/disconnect", connection.disconnect, name="connection-disconnect"),
]
