"""The route for the shop's figures."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from store_copilot import shapes
from store_copilot.analytics import insights
from store_copilot.analytics.figures import json_quantity
from tenants.api.views import KeyView, StrictSerializer


class WindowQuery(StrictSerializer):
    start = serializers.DateField(required=False)
    end = serializers.DateField(required=False)


class ShopInsights(KeyView):
    def get(self, request: Request) -> Response:
        found = insights(self.scope, **self.query(WindowQuery))
        categories = [
            {"name": each.name, "units": json_quantity(each.units), "revenue": str(each.revenue)}
            for each in found.categories
        ]
        return Response(
            {
                **shapes.window_json(found.window),
                "currency": found.currency,
                "revenue": str(found.revenue),
                "refunds": str(found.refunds),
                "units": json_quantity(found.units),
                "orders": found.orders,
                "average_order": shapes.text_or_none(found.average_order),
                "previous": shapes.totals_json(found.previous),
                "revenue_change_percent": shapes.text_or_none(found.revenue_change),
                "grain": found.grain,
                "trend": [shapes.point_json(point) for point in found.trend],
                "categories": categories,
                "top_sellers": [shapes.seller_json(seller) for seller in found.top_sellers],
                "low_stock": [shapes.item_json(item) for item in found.low_stock],
                "products_with_unknown_stock": found.unknown_stock,
                "data_period": found.data_period and shapes.window_json(found.data_period),
            }
        )
