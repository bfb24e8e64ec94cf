"""What the memory routes share: whom a request acts for, and as of when."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from memory.store.criteria import Criteria
from memory.store.writes import clean_time
from tenants.api.authentication import read_scope, write_scope
from tenants.api.views import KeyView
from tenants.audit import lock_tenant
from tenants.scope import Scope, scoped


class MemoryView(KeyView):
    def reader(self, user_id: str | None) -> Scope:
        """A scope to read with. Someone unknown sees what is shared, and is not created."""
        return read_scope(self.scope, user_id)

    @contextmanager
    def writer(self, user_id: str | None) -> Iterator[Scope]:
        """A scope in one transaction, so that a refused write leaves no new person behind."""
        with scoped(self.scope):
            lock_tenant(self.scope)
            yield write_scope(self.scope, user_id)

    def as_of(self, given: dict[str, Any]) -> datetime | None:
        moment = given.get("as_of")
        return clean_time(self.scope, moment, name="as_of") if moment else None

    def criteria(self, given: dict[str, Any]) -> Criteria:
        """Takes the fields of `Narrowed` out of `given`."""
        since, until = (
            clean_time(self.scope, given.pop(name), name=name) if name in given else None
            for name in ("since", "until")
        )
        return Criteria(given.pop("where", {}), since, until)
