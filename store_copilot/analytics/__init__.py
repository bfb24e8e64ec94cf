"""The shop's figures. Tools, routes and pages all read them here, so they always agree."""

from store_copilot.analytics.figures import format_money, format_quantity
from store_copilot.analytics.overview import Insights, insights
from store_copilot.analytics.sales import Point, Totals, data_period
from store_copilot.analytics.sellers import Seller
from store_copilot.analytics.stock import StockItem
from store_copilot.analytics.windows import Window

__all__ = [
    "Insights",
    "Point",
    "Seller",
    "StockItem",
    "Totals",
    "Window",
    "data_period",
    "format_money",
    "format_quantity",
    "insights",
]
