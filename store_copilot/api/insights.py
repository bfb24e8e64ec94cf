"""The route for the shop's figures."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from store_copilot import schemas
from store_copilot.analytics.overview import insights
from store_copilot.api import schemas as replies
from tenants.api.routes import route
from tenants.api.views import KeyView, StrictSerializer


class InsightsQuery(StrictSerializer):
    start = serializers.DateField(required=False)
    end = serializers.DateField(required=False)
    location = serializers.CharField(required=False)
    by = serializers.ChoiceField(["revenue", "units"], required=False)


class ShopInsights(KeyView):
    @route("Get the shop's figures", replies.Insights, query=InsightsQuery)
    def get(self, request: Request) -> Response:
        found = insights(self.scope, **self.query())
        before = found.previous
        return Response(
            {
                **schemas.totals_json(found),
                "currency": found.currency,
                "location": found.location,
                "locations": found.locations,
                "previous": before and schemas.totals_json(before),
                **schemas.changes_json(found, before, found.changes),
                "margin": found.margin and schemas.margin_json(found.margin),
                "grain": (found.covered or found.window).grain,
                "trend": [schemas.point_json(point) for point in found.trend],
                "categories": [schemas.share_json(each) for each in found.categories],
                "by": found.by,
                "top_sellers": [schemas.top_seller_json(x, found) for x in found.top_sellers],
                "slow_sellers": [schemas.slow_seller_json(x) for x in found.slow_sellers],
                "hours": schemas.rhythm_json(found.rhythm),
                "low_stock": [schemas.item_json(item) for item in found.low_stock],
                "products_with_unknown_stock": found.unknown_stock,
                **schemas.freshness_json(found.data_period, self.scope.tenant.today()),
            }
        )
