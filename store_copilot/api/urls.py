from django.urls import include, path

from store_copilot.api import imports, insights, products

urlpatterns = [
    path("", include("store_copilot.api.connection")),
    path("imports", imports.Imports.as_view()),
    path("imports/<uuid:import_id>", imports.ImportDetail.as_view()),
    path("imports/<uuid:import_id>/undo", imports.ImportUndo.as_view()),
    path("insights", insights.ShopInsights.as_view()),
    path("reorder", products.Reorder.as_view()),
    path("products", products.Products.as_view()),
    path("products/<path:sku>", products.ProductDetail.as_view()),
]
