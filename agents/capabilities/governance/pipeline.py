from collections.abc import Collection, Sequence

from agents.capabilities.governance.credentials import Hygiene
from agents.capabilities.governance.critic import Critic, Reflecting
from agents.capabilities.governance.decisions import Mode
from agents.capabilities.governance.guardrails import Guardrail, Guardrails
from agents.capabilities.governance.intent import Classifying
from agents.capabilities.governance.seams import Seams, Steering
from agents.capabilities.governance.selection import Routing, Selection
from agents.kernel.phases import Capability


def governed(
    *capabilities: Capability,
    intent: Mode = "off",
    action_words: Collection[str] = (),
    guardrails: Sequence[str | Guardrail] = (),
    seams: Sequence[Seams] = (),
    selection: Selection | None = None,
    critic: Critic | None = None,
) -> list[Capability]:
    """An agent's capabilities, with governance round them.

    A call is checked before any of them can act on it. Tools are routed after them, when a skill
    has named the ones that it needs.
    """
    rules = Guardrails(guardrails)
    return [
        Hygiene(),
        Classifying(intent, action_words),
        rules,
        Steering(seams),
        *capabilities,
        Routing(selection, seams),
        *([Reflecting(critic, rules)] if critic else []),
    ]
