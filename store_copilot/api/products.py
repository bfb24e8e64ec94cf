"""Routes for the catalogue."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from store_copilot.analytics import StockItem
from store_copilot.analytics.stock import products_of
from store_copilot.inventory import add_product, product_by_sku
from store_copilot.models import Product
from store_copilot.shapes import Json, item_json
from tenants.api.views import KeyView, PageQuery, StrictSerializer


class ProductBody(StrictSerializer):
    sku = serializers.CharField(required=False)
    name = serializers.CharField()
    price = serializers.DecimalField(max_digits=None, decimal_places=None)
    stock = serializers.IntegerField(required=False, allow_null=True)
    category = serializers.CharField(required=False, allow_null=True, allow_blank=True)
    reorder_level = serializers.IntegerField(required=False, allow_null=True)


class ProductView(KeyView):
    def show(self, product: Product) -> Json:
        return item_json(StockItem.of(product, self.scope.tenant.currency))


class Products(ProductView):
    def get(self, request: Request) -> Response:
        limit = self.query(PageQuery)["limit"]
        return self.page(products_of(self.scope), order="sku_key", limit=limit, show=self.show)

    def post(self, request: Request) -> Response:
        return Response(self.show(add_product(self.scope, **self.body(ProductBody))), status=201)


class ProductDetail(ProductView):
    def get(self, request: Request, sku: str) -> Response:
        self.query(StrictSerializer)
        return Response(self.show(product_by_sku(self.scope, sku)))
