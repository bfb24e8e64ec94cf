"""The shop's figures. Tools, routes and pages all read them here, so they always agree."""

from store_copilot.analytics.figures import format_quantity as format_quantity
from store_copilot.analytics.overview import insights as insights
from store_copilot.analytics.stock import StockItem as StockItem
