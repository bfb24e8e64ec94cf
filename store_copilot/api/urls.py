from django.urls import include, path

from store_copilot.api import insights, products

urlpatterns = [
    path("", include("store_copilot.api.connection")),
    path("insights", insights.ShopInsights.as_view()),
    path("products", products.Products.as_view()),
    path("products/<path:sku>", products.ProductDetail.as_view()),
]
