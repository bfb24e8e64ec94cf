from django.urls import path

from store_copilot.api import insights, products

urlpatterns = [
    path("insights", insights.ShopInsights.as_view()),
    path("products", products.Products.as_view()),
    path("products/<path:sku>", products.ProductDetail.as_view()),
]
