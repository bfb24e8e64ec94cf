"""`governed`: puts the governance capabilities in their order."""

from collections.abc import Collection, Sequence

from agents.capabilities.governance.credentials import CredentialGuard
from agents.capabilities.governance.critic import Critic, DraftReviewer
from agents.capabilities.governance.decisions import Mode
from agents.capabilities.governance.guardrails import Guardrail, Guardrails
from agents.capabilities.governance.intent import IntentClassifier
from agents.capabilities.governance.seams import SeamRunner, Seams
from agents.capabilities.governance.selection import Selection, ToolRouter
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
    """An agent's capabilities, with governance around them.

    A call is checked before any of them can act on it. Tools are routed after them, when a skill
    has named the ones that it needs.
    """
    rules = Guardrails(guardrails)
    return [
        CredentialGuard(),
        IntentClassifier(intent, action_words),
        rules,
        SeamRunner(seams),
        *capabilities,
        ToolRouter(selection, seams),
        *([DraftReviewer(critic, rules)] if critic else []),
    ]
