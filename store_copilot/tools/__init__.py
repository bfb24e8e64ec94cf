"""The store copilot's tools. Each gives data for a model, and Markdown for the shop's owner."""

from store_copilot.tools.sales import revenue_summary, top_sellers
from store_copilot.tools.stock import list_low_stock, product_lookup
from store_copilot.tools.trends import sales_chart, sales_trend
from store_copilot.tools.writes import register_product, update_stock

__all__ = ["TOOLS"]

TOOLS = (
    top_sellers,
    sales_trend,
    sales_chart,
    revenue_summary,
    product_lookup,
    list_low_stock,
    register_product,
    update_stock,
)
