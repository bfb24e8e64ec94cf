"""The store's tools, in the order in which a model is offered them."""

from store_copilot.tools.briefings import daily_briefing
from store_copilot.tools.comparisons import compare_periods
from store_copilot.tools.habits import busiest_hours, sold_together
from store_copilot.tools.margins import margins
from store_copilot.tools.movers import sales_movers
from store_copilot.tools.product_queries import query_products
from store_copilot.tools.purchase_orders import (
    cancel_purchase_order,
    create_purchase_orders,
    list_purchase_orders,
    receive_purchase_order,
)
from store_copilot.tools.queries import query_sales, total_sales
from store_copilot.tools.reorder import dead_stock, reorder_list, stock_cover
from store_copilot.tools.sales import revenue_summary, sales_breakdown
from store_copilot.tools.sellers import slow_sellers, top_sellers
from store_copilot.tools.stock import list_low_stock, product_lookup
from store_copilot.tools.trends import sales_chart, sales_trend
from store_copilot.tools.writes import receive_delivery, register_product, update_stock

# `query_sales` answers all that these do.
NARROW_TOOLS = (
    top_sellers,
    sales_trend,
    sales_chart,
    revenue_summary,
    compare_periods,
    sales_breakdown,
    margins,
    slow_sellers,
    busiest_hours,
)
TOOLS = (
    *NARROW_TOOLS,
    total_sales,
    query_sales,
    product_lookup,
    query_products,
    list_low_stock,
    stock_cover,
    reorder_list,
    dead_stock,
    sales_movers,
    sold_together,
    list_purchase_orders,
    daily_briefing,
    register_product,
    update_stock,
    receive_delivery,
    create_purchase_orders,
    receive_purchase_order,
    cancel_purchase_order,
)
