"""The way to a model: chosen by role, tried again or replaced in an outage, and metered."""

from functools import cache
from uuid import UUID

from django.conf import settings
from django.utils import timezone

from agents.gateway import estimates, ledger
from agents.gateway.budget import standings
from agents.gateway.estimates import USEFUL_TOKENS, quote
from agents.gateway.meter import Metered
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

PATIENCE_SECONDS = 5  # The longest wait for a model, when there is another to ask.


def gateway(
    scope: Scope, provider: Provider | None = None, *, run_id: UUID | None = None
) -> Provider:
    """The configured models, or else this provider alone, retried and metered for this tenant."""
    if provider or settings.SYMFONIC_MODEL == OFFLINE:
        alone = Metered(provider or _shared(Choice(OFFLINE)), scope, run_id)
        return WithoutRefusedFiles(Retrying(alone))
    lineup, default = settings.SYMFONIC_LINEUP, _default()

    def dependable(choice: Choice) -> Provider:
        if lineup.fallback is None or lineup.fallback.model == choice.model:
            return Retrying(Metered(_shared(choice), scope, run_id))
        first = Metered(Interruptible(_shared(choice)), scope, run_id)
        spare = Metered(_shared(lineup.fallback.over(choice)), scope, run_id)
        return Fallback(Retrying(first, patience=PATIENCE_SECONDS), Retrying(spare))

    roles = {role: dependable(choice.over(default)) for role, choice in lineup.roles.items()}
    return WithoutRefusedFiles(Routing(dependable(default), **roles))


def check_budget(scope: Scope) -> None:
    """Refuse a turn that could not pay for the shortest call, before anything is written."""
    if settings.SYMFONIC_MODEL == OFFLINE or (budget := budget_of(scope)) is None:
        return
    default, now = _default(), timezone.now()
    provider = _shared(default)
    price = quote(
        provider.name,
        provider.model,
        input_tokens=estimates.PER_REQUEST,
        max_tokens=min(USEFUL_TOKENS, default.tuning.max_tokens or USEFUL_TOKENS),
        at=now,
    )
    ledger.refuse_unless_left(scope, price.least, standings(scope, budget, now))


def _default() -> Choice:
    return Choice(settings.SYMFONIC_MODEL, settings.SYMFONIC_LINEUP.tuning)


@cache
def _shared(choice: Choice) -> Provider:
    embed, folder = default_embedder().embed, settings.SYMFONIC_MODEL_CACHE
    return provider_for(choice.model, embed=embed, folder=folder, tuning=choice.tuning)
