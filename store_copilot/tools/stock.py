"""Tools that look up a product, and list low stock."""

from agents import Given, ToolOutput
from store_copilot import schemas
from store_copilot.analytics.numbers import format_count, format_money, format_quantity
from store_copilot.analytics.stock import StockItem, StockReport, stock_report
from store_copilot.tools.arguments import read_tool, resolve_filters, resolve_product, tool_errors
from store_copilot.tools.markdown import escape, format_price, paragraphs, table
from store_copilot.tools.reports import Report
from tenants.scope import Scope

MAX_LISTED = 50


@read_tool("How many bananas do we have?")
def product_lookup(scope: Given[Scope], product: str) -> ToolOutput:
    """Get one product's stock, price, cost and supplier."""
    currency = scope.tenant.currency
    with tool_errors():
        item = StockItem.of(resolve_product(scope, product), currency)
    recent = Report.from_arguments(scope, None, None, None, item.sku)
    about = ", ".join(filter(None, [item.sku, item.category]))
    price = (
        "has no known price" if item.price is None else f"sells at {format_price(item, currency)}"
    )
    lead = f"**{escape(item.name)}** ({escape(about)}) {price}. {_stock_sentence(item)}"
    if recent.totals.lines:
        sold = format_count(recent.totals.units, "unit")
        sales = f"It sold {sold} for {recent.money(recent.totals.revenue)} {recent.when}."
    else:
        sales = recent.no_sales().display or ""
    data = schemas.Product.of(item).model_dump(exclude={"lead_days", "case_size", "is_charge"})
    data |= {"currency": currency, "recent_sales": schemas.Totals.of(recent.totals)}
    buying = f"It costs {format_money(item.cost, currency, exact=True)}" * (item.cost is not None)
    buying += f", a margin of {item.margin}%." if item.margin is not None else "." * bool(buying)
    buying += f" It comes from {escape(item.supplier)}." * bool(item.supplier)
    data["margin_percent"] = item.margin
    return ToolOutput(data, paragraphs(lead, buying.strip(), sales))


@read_tool("What is running low?")
def list_low_stock(scope: Given[Scope], category: str | None = None) -> ToolOutput:
    """List what is running low or sold out."""
    with tool_errors():
        only = resolve_filters(scope, [category] if category and category.strip() else [])
    category = next((each.name for each in only.include), None)
    report = stock_report(scope, only.of_products())
    shown = report.low[:MAX_LISTED]
    rows = [
        (i.name, i.sku, format_quantity(i.stock), format_quantity(i.reorder_level or 0))
        for i in shown
    ]
    display = paragraphs(
        _low_stock_lead(report, f" in {escape(category)}" if category else ""),
        table(("Product", "SKU", "In stock", "Reorder at"), rows, align="<<>>") if rows else None,
        f"These are the {MAX_LISTED} emptiest." if len(report.low) > len(shown) else None,
        f"Stock is unknown for {format_count(report.unknown, 'product')}, until a count is entered."
        if report.unknown
        else None,
    )
    data = {
        "category": category,
        "low_stock": [schemas.StockItem.of(item) for item in shown],
        "products_low": len(report.low),
        "products_sold_out": sum(not item.stock for item in report.low),
        "products_with_known_stock": report.counted,
        "products_with_unknown_stock": report.unknown,
    }
    return ToolOutput(data, display)


def _stock_sentence(item: StockItem) -> str:
    if item.stock is None:
        return "Its stock is unknown: no count has been entered."
    if not item.stock:
        return "It is **out of stock**."
    held = f"There {'is' if item.stock == 1 else 'are'} **{format_quantity(item.stock)}** in stock"
    if item.reorder_level is None:
        return f"{held}."
    link = ", which is low:" if item.is_low else ", and"
    return f"{held}{link} the reorder level is {item.reorder_level:,}."


def _low_stock_lead(report: StockReport, where: str) -> str:
    if report.low:
        verb = "is" if len(report.low) == 1 else "are"
        return f"**{format_count(len(report.low), 'product')}**{where} {verb} low on stock."
    if report.counted:
        return f"Nothing{where}{' that was counted' if report.unknown else ''} is low on stock."
    return f"I cannot tell what is low{where}." if report.unknown else "There are no products yet."
