"""The state of one import: staged rows, owners, earlier imports' ids, and the counts."""

import pickle
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from json import dumps
from typing import Any
from uuid import UUID, uuid5

from pydantic import ValidationError

from tenants.audit import audit_each
from tenants.errors import Invalid
from tenants.models import AuditEntry, Membership, Person
from tenants.people import KEY_PREFIX, MEMBER_PREFIX
from tenants.privacy.export import in_batches
from tenants.scope import Scope, scoped
from tenants.text import clean_text

IMPORTED = "memory.imported"
Progress = Callable[[str, int, int], None]  # The step's name, how much is done, and of how much.


class StagingStore:
    """Holds a file's rows in a temporary SQLite database, so that they need not fit in memory."""

    def __init__(self) -> None:
        # With no name, the file is private to this process, and goes even if that is killed.
        self._rows = sqlite3.connect("")
        self._rows.execute("CREATE TABLE staged (section TEXT, rank REAL, value BLOB)")
        self._rows.execute("CREATE INDEX in_order ON staged (section, rank)")
        self.counts: Counter[str] = Counter()

    def add(self, section: str, value: object, *, rank: float = 0) -> None:
        self._rows.execute(
            "INSERT INTO staged VALUES (?, ?, ?)", (section, rank, pickle.dumps(value))
        )
        self.counts[section] += 1

    def each(self, section: str) -> Iterator[Any]:
        for batch in self.batches(section):
            yield from batch

    def batches(self, section: str, size: int = 200) -> Iterator[list[Any]]:
        """By rank, and then as they were added."""
        query = "SELECT value FROM staged WHERE section = ? ORDER BY rank, rowid"
        found = self._rows.execute(query, (section,))
        while rows := found.fetchmany(size):
            yield [pickle.loads(value) for (value,) in rows]

    def close(self) -> None:
        self._rows.close()


@dataclass
class Tally:
    """What an import did with the file's records.

    Attributes:
        added: By kind.
        known: Here already.
        deleted: Forgotten or erased here since an earlier import, or made of something that was.
        skipped: By reason.
        undated: With no date in the file, and so dated now.
    """

    added: Counter[str] = field(default_factory=Counter)
    known: int = 0
    deleted: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    undated: int = 0


class ImportJob:
    def __init__(
        self,
        scope: Scope,
        stage: StagingStore,
        user_id: str | None,
        dry_run: bool,
        progress: Progress,
    ) -> None:
        self.scope, self.stage, self.dry_run, self.progress = scope, stage, dry_run, progress
        self.tally = Tally()
        members = Membership.objects.filter(tenant=scope.tenant_id).select_related("user")
        with scoped(scope):
            self._people = {x.external_id: x for x in Person.objects.filter(tenant=scope.tenant_id)}
            self._members = {f"{MEMBER_PREFIX}{x.user.get_username()}": x.user_id for x in members}
        self._unsaved: dict[UUID, Person] = {}
        self._named: str | None = None
        self.chosen: Person | None = None
        if user_id is not None:
            self.chosen = self.person(user_id) or self._people.get(user_id.strip())
            if self.chosen is None:
                raise Invalid(f"{user_id} is nobody in this tenant. A member is member:USERNAME.")
        # The audit log outlives what is forgotten or erased, and holds only opaque ids.
        entries = AuditEntry.objects.filter(tenant=scope.tenant_id, action=IMPORTED)
        batches = in_batches(scope, entries, ["target"], key="sequence")
        self.earlier = {UUID(row["target"]) for batch in batches for row in batch}

    def person(self, name: str) -> Person | None:
        """Unsaved if new. A key's person, and a member who is none here, have no counterpart."""
        name = clean_text(name, name="user_id", limit=200)
        if name in self._members:
            name = f"{MEMBER_PREFIX}{self._members[name]}"
        elif name.startswith((MEMBER_PREFIX, KEY_PREFIX)):
            return None
        if name not in self._people:
            person = self._people[name] = Person(tenant_id=self.scope.tenant_id, external_id=name)
            self._unsaved[person.pk] = person
        return self._people[name]

    def owner(self, name: str | None) -> Person | None:
        """Of a private record. With None, it is counted as skipped, and never becomes shared."""
        name = (name or "").strip()
        if self.chosen:
            if name and self._named not in (None, name):
                raise Invalid("The file is about several people, so leave out --user-id.")
            self._named = name or self._named
            return self.chosen
        if person := self.person(name) if name else None:
            return person
        self.tally.skipped[f"{name} is nobody in this tenant" if name else "no user_id"] += 1
        return None

    def take_unsaved_people(self, ids: Iterable[UUID | None]) -> list[Person]:
        """Those of these people who are unsaved. The caller saves them with their memories."""
        return [self._unsaved.pop(pk) for pk in ids if pk and pk in self._unsaved]

    def new_id(self, owner: Person | None, *identity: object) -> UUID:
        """A deterministic id, so that a rerun finds what it wrote."""
        name = owner.external_id if owner else None
        return uuid5(self.scope.tenant_id, dumps([name, *identity], default=str))

    def batches(self, step: str, section: str, size: int = 200) -> Iterator[list[Any]]:
        done, total = 0, self.stage.counts[section]
        for batch in self.stage.batches(section, size):
            self.progress(step, done, total)
            yield batch
            done += len(batch)
            self.progress(step, done, total)

    def each(self, step: str, section: str) -> Iterator[Any]:
        for batch in self.batches(step, section):
            yield from batch


def mark_imported(scope: Scope, ids: Collection[UUID]) -> None:
    audit_each(scope, IMPORTED, list(ids))


@contextmanager
def locate_errors(place: str) -> Iterator[None]:
    """Prefix a validation error with its location in the file."""
    try:
        yield
    except Invalid as error:
        raise Invalid(f"{place}: {error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        where = ".".join(map(str, fault["loc"]))
        raise Invalid(": ".join(filter(None, [place, where, f"{cause}."]))) from None
