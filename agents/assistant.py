"""The `assistant` domain: memory, reminders and documents, and nothing about any one trade."""

from agents.capabilities.documents import Documents
from agents.domains import Domain, Page

ASSISTANT = Domain(
    name="assistant",
    title="Assistant",
    persona=lambda tenant: (
        "You are a helpful assistant who remembers earlier conversations. Answer briefly and "
        "plainly, in the person's language."
    ),
    guardrails=["Say so when you do not know or do not remember something."],
    capabilities=lambda scope: [Documents(scope)],
    suggestions=lambda scope: ["What can you do?", "Remember that I prefer short answers"],
    pages=[Page("Documents", "documents")],
)
