"""Checks what a caller gives to recall."""

from collections.abc import Collection
from datetime import datetime

from memory.models import Layer
from tenants.errors import Invalid
from tenants.scope import Scope

QUERY_LIMIT = 32_000


def check_range(name: str, value: object, least: int, most: int, *, whole: bool = True) -> None:
    kinds = (int,) if whole else (int, float)
    if not (isinstance(value, kinds) and least <= value <= most) or isinstance(value, bool):
        kind = "a whole number" if whole else "a number"
        raise Invalid(f"{name} must be {kind} from {least} to {most:,}, not {value!r}.")


def checked_layers(layers: Collection[str] | None) -> list[str]:
    """With none named, all but working notes."""
    if not layers:
        return [layer for layer in Layer.values if layer != Layer.WORKING]
    if isinstance(layers, str) or any(layer not in Layer.values for layer in layers):
        raise Invalid(f"layers must be a list of these: {', '.join(Layer.values)}.")
    return [layer for layer in Layer.values if layer in layers]


def checked_moment(scope: Scope, moment: datetime | None) -> datetime | None:
    """A time with no zone is in the tenant's."""
    if moment is None:
        return None
    if not isinstance(moment, datetime) or not 1000 <= moment.year <= 9000:
        raise Invalid("as_of must be a date and time between the years 1000 and 9000.")
    return moment if moment.tzinfo else moment.replace(tzinfo=scope.tenant.zone)
