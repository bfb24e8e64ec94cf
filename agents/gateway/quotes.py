"""The most that a call can cost, and the longest answer that some money pays for."""

from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_UP, Decimal

from django.conf import settings

from agents.kernel.events import UsageEvent
from agents.providers.prices import cost_of
from tenants.budgets import UNPRICED, OverBudget

USEFUL_TOKENS = 500  # An answer that must be shorter than this is not worth starting.
SMALLEST = Decimal("1e-10")  # As a call's row keeps it.


@dataclass(frozen=True)
class Quote:
    input_usd: Decimal
    usd_per_token: Decimal
    max_tokens: int

    @property
    def least(self) -> Decimal:
        return self.worst_case(min(USEFUL_TOKENS, self.max_tokens))

    def worst_case(self, tokens: int) -> Decimal:
        return (self.input_usd + self.usd_per_token * tokens).quantize(SMALLEST, ROUND_UP)

    def tokens_for(self, money: Decimal) -> int:
        if self.worst_case(self.max_tokens) <= money:
            return self.max_tokens
        return int((money - self.input_usd) / self.usd_per_token)


def quote(provider: str, model: str, *, input_tokens: int, max_tokens: int, at: datetime) -> Quote:
    """At the dearest of the input rates: nobody knows beforehand what a cache will do."""

    def cost(**counts: int) -> Decimal:
        usage = UsageEvent.model_validate({"input_tokens": input_tokens, **counts})
        found = cost_of(provider, model, usage, settings.SYMFONIC_PRICES, at=at)
        if found is None:
            raise OverBudget(
                f"This workspace has a budget, and the price of {model} is not known. Give it in "
                f'dollars for a million tokens, as SYMFONIC_PRICES={{"{model}": {{"input": 3, '
                '"output": 15, "cache_read": 0.3, "cache_write": 3.75}}, and restart.',
                code=UNPRICED,
            )
        return found

    plain = cost()
    dearest = max(
        plain, cost(cache_read_tokens=input_tokens), cost(cache_write_tokens=input_tokens)
    )
    rate = (cost(output_tokens=max_tokens) - plain) / max_tokens if max_tokens else Decimal(0)
    return Quote(dearest, rate, max_tokens)
