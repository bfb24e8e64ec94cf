"""Matches an export's lines to the shop's products, and notices what the till has renamed."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from difflib import SequenceMatcher
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeVar

from django.db.models import QuerySet

from store_copilot.importing.locations import LocationNames
from store_copilot.importing.records import Line, is_charge
from store_copilot.models import FormerLabel, Import, Product, ProductChange, SaleLine
from store_copilot.names import folded, new_sku
from store_copilot.product_search import categories_of
from store_copilot.sales import refresh_statistics
from tenants.scope import Scope

T = TypeVar("T")

_DAYS_COMPARED = 14  # The last that an export and a location on record have in common.
_MIN_UNTIMED_SALES = 3  # Fewer may be alike at two locations by chance.
_MIN_NAME_LIKENESS = 0.6


class ProductMatches(NamedTuple):
    keys: list[str]  # Each line's SKU key.
    new: list[Product]  # Unsaved.
    ids: dict[str, int]  # Of the shop's products, by SKU key.


def match_products(scope: Scope, lines: Sequence[Line]) -> ProductMatches:
    """Call it inside a scope.

    A line with no SKU goes by its name. A product that the shop has is left as it is.
    """
    fold = cache(folded)
    rows = Product.objects.filter(tenant=scope.tenant_id).order_by("pk")
    known = list(rows.values_list("sku", "name"))
    ids = dict(rows.values_list("sku_key", "pk"))
    held = {fold(sku): fold(sku) for sku, _ in known}
    labels = FormerLabel.objects.filter(tenant=scope.tenant_id).order_by("pk")
    for sku, former_sku, former_name in labels.values_list("product__sku", "sku", "name"):
        held.setdefault(fold(former_sku), fold(sku))
        known.append((sku, former_name))
    taken = held.keys() | {fold(line.sku) for line in lines}
    by_name: dict[str, str] = {}
    for sku, name in chain(known, ((line.sku, line.name) for line in lines if line.sku)):
        by_name.setdefault(fold(name), sku)
    keys, unheld = [], defaultdict(list)
    for line in lines:
        if not line.sku and fold(line.name) not in by_name:
            by_name[fold(line.name)] = made = new_sku(line.name, taken)
            taken.add(fold(made))
        key = fold(line.sku or by_name[fold(line.name)])
        keys.append(held.get(key, key))
        if key not in held:
            unheld[key].append(line)
    categories = {fold(name): name for name in categories_of(scope)}
    new = [
        _new_product(scope, found[0].sku or by_name[fold(found[0].name)], found, categories)
        for found in unheld.values()
    ]
    return ProductMatches(keys, new, ids)


def _new_product(
    scope: Scope, sku: str, lines: Sequence[Line], categories: dict[str, str]
) -> Product:
    """A new product, as most of its lines describe it: a stray one may hold a note for a name."""
    sku = _most_common(line.sku for line in lines) or sku
    name = _most_common(line.name for line in lines if line.amount)
    name = name or _most_common(line.name for line in lines)
    category = _most_common(line.category for line in lines) or ""
    price = _most_common(line.price for line in lines)
    return Product(
        tenant_id=scope.tenant_id,
        sku=sku,
        sku_key=folded(sku),
        name=name or sku,
        category=categories.setdefault(folded(category), category),
        price=price and round(price, 4),
        is_charge=is_charge(name or sku) or is_charge(category),
    )


def _most_common(values: Iterable[T]) -> T | None:
    counts = Counter(filter(None, values))
    return counts.most_common(1)[0][0] if counts else None


class Renamed(NamedTuple):
    """A product or location on record whose sales an export gives under another name."""

    recorded: Any
    given: Any
    sales: int
    is_later: bool  # Whether the export is no older than those on record.


def match_locations(
    scope: Scope, batch: Import, lines: Sequence[Line], locations: LocationNames
) -> list[Renamed]:
    """Tell `locations` of each one that has two names. The later export's name is kept."""
    given = {locations.name(line.location) for line in lines} - {""}
    days, renamed = {line.day for line in lines}, []
    for former in sorted(locations.known - given) if given else ():
        common = set(sorted(days & locations.days_at([former]))[-_DAYS_COMPARED:])
        recorded = _recorded(scope).filter(day__in=common, location=former)
        stated = [(locations.name(x.location), x) for x in lines if x.day in common and x.location]
        for found in _same_sales(batch, recorded, "location", stated):
            if found.sales >= _MIN_UNTIMED_SALES or stated[0][1].sold_at:
                renamed.append(found)
                locations.rename(*(found[:2] if found.is_later else found[1::-1]))
    return renamed


