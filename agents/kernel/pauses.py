"""Pauses for a person's approval or answer, and their resolutions."""

from typing import Any, Literal

from agents.kernel.messages import FrozenModel, ToolCall

Outcome = Literal["approved", "declined", "answered", "expired", "cancelled"]


class Change(FrozenModel):
    label: str
    before: str | None
    after: str


class Preview(FrozenModel):
    """What a write would do, in plain text, for the person who approves it.

    `arguments` replace the model's own. A preview uses them to pin what it resolved, such as a
    name to an id, so that what runs is what was shown.
    """

    summary: str
    changes: tuple[Change, ...] = ()
    arguments: dict[str, Any] | None = None


class Pause(FrozenModel):
    kind: Literal["approval", "question"]
    tool_call_id: str
    tool_name: str
    arguments: dict[str, Any]
    summary: str
    changes: tuple[Change, ...] = ()
    options: tuple[str, ...] = ()  # A question's likely answers. Any other is taken too.
    agent: str = ""  # The child that asks, if one does.

    @classmethod
    def for_approval(cls, call: ToolCall, preview: Preview) -> "Pause":
        return cls(
            kind="approval",
            tool_call_id=call.id,
            tool_name=call.name,
            arguments=call.arguments if preview.arguments is None else preview.arguments,
            summary=preview.summary,
            changes=preview.changes,
        )

    @classmethod
    def for_question(cls, call: ToolCall, question: str, options: tuple[str, ...]) -> "Pause":
        return cls(
            kind="question",
            tool_call_id=call.id,
            tool_name=call.name,
            arguments=call.arguments,
            summary=question,
            options=options,
        )


class Resolution(FrozenModel):
    outcome: Outcome
    answer: str | None = None

    @classmethod
    def of(cls, pause: Pause, approved: bool | None, answer: str | None) -> "Resolution":
        """Read a person's reply. Nothing but `approved=True` approves."""
        if approved is False and answer is None:
            return cls(outcome="declined")
        if pause.kind == "approval":
            if approved is True and answer is None:
                return cls(outcome="approved")
            raise ValueError("This pause asks for approval: give `approved`, true or false.")
        if approved is None and answer is not None:
            return cls(outcome="answered", answer=answer)
        raise ValueError("This pause asks a question: give `answer`.")
