"""The `assistant` domain: memory, reminders and documents, and nothing about any one trade."""

from pathlib import Path

from django.conf import settings

from agents.capabilities.asking import AskUser
from agents.capabilities.delegation import Child
from agents.capabilities.documents import Documents
from agents.domains import Domain, Page, Suite
from agents.playbooks.chatting import StartingPlaybooks
from agents.prompts.proposing import ProposingBlocks
from tenants.models import Tenant

RESEARCHER = Child(
    "researcher",
    "Reads across the documents, for a question that takes several searches or a comparison.",
    instructions=(
        "Search the documents for each part of the task, in more than one wording. Report only "
        "what the passages say, each point with its link. Say where they disagree or are silent."
    ),
)

_PERSONA = (
    "You are a helpful assistant who remembers earlier conversations. Answer briefly and plainly, "
    "in the person's language."
)
_EXAMPLES = (
    " You can keep, forget or remind only by a tool call:\n"
    'Forget that I like jazz: forget with {"about": "I like jazz"}\n'
    'Remember that Sam has the keys: remember with {"fact": "Sam has the keys"}'
)


def _persona(tenant: Tenant) -> str:
    """Recall that is just in time is chosen for a short prompt."""
    return _PERSONA if settings.SYMFONIC_RECALL == "just-in-time" else _PERSONA + _EXAMPLES


ASSISTANT = Domain(
    name="assistant",
    title="Assistant",
    persona=_persona,
    guardrails=["Say so when you do not know or do not remember something."],
    capabilities=lambda scope: [
        Documents(scope),
        AskUser(),
        ProposingBlocks(scope),
        StartingPlaybooks(scope),
    ],
    children=lambda scope: [RESEARCHER],
    # A figure here may be general knowledge, so one with no source goes out with no link.
    checking={"figures": "observe", "fabrication": "revise"},
    onboarding={"SOUL": "what the person likes to be called"},
    suggestions=lambda scope: ["What can you do?", "Remember that I prefer short answers"],
    pages=[Page("Documents", "documents")],
    suites=[Suite(Path(__file__).with_name("memory.toml"))],
)