def match_renamed_products(
    scope: Scope, batch: Import, lines: Sequence[Line], matched: ProductMatches, places: set[str]
) -> list[Renamed]:
    """Take out of `matched.new` each product whose sales are on record as another's.

    Only sales at `places` count, which are the export's locations by their names on record.
    """
    new = {product.sku_key: product for product in matched.new}
    stated = [(key, line) for key, line in zip(matched.keys, lines, strict=True) if key in new]
    if not (stated and matched.ids):
        return []
    unsold = [matched.ids[key] for key in matched.ids.keys() - set(matched.keys)]
    recorded = _recorded(scope).filter(product__in=unsold, day__in={x.day for _, x in stated})
    if "" not in places:
        recorded = recorded.filter(location__in=["", *places])
    found = _same_sales(batch, recorded, "product", stated)
    products = Product.objects.in_bulk([each.recorded for each in found])
    coded = {key for key, line in stated if line.sku}
    renamed = []
    for pk, key, sales, is_later in found:
        names = folded(products[pk].name), folded(new[key].name)
        is_alike = sales > 1 or SequenceMatcher(None, *names).ratio() >= _MIN_NAME_LIKENESS
        # With another SKU and another name, it is another product that the sale was corrected to.
        if key not in matched.ids and (names[0] == names[1] if key in coded else is_alike):
            matched.ids[key] = pk
            renamed.append(Renamed(products[pk], new[key], sales, is_later))
    matched.new[:] = [product for product in matched.new if product.sku_key not in matched.ids]
    return renamed


def _recorded(scope: Scope) -> QuerySet[SaleLine]:
    return SaleLine.objects.filter(tenant=scope.tenant_id, batch__as_of__isnull=False)


def _same_sales(
    batch: Import, recorded: QuerySet[SaleLine], field: str, stated: Sequence[tuple[str, Line]]
) -> list[Renamed]:
    """Pairs of a `field` on record and a name in `stated` that have most sales in common."""
    by_sale, sizes = defaultdict[Hashable, Counter[Any]](Counter), Counter[Any]()
    rows = list(recorded.values_list(field, *_Sold._fields[1:], "batch__as_of"))
    newer, days = {x[0] for x in rows if x[-1] > batch.as_of}, {x[1] for x in rows}
    by_order = field == "location"
    for value, key in _sale_keys((_Sold._make(x[:-1]) for x in rows), by_order=by_order):
        by_sale[key][value] += 1
        sizes[value] += 1
    votes, used = Counter[tuple[Any, str]](), Counter[tuple[Hashable, str]]()
    given = (
        _Sold(name, x.day, x.order, x.sold_at, x.quantity, x.amount)
        for name, x in stated
        if x.day in days
    )
    for name, key in _sale_keys(given, by_order=by_order):
        sizes[name,] += 1
        used[key, name] += 1
        votes.update((value, name) for value, n in by_sale[key].items() if n >= used[key, name])
    pairs, taken = [], set[Any]()
    for (value, name), count in votes.most_common():
        if 2 * count > min(sizes[value], sizes[name,]) and not taken & {value, (name,)}:
            taken |= {value, (name,)}
            pairs.append(Renamed(value, name, count, value not in newer))
    return pairs


class _Sold(NamedTuple):
    owner: Any  # Its product or location.
    day: date
    order: str
    sold_at: datetime | None
    quantity: Decimal
    amount: Decimal | None


def _sale_keys(sales: Iterable[_Sold], *, by_order: bool) -> Iterator[tuple[Any, Hashable]]:
    """Each sale's owner, and what the sale is known by.

    With `by_order`, a number and a time are enough, so that an edited order is known too. Sales
    with neither are much alike everywhere, so they are known only by their owner's whole day.
    """
    bare = defaultdict[tuple[Any, date], Counter[Hashable]](Counter)
    for owner, day, order, sold_at, *figures in sales:
        place = day, order.casefold(), sold_at and sold_at.timestamp() // 60
        if order or sold_at:
            yield owner, place if by_order and order and sold_at else (*place, *figures)
        else:
            bare[owner, day][tuple(figures)] += 1
    for (owner, day), counts in bare.items():
        yield from repeat((owner, (day, hash(frozenset(counts.items())))), counts.total())


def save_products(batch: Import, matched: ProductMatches, renamed: Sequence[Renamed]) -> None:
    """Save the new products and names, so that an undo of the batch takes them back."""
    own = {"tenant_id": batch.tenant_id, "batch": batch}
    for product, given, _, is_later in renamed:
        # A product with a former name may have its present one from the owner.
        takes_name = is_later and not FormerLabel.objects.filter(product=product).exists()
        FormerLabel.objects.create(**own, product=product, sku=given.sku, name=given.name)
        if takes_name and product.name != given.name:
            names = {"before": {"name": product.name}, "after": {"name": given.name}}
            ProductChange.objects.create(**own, product=product, **names)
            FormerLabel.objects.create(**own, product=product, sku=product.sku, name=product.name)
            Product.objects.filter(pk=product.pk).update(name=given.name)
    if not matched.new:
        return
    # A product that someone has registered meanwhile under one of these SKUs is kept.
    Product.objects.bulk_create(matched.new, batch_size=2000, ignore_conflicts=True)
    rows = Product.objects.filter(tenant=batch.tenant_id).values_list("sku_key", "pk", "created_at")
    made_at = {product.sku_key: product.created_at for product in matched.new}
    matched.ids.update({key: pk for key, pk, _ in rows})
    made = [pk for key, pk, created_at in rows if made_at.get(key) == created_at]
    changes = [ProductChange(**own, product_id=pk, created=True) for pk in made]
    ProductChange.objects.bulk_create(changes, batch_size=2000)
    refresh_statistics(Product)
