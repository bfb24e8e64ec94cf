"""Walks a tenant's chain. A head that was kept elsewhere also shows a chain made anew."""

import re
from dataclasses import dataclass

from tenants.errors import Invalid
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped


@dataclass(frozen=True)
class Head:
    sequence: int
    digest: str

    @classmethod
    def parse(cls, text: str) -> "Head":
        if found := re.fullmatch(r"([1-9][0-9]{0,18}):([0-9a-f]{64})", text.strip().lower()):
            return cls(int(found[1]), found[2])
        raise Invalid("A head is an entry's number, a colon and its digest, as was printed.")

    def __str__(self) -> str:
        return f"{self.sequence}:{self.digest}"


@dataclass(frozen=True)
class Verdict:
    """`head` is the last sound entry, and `broken_at` the number of the first that is not."""

    head: Head | None
    broken_at: int | None = None
    fault: str | None = None


def verify_chain(scope: Scope, *, earlier: Head | None = None) -> Verdict:
    entries = AuditEntry.objects.filter(tenant=scope.tenant_id).order_by("sequence", "pk")
    head, place = None, 1
    with scoped(scope):
        for entry in entries.iterator(chunk_size=2000):
            if fault := _fault(entry, place, head, earlier):
                return Verdict(head, place, fault)
            head, place = Head(place, entry.digest), place + 1
    if earlier and earlier.sequence >= place:
        fault = f"The chain was shortened: it had {earlier.sequence} entries, and has {place - 1}."
        return Verdict(head, place, fault)
    # Making a tenant is its first entry, so no chain is empty.
    return Verdict(head) if head else Verdict(None, 1, "Entry 1 is missing.")


def _fault(entry: AuditEntry, place: int, head: Head | None, earlier: Head | None) -> str | None:
    if entry.sequence > place:
        return f"Entry {place} is missing."
    if entry.sequence < place or entry.digest != entry.expected_digest():
        return f"Entry {place} was changed or put in."
    if entry.previous != (head.digest if head else ""):
        return f"Entry {place} does not follow from the one before it. One of them was replaced."
    if earlier and earlier.sequence == place and earlier.digest != entry.digest:
        return f"The chain was rewritten at or before entry {place}, which is not the given head."
    return None
