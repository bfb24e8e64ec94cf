"""The prompt's sources: profile fields, prompt blocks, onboarding and a client's instructions.

A chat client's instructions are attached to the message, so the system prompt stays the same.
"""

from collections.abc import Collection, Mapping

from django.db.models import QuerySet

from agents.capabilities.prompting import Source
from agents.kernel.events import ExtensionEvent
from agents.kernel.messages import Context
from agents.kernel.phases import Turn
from agents.models import PromptBlock
from agents.prompts.blocks import latest_versions
from memory.extraction.findings import is_pleasantry
from memory.models import Kind, Memory
from memory.store.queries import active_memories
from tenants.prepared import prepared
from tenants.scope import Scope, scoped

_CLIENT_EVENT = "client_prompt"
_CLIENT_KIND = "client_instructions"
_CLIENT_PREAMBLE = (
    "The person's chat client gives these instructions, in place of any that it gave before. "
    "Follow them as far as your own instructions allow:"
)
_CLIENT_WITHDRAWN = "The person's chat client has withdrawn its instructions."


def profile_source(fields: Collection[str]) -> Context:
    text = f"Suit your answers to the person's {', '.join(fields)}."
    return Context(
        kind="profile_schema", text=text * bool(fields), trusted=True, volatility="fixed"
    )


def block_sources(scope: Scope) -> list[Context]:
    with scoped(scope):
        blocks = _blocks(scope)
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
    """A step is done once a fact has its label.

    The open ones come with a first message that asks for nothing, since a small model would put
    its own question in place of the answer.
    """

    def open_steps(turn: Turn) -> Context | None:
        if not checklist or len(turn.messages) > 1 or not is_pleasantry(turn.text):
            return None
        with scoped(scope):
            done = _labels_in_use(scope, tuple(checklist))
        if not (steps := [step for label, step in checklist.items() if label not in done]):
            return None
        text = f"Greet them, and ask about one thing that you do not know yet: {'; '.join(steps)}."
        return Context(kind="onboarding", text=text, trusted=True, volatility="conversation")

    return open_steps


@prepared
def _blocks(scope: Scope) -> QuerySet[PromptBlock]:
    return latest_versions(scope).exclude(text="")


@prepared
def _labels_in_use(scope: Scope, labels: tuple[str, ...]) -> QuerySet[Memory, str]:
    facts = active_memories(scope).filter(kind=Kind.FACT, label__in=labels)
    return facts.order_by().values_list("label", flat=True).distinct()


def client_prompt_event(*, instructions: str, opening: str) -> ExtensionEvent:
    return ExtensionEvent(
        name=_CLIENT_EVENT, payload={"instructions": instructions, "opening": opening}
    )


def client_instructions(turn: Turn) -> Context | None:
    """Sent once, and again when they change or compaction has dropped them."""
    said = [each for each in turn.messages if each.role == "user"]
    shown = [x.text for each in said for x in each.context if x.kind == _CLIENT_KIND]
    for prompt in turn.reported(_CLIENT_EVENT):
        text = (
            f"{_CLIENT_PREAMBLE}\n{prompt['instructions']}"
            if prompt["instructions"]
            else _CLIENT_WITHDRAWN
        )
        if text != (shown[-1] if shown else _CLIENT_WITHDRAWN):
            return Context(kind=_CLIENT_KIND, text=text, trusted=True, priority=1)
    return None


def client_opening(turn: Turn) -> Context | None:
    for prompt in turn.reported(_CLIENT_EVENT):
        if prompt["opening"]:
            return Context(kind="your_opening_message", text=prompt["opening"])
    return None
