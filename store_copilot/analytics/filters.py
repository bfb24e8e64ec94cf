"""Filters that include or exclude products, categories, suppliers, locations and weekdays."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, Literal

from django.db.models import Q

Sort = Literal["products", "location", "weekday"]


@dataclass(frozen=True)
class Named:
    """What a name stands for: `field` has one of `values`. For products it is a product's field."""

    name: str
    sort: Sort
    field: str
    values: tuple[Any, ...]
    parts: tuple["Named", ...] = ()  # Where it fits several products.


@dataclass(frozen=True)
class Filters:
    """Included names of one sort add up, and those of different sorts narrow each other."""

    include: tuple[Named, ...] = ()
    exclude: tuple[Named, ...] = ()

    @property
    def of_shop(self) -> Q:
        return self._condition("location") & self._condition("weekday")

    def of_products(self, prefix: str = "") -> Q:
        return self._condition("products", prefix)

    @property
    def label(self) -> str:
        """Such as " for Drinks at Soho, without Cola". Empty for no filter."""
        leads: dict[Sort, str] = {"products": "for", "location": "at", "weekday": "on"}
        text = ""
        for sort, lead in leads.items():
            names = " and ".join(each.name for each in self.include if each.sort == sort)
            text += f" {lead} {names}" * bool(names)
        left_out = " and ".join(each.name for each in self.exclude)
        return text + f" without {left_out}" * bool(left_out)

    def _condition(self, sort: Sort, prefix: str = "") -> Q:
        wanted, unwanted = (
            reduce(
                or_, (Q((f"{prefix}{x.field}__in", x.values)) for x in names if x.sort == sort), Q()
            )
            for names in (self.include, self.exclude)
        )
        return wanted & ~unwanted if unwanted else wanted
