"""The callbacks that operators and domains have registered."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import UUID

from agents.kernel.observers import Observers
from agents.observability.events import Origin

if TYPE_CHECKING:
    from tenants.scope import Scope

Callback = Callable[[Any, Origin], object]

_registered: list[tuple[Callback, str | None]] = []


def register_callback(callback: Callback, *, domain: str | None = None) -> Callable[[], None]:
    """Call `callback(news, origin)` for all work, or one domain's. Returns an undo function."""
    if not callable(callback):
        raise TypeError(f"{callback!r} is not a function, so it cannot be a callback.")
    _registered.append((callback, domain))
    return lambda: _registered.remove((callback, domain))


def observers_of(
    scope: Scope, *, run_id: UUID | None = None, conversation_id: UUID | None = None
) -> Observers:
    origin = Origin(scope.tenant_id, run_id, conversation_id)
    return Observers(
        [
            _BoundCallback(callback, origin)
            for callback, domain in _registered
            if domain is None or domain == scope.tenant.domain
        ]
    )


@dataclass(frozen=True)
class _BoundCallback:
    callback: Callback
    origin: Origin

    def __call__(self, news: object) -> None:
        self.callback(news, self.origin)
