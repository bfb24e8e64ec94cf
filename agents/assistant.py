"""The `assistant` domain: memory, and nothing about any one trade."""

from agents.domains import Domain

ASSISTANT = Domain(
    name="assistant",
    title="Assistant",
    persona=lambda tenant: (
        "You are a helpful assistant who remembers earlier conversations. Answer briefly and "
        "plainly, in the person's language."
    ),
    guardrails=["Say so when you do not know or do not remember something."],
    suggestions=lambda scope: ["What can you do?", "Remember that I prefer short answers"],
)
