"""Routes for purchase orders."""

from decimal import Decimal
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from store_copilot import schemas
from store_copilot.models import PurchaseOrder
from store_copilot.stock import purchase_orders
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.errors import Invalid
from tenants.schemas import Page


class LineBody(StrictSerializer):
    sku = serializers.CharField()
    quantity = serializers.DecimalField(max_digits=None, decimal_places=None)


class OrdersBody(StrictSerializer):
    lines = LineBody(many=True)


class VersionBody(StrictSerializer):
    version = serializers.IntegerField(required=False, help_text="Refuse if it has changed since.")


class OrderEditBody(VersionBody):
    lines = LineBody(many=True)


class ReceiptBody(VersionBody):
    lines = LineBody(many=True, required=False)


class OrderView(KeyView):
    def show(self, order: PurchaseOrder) -> schemas.PurchaseOrder:
        return schemas.PurchaseOrder.of(order, self.scope.tenant.currency)

    def arguments(self) -> dict[str, Any]:
        """The body, with its lines as quantities by SKU."""
        body = self.body()
        if (lines := body.pop("lines", None)) is not None:
            quantities: dict[str, Decimal] = {line["sku"]: line["quantity"] for line in lines}
            if len(quantities) < len(lines):
                raise Invalid("lines: A SKU is given twice.")
            body["quantities"] = quantities
        return body


class Orders(OrderView):
    @route("List purchase orders", Page[schemas.PurchaseOrder], query=PageQuery)
    def get(self, request: Request) -> Response:
        return self.page(purchase_orders.orders_of(self.scope), order="-number", show=self.show)

    @route(
        "Make a purchase order for each supplier",
        {201: Page[schemas.PurchaseOrder]},
        body=OrdersBody,
        example={"lines": [{"sku": "OAT-1", "quantity": "24"}]},
    )
    def post(self, request: Request) -> Response:
        orders = purchase_orders.create_orders(self.scope, **self.arguments())
        return Response({"results": list(map(self.show, orders)), "next": None}, status=201)


class OrderDetail(OrderView):
    @route("Get a purchase order", schemas.PurchaseOrder)
    def get(self, request: Request, order_id: UUID) -> Response:
        return Response(self.show(purchase_orders.find_order(self.scope, order_id)))

    @route("Edit a purchase order", schemas.PurchaseOrder, body=OrderEditBody)
    def patch(self, request: Request, order_id: UUID) -> Response:
        """A new SKU adds a line, and a quantity of 0 removes one."""
        order = purchase_orders.edit_order(self.scope, order_id=order_id, **self.arguments())
        return Response(self.show(order))


class OrderReceipt(OrderView):
    @route("Receive a purchase order", schemas.PurchaseOrder, body=ReceiptBody)
    def post(self, request: Request, order_id: UUID) -> Response:
        """With no lines, all that is outstanding has come."""
        order = purchase_orders.receive_order(self.scope, order_id=order_id, **self.arguments())
        return Response(self.show(order))


class OrderCancellation(OrderView):
    @route(
        "Cancel the rest of a purchase order",
        schemas.PurchaseOrder,
        body=VersionBody,
        example={"version": 1},
    )
    def post(self, request: Request, order_id: UUID) -> Response:
        order = purchase_orders.cancel_order(self.scope, order_id=order_id, **self.body())
        return Response(self.show(order))
