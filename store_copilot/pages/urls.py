from django.urls import include, path

from store_copilot.pages import products, shop
from store_copilot.pages.insights import insights_page

urlpatterns = [
    path("insights", insights_page, name="insights"),
    path("products", products.products_page, name="products"),
    path("products/<path:sku>", products.product_page, name="product"),
    path("reorder.csv", products.reorder_file, name="reorder-list"),
    path("shop", shop.shop_page, name="shop"),
    path("shop/data", shop.data_page, name="shop-data"),
    path("shop/demo", shop.demo, name="shop-demo"),
    path("", include("store_copilot.pages.connection_urls")),
]
