from django.urls import path

from store_copilot.api import connection, imports, insights, products, purchase_orders

urlpatterns = [
    path("imports", imports.Imports.as_view()),
    path("imports/<uuid:import_id>", imports.ImportDetail.as_view()),
    path("imports/<uuid:import_id>/undo", imports.ImportUndo.as_view()),
    path("insights", insights.ShopInsights.as_view()),
    path("reorder", products.Reorder.as_view()),
    path("orders", purchase_orders.Orders.as_view()),
    path("orders/<uuid:order_id>", purchase_orders.OrderDetail.as_view()),
    path("orders/<uuid:order_id>/receive", purchase_orders.OrderReceipt.as_view()),
    path("orders/<uuid:order_id>/cancel", purchase_orders.OrderCancellation.as_view()),
    path("products", products.Products.as_view()),
    path("products/<path:sku>", products.ProductDetail.as_view()),
    path("connection", connection.ShopConnection.as_view()),
    path("connection/tables", connection.Tables.as_view()),
    path("connection/mapping", connection.ConnectionMapping.as_view()),
    path("connection/sync", connection.Sync.as_view()),
]
