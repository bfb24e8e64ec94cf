"""Prompt sources about the tenant and the person: profile fields, blocks and onboarding."""

from collections.abc import Collection, Mapping

from agents.capabilities.prompting import Source
from agents.kernel.messages import Context
from agents.kernel.phases import Turn
from agents.prompts.blocks import latest_versions
from memory.models import Kind
from memory.store.queries import standing
from tenants.scope import Scope, scoped


def profile_source(fields: Collection[str]) -> Context:
    text = f"A person's profile may hold their {', '.join(fields)}. Suit your answers to it."
    return Context(
        kind="profile_schema", text=text * bool(fields), trusted=True, volatility="fixed"
    )


def block_sources(scope: Scope) -> list[Context]:
    with scoped(scope):
        blocks = list(latest_versions(scope).exclude(text=""))
    return [
        Context(
            kind=f"block:{block.name}",
            text=f"The operator's prompt block `{block.name}`:\n{block.text}",
            trusted=True,
            volatility="rare",
        )
        for block in blocks
    ]


def onboarding_source(scope: Scope, checklist: Mapping[str, str]) -> Source:
    """A step is done once a fact has its label. The open ones come with a conversation's start."""

    def open_steps(turn: Turn) -> Context | None:
        if not checklist or len(turn.messages) > 1:
            return None
        facts = standing(scope).filter(kind=Kind.FACT, label__in=list(checklist))
        with scoped(scope):
            done = set(facts.order_by().values_list("label", flat=True).distinct())
        if not (steps := [step for label, step in checklist.items() if label not in done]):
            return None
        text = (
            f"You do not know yet: {'; '.join(steps)}. Answer first. Then, if it comes naturally, "
            "end with a question about one of these."
        )
        return Context(kind="onboarding", text=text, trusted=True, volatility="conversation")

    return open_steps
