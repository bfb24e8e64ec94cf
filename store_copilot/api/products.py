"""Routes for the catalogue."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from store_copilot import schemas
from store_copilot.analytics.stock import StockItem, products_of
from store_copilot.api.schemas import ReorderList
from store_copilot.models import Product
from store_copilot.stock.catalogue import add_product, edit_product, product_by_sku
from store_copilot.stock.reorder import DEFAULT_ORDER_DAYS, reorder_list
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.schemas import Page


class ProductBody(StrictSerializer):
    sku = serializers.CharField(required=False)
    name = serializers.CharField()
    price = serializers.DecimalField(max_digits=None, decimal_places=None)
    stock = serializers.IntegerField(required=False, allow_null=True)
    category = serializers.CharField(required=False, allow_null=True, allow_blank=True)
    reorder_level = serializers.IntegerField(required=False, allow_null=True)


class ProductEdit(StrictSerializer):
    name = serializers.CharField(required=False)
    category = serializers.CharField(required=False, allow_null=True, allow_blank=True)
    price = serializers.DecimalField(None, None, required=False, allow_null=True)
    cost = serializers.DecimalField(None, None, required=False, allow_null=True)
    supplier = serializers.CharField(required=False, allow_null=True, allow_blank=True)
    lead_days = serializers.IntegerField(required=False, allow_null=True)
    reorder_level = serializers.IntegerField(required=False, allow_null=True)
    case_size = serializers.IntegerField(required=False, allow_null=True)
    is_charge = serializers.BooleanField(required=False)


class OrderQuery(StrictSerializer):
    days = serializers.IntegerField(default=DEFAULT_ORDER_DAYS)
    supplier = serializers.CharField(default="")


class ProductView(KeyView):
    def show(self, product: Product) -> schemas.Product:
        return schemas.Product.of(StockItem.of(product, self.scope.tenant.currency))


class Products(ProductView):
    @route("List products", Page[schemas.Product], query=PageQuery)
    def get(self, request: Request) -> Response:
        return self.page(products_of(self.scope), order="sku_key", show=self.show)

    @route(
        "Add a product",
        {201: schemas.Product},
        body=ProductBody,
        example={"sku": "OAT-1", "name": "Oat milk", "price": "1.90", "stock": 24},
    )
    def post(self, request: Request) -> Response:
        return Response(self.show(add_product(self.scope, **self.body())), status=201)


class ProductDetail(ProductView):
    @route("Get a product", schemas.Product)
    def get(self, request: Request, sku: str) -> Response:
        return Response(self.show(product_by_sku(self.scope, sku, charges=True)))

    @route("Edit a product", schemas.Product, body=ProductEdit, example={"price": "2.10"})
    def patch(self, request: Request, sku: str) -> Response:
        return Response(self.show(edit_product(self.scope, sku=sku, **self.body())))


class Reorder(KeyView):
    @route("List what to reorder", ReorderList, query=OrderQuery)
    def get(self, request: Request) -> Response:
        found = reorder_list(self.scope, **self.query())
        lines = map(schemas.OrderLine.of_line, found.lines)
        period = schemas.Period.of_window(found.window)
        return Response(ReorderList(results=lines, next=None, latest_sales=period))
