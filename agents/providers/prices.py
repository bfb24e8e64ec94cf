"""What a call cost, in US dollars. A price that is not known is never taken for zero."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal, InvalidOperation

from agents.kernel.events import UsageEvent

FREE_PROVIDERS = ("offline", "scripted")
MILLION = 1_000_000


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal


RATES = tuple(field.name for field in fields(Price))


def cost_of(
    provider_name: str,
    model: str,
    usage: UsageEvent,
    overrides: Mapping[str, Price],
    *,
    at: datetime | None = None,
) -> Decimal | None:
    """By the override with the longest prefix of `model`, or else by genai-prices' bundled list."""
    if provider_name in FREE_PROVIDERS and model not in overrides:
        return Decimal(0)
    read, written = usage.cache_read_tokens, usage.cache_write_tokens
    uncached = max(usage.input_tokens - read - written, 0)  # A server's counts may not add up.
    if name := max(filter(model.startswith, overrides), key=len, default=None):
        price = overrides[name]
        inputs = uncached * price.input + read * price.cache_read + written * price.cache_write
        return (inputs + usage.output_tokens * price.output) / MILLION

    import genai_prices  # Slow to load, and settings import this module.

    counts = genai_prices.Usage(
        input_tokens=uncached + read + written,
        output_tokens=usage.output_tokens,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
    try:
        found = genai_prices.calc_price(
            counts, model, provider_id=provider_name, genai_request_timestamp=at
        )
    except LookupError:
        return None
    # The list has entries with no rates, and does not say whether those are free or unknown.
    unpriced = not found.total_price and (usage.input_tokens or usage.output_tokens)
    return None if unpriced else found.total_price


def parse_prices(text: str) -> dict[str, Price]:
    """Read `SYMFONIC_PRICES`. Whatever could give a wrong cost is a `ValueError`."""
    try:
        entries = json.loads(
            text.strip() or "{}", parse_float=Decimal, object_pairs_hook=_unique_keys
        )
    except json.JSONDecodeError as error:
        raise ValueError(f"SYMFONIC_PRICES is not JSON: {error}.") from None
    if not isinstance(entries, dict):
        raise ValueError("SYMFONIC_PRICES must be a JSON object of model names and their prices.")
    return {name.strip(): _parse_price(name, entry) for name, entry in entries.items()}


def _unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    names = [name.strip() for name, _ in pairs]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"SYMFONIC_PRICES gives {twice[0]!r} twice.")
    return dict(pairs)


def _parse_price(name: str, entry: object) -> Price:
    if not name.strip():
        raise ValueError("SYMFONIC_PRICES has an empty model name.")
    about = f"SYMFONIC_PRICES: {name!r}"
    if not isinstance(entry, dict):
        raise ValueError(f"{about} must be an object with {', '.join(RATES)}.")
    if unknown := [key for key in entry if key not in RATES]:
        raise ValueError(f"{about} has {unknown[0]!r}, which is not one of {', '.join(RATES)}.")
    if missing := [rate for rate in RATES if rate not in entry]:
        raise ValueError(f"{about} lacks {', '.join(missing)}.")
    return Price(*(_parse_rate(f"{about} {rate}", entry[rate]) for rate in RATES))


def _parse_rate(about: str, value: object) -> Decimal:
    try:
        rate = Decimal(str(value))
        if rate.is_finite() and rate >= 0:
            return rate
    except InvalidOperation:
        pass
    raise ValueError(f"{about} must be a number of dollars, 0 or more, not {value}.")
