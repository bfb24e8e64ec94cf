"""Works out a day's orders from all that the exports on record say of it. It uses no database.

The latest export that holds an order says what it is. So the result does not depend on the order
of the uploads, and to undo one is to work the day out again without it. A line with no order
number is an order of its own, known by its content.
"""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

CANCELLED = 1e18  # The `stage` that no refund reaches.
MERGED = "merged"  # The `overlap` of an import by version 0.1.0, which only ever added lines.
_BY_CONTENT = "\n"  # It begins the key of a line with no order number, and no order number.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MINUTE = 60_000_000
_MICROSECOND = timedelta(microseconds=1)


class Entry(NamedTuple):
    """A sale line, in a form that compares and sorts quickly. An unknown figure is empty."""

    product: int
    at: int  # Microseconds since 1970, or 0 for a sale with no time.
    quantity: str
    amount: str
    discount: str
    tax: str
    cost: str

    @property
    def minute(self) -> int:
        """Times are compared to the minute, since a spreadsheet drops the seconds."""
        return self.at // _MINUTE

    @property
    def content_key(self) -> str:
        return f"{_BY_CONTENT}{self.product} {self.minute} {self.quantity} {self.amount}"


class Order(NamedTuple):
    """An order as one export has it. With no lines, it was cancelled or deleted."""

    number: str
    location: str
    lines: tuple[Entry, ...]  # Sorted.
    stage: float = 0  # What was refunded so far, or `CANCELLED`. At a till it only rises.
    is_partial: bool = False  # One of its rows could not be read.

    @property
    def key(self) -> str:
        return self.number.casefold() or self.lines[0].content_key

    @property
    def is_numbered(self) -> bool:
        return self.number[:1] not in ("", _BY_CONTENT)

    def deleted(self) -> "Order":
        return Order(self.number or self.key, self.location, ())


class Export(NamedTuple):
    """What matters here of an `Import`."""

    as_of: datetime
    id: int
    overlap: str
    kind: str
    start: date


class Version(NamedTuple):
    """An order as it stands, the export that says so, and the lines that it had before."""

    order: Order
    export: Export
    earlier: tuple[tuple[Entry, ...], ...] = ()


class Pairing(NamedTuple):
    found: list[list[Version]]  # For each order, what is on record of it.
    others: list[Version]


@lru_cache(2**15)
def figure_text(figure: Decimal | None) -> str:
    """As Postgres's `trim_scale` writes it."""
    return "" if figure is None else f"{figure.normalize() + 0:f}"


def microseconds(moment: datetime | None) -> int:
    return (moment - _EPOCH) // _MICROSECOND if moment else 0


def moment_of(at: int) -> datetime | None:
    return _EPOCH + at * _MICROSECOND if at else None


def amount_of(lines: Iterable[Entry]) -> Decimal:
    return sum((Decimal(line.amount) for line in lines if line.amount), Decimal(0))


def encode_orders(orders: Iterable[Order]) -> str:
    """The stored form, which is the same for the same orders in any sequence."""
    return json.dumps(sorted(orders), separators=(",", ":"), ensure_ascii=False)


def decode_orders(text: str, location_name: Callable[[str], str]) -> list[Order]:
    return [
        Order(number, location_name(location), tuple(map(Entry._make, lines)), *rest)
        for number, location, lines, *rest in json.loads(text)
    ]


def replay(statements: Iterable[tuple[Export, Sequence[Order]]]) -> list[Version]:
    """Each statement is all that one export says of the day."""
    versions: list[Version] = []
    for export, orders in sorted(statements, key=lambda statement: statement[0]):
        found, versions = pair_orders(orders, versions, adds=export.overlap == "add")
        for order, old in zip(orders, found, strict=True):
            versions += _next_versions(order, export, old) if old else [Version(order, export)]
    return versions


def pair_orders(
    orders: Sequence[Order], versions: Sequence[Version], *, adds: bool = False
) -> Pairing:
    """Each location has its own numbers, and an order with no location matches at any.

    `adds` says that the owner has added these orders beside those on record.
    """
    found: list[list[Version]] = [[] for _ in orders]
    if not versions:
        return Pairing(found, [])
    same = defaultdict[object, list[Version]](list)
    for version in versions:
        same[version.order[:3]].append(version)
    for at, order in enumerate(orders):
        if twins := same.get(order[:3]):
            found[at].append(twins.pop())
    index = defaultdict[str, dict[str, deque[Version]]](dict)
    for version in sorted(chain(*same.values()), key=lambda version: bool(version.order.lines)):
        index[version.order.key].setdefault(version.order.location, deque()).append(version)
    turns = sorted(
        (at for at, old in enumerate(found) if not old), key=lambda at: not orders[at].lines
    )
    for at in turns:
        if group := index[orders[at].key].get(orders[at].location):
            found[at] = _take(orders[at], group, adds=adds)
    for at in turns:
        order = orders[at]
        for location, group in index[order.key].items():
            is_open = not found[at] or (order.is_numbered and not order.location)
            if group and is_open and not (location and order.location):
                found[at] += _take(order, group, adds=adds)
    others = [
        version for places in index.values() for group in places.values() for version in group
    ]
    return Pairing(found, others)


