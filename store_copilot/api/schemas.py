"""What the store's routes give. A figure that is not known is null."""

from datetime import date, datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from store_copilot.sync.outcome import Outcome
from tenants.schemas import DecimalText, Fault, Page, Reply

Figure = DecimalText | None


class StockItem(Reply):
    sku: str | None
    name: str
    price: Figure
    stock: float | None
    category: str | None
    reorder_level: int | None
    low_stock: bool


class Product(StockItem):
    cost: Figure
    supplier: str | None
    lead_days: int | None


class Period(Reply):
    start: date
    end: date


class OrderLine(Reply):
    sku: str | None
    name: str
    stock: float
    units_per_day: float
    days_of_cover: int | None
    quantity: int
    cost: Figure
    supplier: str | None
    lead_days: int | None


class ReorderList(Page[OrderLine]):
    latest_sales: Period | None


class Sold(Reply):
    revenue: Figure
    units: float


class Point(Sold, Period): ...


class Totals(Point):
    refunds: Figure
    discounts: Figure
    tax: Figure
    orders: int | None
    average_order: Figure
    lines: int
    unpriced_lines: int


class Share(Sold):
    name: str
    share_percent: Figure


class TopSeller(Share):
    sku: str | None


class SlowSeller(Sold):
    sku: str | None
    name: str
    stock: float | None


class Margin(Reply):
    revenue_with_known_cost: DecimalText
    cost: DecimalText
    profit: DecimalText
    margin_percent: Figure
    known_cost_percent: Figure


class Slot(Reply):
    """An hour, a weekday or both, with the average of what `counts` names."""

    weekday: str | None = None
    hour: str | None = None
    average_orders: float | None = None
    average_lines: float | None = None


class Hours(Reply):
    counts: Literal["orders", "lines"]
    busiest: list[Slot]
    by_hour: list[Slot]
    by_weekday: list[Slot]
    untimed_lines: int


class Insights(Totals):
    currency: str
    location: str | None
    locations: list[str]
    previous: Totals | None
    revenue_change: Figure
    units_change: float | None
    orders_change: int | None
    revenue_change_percent: Figure
    units_change_percent: Figure
    orders_change_percent: Figure
    average_order_change_percent: Figure
    margin: Margin | None
    grain: str
    trend: list[Point]
    categories: list[Share]
    by: Literal["revenue", "units"]
    top_sellers: list[TopSeller]
    slow_sellers: list[SlowSeller]
    hours: Hours
    low_stock: list[StockItem]
    products_with_unknown_stock: int
    data_period: Period | None
    data_age_days: int | None


class Import(Reply):
    """The fields from `kind` on are there once the file has been read."""

    id: UUID
    name: str
    status: str
    progress: float
    created_at: datetime
    undone: dict[str, int] | None
    kind: str | None = None
    rows: int | None = None
    imported: int | None = None
    duplicates: int | None = None
    skipped: int | None = None
    net_total: Figure = None
    start: date | None = None
    end: date | None = None
    new_products: int | None = None
    new_charges: list[str] = []
    stock_counts: int | None = None
    notes: list[str] = []


class SkippedLine(Reply):
    line: int
    reason: str


class Answer(Reply):
    value: str
    label: str


class ImportFault(Fault):
    option: str | None = Field(None, description="With `undecided`: the field to send.")
    answers: list[Answer] = []


class ImportRefused(Reply):
    error: ImportFault


class ImportDetails(Import):
    skipped_rows: list[SkippedLine] = []
    error: ImportFault | None


class MappedTable(Reply):
    table: str
    columns: dict[str, str]


class Mapping(Reply):
    sales: MappedTable
    products: MappedTable | None
    since: date | None
    minor_units: bool


class Connection(Reply):
    state: Literal["idle", "queued", "running"]
    mapping: Mapping | None
    confirmed: bool
    outcome: Outcome | None
    error: str | None
    tried_at: datetime | None
    synced_at: datetime | None
    next_sync_at: datetime | None


class Column(Reply):
    name: str
    kind: str


class Table(Reply):
    table: str
    columns: list[Column]


class Tables(Page[Table]):
    proposal: Mapping | None
