"""Replies that only the API gives. Those that tools share are in `store_copilot.schemas`."""

from datetime import date, datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import Field

from store_copilot import schemas
from store_copilot.analytics import overview
from store_copilot.importing.result import Changes
from store_copilot.models import ImportJob
from store_copilot.sync.mapping import Mapping
from store_copilot.sync.outcome import Outcome
from tenants.errors import Invalid
from tenants.schemas import DecimalText, Fault, Json, Page, Reply


class ReorderList(Page[schemas.OrderLine]):
    latest_sales: schemas.Period | None


class Insights(schemas.Freshness, schemas.Changes, schemas.Totals):
    currency: str
    location: str | None
    locations: list[str]
    previous: schemas.Totals | None
    margin: schemas.Margin | None
    grain: str
    trend: list[schemas.Point]
    categories: list[schemas.Share]
    by: Literal["revenue", "units"]
    top_sellers: list[schemas.TopSeller]
    slow_sellers: list[schemas.SlowSeller]
    hours: schemas.Hours
    low_stock: list[schemas.StockItem]
    products_with_unknown_stock: int

    @classmethod
    def of_report(cls, report: overview.Insights, today: date) -> Self:
        return cls.from_object(
            report,
            **dict(schemas.Totals.of(report)),
            **dict(schemas.Changes.between(report, report.previous, report.changes)),
            **dict(schemas.Freshness.of_period(report.data_period, today)),
            previous=report.previous and schemas.Totals.of(report.previous),
            margin=report.margin and schemas.Margin.of(report.margin),
            grain=(report.covered or report.window).grain,
            trend=map(schemas.Point.from_object, report.trend),
            categories=map(schemas.Share.of, report.categories),
            top_sellers=[schemas.TopSeller.of(each, report) for each in report.top_sellers],
            slow_sellers=map(schemas.SlowSeller.from_object, report.slow_sellers),
            hours=schemas.Hours.of(report.rhythm),
            low_stock=map(schemas.StockItem.of, report.low_stock),
            products_with_unknown_stock=report.unknown_stock,
        )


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
    net_total: DecimalText | None = None
    start: date | None = None
    end: date | None = None
    new_products: int | None = None
    new_charges: list[str] = []
    stock_counts: int | None = None
    notes: list[str] = []
    skipped_total: DecimalText | None = None
    changes: Changes | None = None

    @classmethod
    def dump(cls, job: ImportJob, **fields: object) -> Json:
        """`job.result` is a stored `ImportResult`. Until there is one, its fields are absent."""
        reply = cls(
            id=job.id,
            name=job.name,
            status=job.status,
            progress=round(job.progress, 2),
            created_at=job.created_at,
            undone=job.undoing,
            **(job.result or {}),
            **fields,
        )
        return reply.model_dump(mode="json", exclude_unset=True)


class SkippedLine(Reply):
    line: int
    reason: str
    amount: DecimalText | None = None


class Answer(Reply):
    value: str
    label: str


class ImportFault(Fault):
    option: str | None = Field(None, description="With `undecided`: the field to send.")
    answers: list[Answer] = []

    @classmethod
    def of(cls, job: ImportJob) -> Self:
        if not job.question:
            return cls(code=Invalid.code, message=job.problem)
        answers = [Answer(value=value, label=label) for value, label in job.question["answers"]]
        option = job.question["option"]
        return cls(code="undecided", message=job.problem, option=option, answers=answers)


class ImportRefused(Reply):
    error: ImportFault


class ImportDetails(Import):
    skipped_rows: list[SkippedLine] = []
    error: ImportFault | None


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
