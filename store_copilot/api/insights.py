"""The route for the shop's figures."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from store_copilot.analytics.overview import insights
from store_copilot.api import schemas
from tenants.api.routes import route
from tenants.api.views import KeyView, StrictSerializer


class InsightsQuery(StrictSerializer):
    start = serializers.DateField(required=False)
    end = serializers.DateField(required=False)
    location = serializers.CharField(required=False)
    by = serializers.ChoiceField(["revenue", "units"], required=False)


class ShopInsights(KeyView):
    @route("Get the shop's figures", schemas.Insights, query=InsightsQuery)
    def get(self, request: Request) -> Response:
        report = insights(self.scope, **self.query())
        return Response(schemas.Insights.of_report(report, self.scope.tenant.today()))
