"""Gives each of a shop's locations one name, however a till has spelt or renamed it."""

from collections.abc import Iterable
from datetime import date

from store_copilot.models import Import, ShopHour
from store_copilot.names import folded
from tenants.scope import Scope

Rename = list[str]  # The former name and the present one, as `Import.renames` has them.


class LocationNames:
    """Make it inside a scope. `without` is the id of an import that is being undone."""

    def __init__(self, scope: Scope, *, without: int = 0) -> None:
        self._hours = ShopHour.objects.filter(tenant=scope.tenant_id)
        self.known = set(self._hours.values_list("location", flat=True).distinct()) - {""}
        self._spellings = {folded(name): name for name in sorted(self.known)}
        batches = Import.objects.filter(tenant=scope.tenant_id).exclude(renames=[])
        self._renames: list[Rename] = []
        self._names: dict[str, str] = {}
        for renames in batches.exclude(pk=without).order_by("pk").values_list("renames", flat=True):
            self._renames += [each for each in renames if each not in self._renames]

    def name(self, given: str) -> str:
        if given not in self._names:
            name = given
            for former, present in self._renames:
                name = present if folded(name) == folded(former) else name
            self._names[given] = self._spellings.setdefault(folded(name), name)
        return self._names[given]

    def rename(self, former: str, present: str) -> None:
        self._renames.append([former, present])
        self._names.clear()

    def renames_of(self, given: Iterable[str]) -> list[Rename]:
        """Each export keeps the renames that it relies on, so that they outlast an undo."""
        names = {self.name(each) for each in given}
        return [each for each in self._renames if self.name(each[1]) in names]

    def days_at(self, names: Iterable[str]) -> set[date]:
        rows = self._hours.filter(location__in=list(names))
        return set(rows.values_list("day", flat=True).distinct())