def _take(order: Order, group: deque[Version], *, adds: bool) -> list[Version]:
    """`group` has its deleted orders first."""
    if not order.is_numbered:
        return [group.pop() if order.lines else group.popleft()]
    taken = [
        x
        for x in group
        if not _are_two_sales(order, x.order, is_added=adds or x.export.overlap == "add")
    ]
    if len(taken) > 1 and order.lines:  # Of two tills' orders, it corrects that of its own time.
        taken = [x for x in taken if x.order.lines and look_alike(order, x.order)] or taken
    for version in taken:
        group.remove(version)
    return taken


def _are_two_sales(one: Order, other: Order, *, is_added: bool) -> bool:
    """One number may serve two tills, or a sale and its refund. Their times then differ."""
    if one.lines == other.lines or not (one.lines and other.lines) or look_alike(one, other):
        return False
    if not (one.lines[0].at and other.lines[0].at):
        return False
    differs = _is_refund(one.lines) != _is_refund(other.lines)
    return is_added or differs or not _share_a_product(one, other)


def _is_refund(lines: Sequence[Entry]) -> bool:
    return all(line.quantity[0] == "-" for line in lines)


def look_alike(one: Order, other: Order) -> bool:
    """Whether two orders share a minute or, where one has no time, a product."""
    if not (one.lines[0].at and other.lines[0].at):
        return _share_a_product(one, other)
    return not {line.minute for line in one.lines}.isdisjoint(line.minute for line in other.lines)


def _share_a_product(one: Order, other: Order) -> bool:
    return not {line.product for line in one.lines}.isdisjoint(line.product for line in other.lines)


def _next_versions(order: Order, export: Export, old: list[Version]) -> list[Version]:
    last = max(old, key=lambda version: version.export)
    if _stands(last, order, export):
        return old
    before = last.order.lines
    if len(old) > 1:
        before = tuple(sorted(line for version in old for line in version.order.lines))
    adds = max(export, last.export, key=lambda each: each.id).overlap in ("add", MERGED)
    # A till may list a refund apart from its sale, under the same number and with no time.
    if before and order.lines and not (before[0].at and order.lines[0].at):
        adds |= _is_refund(before) != _is_refund(order.lines)
    lines = before if order.lines == before else _updated(before, order.lines, keeps_rest=adds)
    if len(old) > 1 and lines == before and not order.location:
        return [version._replace(export=export) for version in old]
    order = order._replace(
        number=last.order.number if order.is_numbered else order.number,
        location=order.location or (last.order.location if len(old) == 1 else ""),
        lines=lines,
    )
    return [Version(order, export, last.earlier if lines == before else (*last.earlier, before))]


def _stands(last: Version, order: Order, export: Export) -> bool:
    """Whether a version outlasts the next export's.

    A file does not say when it was made, only that it was after its last sale. So where that
    leaves doubt, an order goes back neither on a refund or cancellation, nor to what it once was.
    """
    if order.is_partial and last.order.lines and not last.order.is_partial:
        return True
    is_surely_later = export.as_of > last.export.as_of and export.id > last.export.id
    if is_surely_later or export.overlap in ("replace", "mirror"):
        return False
    is_tie = export.as_of == last.export.as_of and order.lines != last.order.lines
    # What was merged is no export's own version, so to go back from it is to mend it.
    goes_back = is_tie and order.lines in last.earlier and last.export.overlap != MERGED
    return order.stage < last.order.stage or goes_back


def _updated(
    before: Sequence[Entry], stated: Sequence[Entry], *, keeps_rest: bool
) -> tuple[Entry, ...]:
    """The stated lines, with the figures that only an earlier export gave."""
    same = Counter(before) & Counter(stated)
    rest = defaultdict[object, deque[Entry]](deque)

    def key(line: Entry) -> object:
        return line.product, line.quantity, keeps_rest and (line.amount, line.minute)

    for line in (Counter(before) - same).elements():
        rest[key(line)].append(line)
    lines = list(same.elements())
    for line in (Counter(stated) - same).elements():
        lines.append(_completed(line, alike.popleft()) if (alike := rest[key(line)]) else line)
    if keeps_rest:
        lines += [line for alike in rest.values() for line in alike]
    return tuple(sorted(lines))


def _completed(line: Entry, old: Entry) -> Entry:
    has_seconds = old.at % _MINUTE and line.minute == old.minute
    at = old.at if has_seconds or not line.at else line.at
    if line.amount and old.amount and line.amount != old.amount:
        return line._replace(at=at, cost=line.cost or old.cost)
    figures = (new or known for new, known in zip(line[2:], old[2:], strict=True))
    return Entry(line.product, at, *figures)


def standing_lines(versions: Sequence[Version]) -> list[tuple[Version, Entry]]:
    """A timed sale that one export gave with its order number, and another without, counts once."""
    lines = [(version, line) for version in versions for line in version.order.lines]
    loose = {version.export.id for version, line in lines if line.at and not version.order.number}
    if not loose:
        return lines
    numbered = defaultdict[str, list[Version]](list)
    for version, line in lines:
        if version.order.number and line.at and version.export.id not in loose:
            numbered[line.content_key].append(version)

    def is_repeat(order: Order) -> bool:
        twins = [] if order.number else numbered[order.key]
        places = {order.location, twins[-1].order.location} - {""} if twins else set()
        return bool(twins and len(places) < 2 and twins.pop())

    return [(version, line) for version, line in lines if not is_repeat(version.order)]
