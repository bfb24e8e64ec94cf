"""Builds the provider for every model call: routing by role, retries, fallback and metering."""

from functools import lru_cache
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.gateway import estimates, ledger
from agents.gateway.connections import is_offline, own_choice
from agents.gateway.estimates import MIN_USEFUL_TOKENS, quote
from agents.gateway.ledger import balances_of
from agents.gateway.meter import MeteredProvider
from agents.kernel.provider import Provider
from agents.providers.attachments import WithoutRefusedFiles
from agents.providers.config import Choice
from agents.providers.factory import OFFLINE, provider_for
from agents.providers.fallback import Fallback, Interruptible
from agents.providers.retrying import Retrying
from agents.providers.routing import Routing
from memory.index.embedding import default_embedder
from tenants.budgets import budget_of
from tenants.scope import Scope

MAX_RETRY_WAIT_SECONDS = 5  # The longest wait for a model, when there is another to ask.


def gateway(
    scope: Scope, provider: Provider | None = None, *, run_id: UUID | None = None
) -> Provider:
    """The tenant's models, or else this provider alone, retried and metered for this tenant."""
    if not provider and (choice := own_choice(scope)):
        provider = shared_provider(choice)
    if provider or settings.SYMFONIC_MODEL == OFFLINE:
        alone = MeteredProvider(provider or shared_provider(Choice(OFFLINE)), scope, run_id)
        return WithoutRefusedFiles(Retrying(alone))
    lineup, default = settings.SYMFONIC_LINEUP, _default_choice()

    def with_retries(choice: Choice) -> Provider:
        if lineup.fallback is None or lineup.fallback.model == choice.model:
            return Retrying(MeteredProvider(shared_provider(choice), scope, run_id))
        first = MeteredProvider(Interruptible(shared_provider(choice)), scope, run_id)
        spare = MeteredProvider(shared_provider(lineup.fallback.over(choice)), scope, run_id)
        return Fallback(Retrying(first, patience=MAX_RETRY_WAIT_SECONDS), Retrying(spare))

    roles = {role: with_retries(choice.over(default)) for role, choice in lineup.roles.items()}
    return WithoutRefusedFiles(Routing(with_retries(default), **roles))


def check_budget(scope: Scope) -> None:
    """Refuse a turn that could not pay for the shortest call, before anything is written."""
    if (budget := budget_of(scope)) is None or is_offline(scope):
        return
    default, now = own_choice(scope) or _default_choice(), timezone.now()
    provider = shared_provider(default)
    price = quote(
        provider.name,
        provider.model,
        input_tokens=estimates.REQUEST_TOKENS,
        max_tokens=min(MIN_USEFUL_TOKENS, default.tuning.max_tokens or MIN_USEFUL_TOKENS),
        at=now,
    )
    ledger.require_funds_for_turn(scope, price.min_cost, balances_of(scope, budget, now))


def _default_choice() -> Choice:
    return Choice(settings.SYMFONIC_MODEL, settings.SYMFONIC_LINEUP.tuning)


@lru_cache(maxsize=512)
def shared_provider(choice: Choice) -> Provider:
    embed, folder = default_embedder().embed, settings.SYMFONIC_MODEL_CACHE
    return provider_for(
        choice.model, embed=embed, folder=folder, tuning=choice.tuning, endpoint=choice.endpoint
    )
