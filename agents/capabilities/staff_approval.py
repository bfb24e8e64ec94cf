"""`StaffApproval` queues a customer's writes for staff. `Outcome` reports their decision."""

from collections.abc import Callable, Collection, Iterable, Sequence
from uuid import UUID, uuid4

from pydantic_core import to_json

from agents.kernel.events import Event, ExtensionEvent, ToolResultEvent
from agents.kernel.markdown import escape
from agents.kernel.messages import AssistantMessage, ToolCall, ToolMessage
from agents.kernel.pauses import Change, Pause, Preview
from agents.kernel.phases import Capability, Halt, Revise, Skip, Turn
from agents.kernel.provider import Request
from agents.kernel.tools import Tool

MAX_WAITING = 10  # For one customer.
NOTICE = "Your request is waiting for a member of staff, and nothing has changed yet."
_REQUESTED = "staff_approval_requested"
_WAITING = f"{NOTICE} The outcome will appear where you first asked for it."
_TOO_MANY = "Too many of your requests are waiting for staff. Ask again once they are decided."


class StaffApproval(Capability):
    """Put it last, so that staff see a call as the other capabilities have left it.

    Args:
        waiting: Gives the customer's requests that are not decided yet.
        exempt: The tools that change only the customer's own memory.
    """

    def __init__(
        self,
        given: Sequence[object],
        waiting: Callable[[], Sequence[Pause]],
        *,
        exempt: Collection[str] = (),
    ) -> None:
        self.given, self.waiting, self.exempt = given, waiting, exempt

    def for_child(self) -> Capability:
        return _ReadOnly()

    def pre_tool(self, turn: Turn, call: ToolCall) -> Skip | None:
        """The result is an error, so that no check or skill takes the write for done."""
        if call.name in self.exempt or not _needs_staff(tool := turn.tools[call.name]):
            return None
        request = tool.pause_for(call, self.given)
        if isinstance(request, ToolMessage):  # Its preview found nothing to do.
            return Skip(request.display or request.content, is_error=False)
        if not callable(tool.approval):
            request = Pause.for_approval(call, _plain_preview(call))
        waiting = [(each.tool_name, each.arguments) for each in self.waiting()]
        if (call.name, request.arguments) not in waiting:
            if len(waiting) >= MAX_WAITING:
                return Skip(_TOO_MANY)
            turn.report(_REQUESTED, id=str(uuid4()), request=request.model_dump(mode="json"))
        return Skip(_WAITING)

    def post_model(self, turn: Turn, reply: AssistantMessage) -> Revise | Halt | None:
        """The customer is told, whatever the model has made of it."""
        results = (each.result for each in turn.events if isinstance(each, ToolResultEvent))
        is_due = not reply.tool_calls and NOTICE not in reply.text and _WAITING in results
        return Halt(NOTICE, keep=reply.text) if is_due else None


class _ReadOnly(Capability):
    """A decision is carried out by the parent agent, which lacks a child's tools."""

    def pre_tool(self, turn: Turn, call: ToolCall) -> Skip | None:
        is_refused = _needs_staff(turn.tools[call.name])
        return Skip("You cannot change anything for a customer.") if is_refused else None


class Outcome(Capability):
    """Put it first, in the run that carries out a decision. No model is called."""

    def __init__(self, request: Pause, *, status: str, note: str) -> None:
        self.request, self.status, self.note = request, status, note

    def pre_model(self, turn: Turn, request: Request) -> Halt:
        *_, result = (each for each in turn.events if isinstance(each, ToolResultEvent))
        # A result that is JSON was written for a model.
        said = result.display or ("" if result.result[:1] in "{[" else result.result)
        if self.status == "expired":
            lead, said = "Nobody decided on your request in time, so nothing was changed", ""
        elif self.status == "declined":
            lead, said = "A member of staff has declined your request, so nothing was changed", ""
        elif result.is_error:
            lead = "A member of staff has approved your request, but it did not go through"
        else:
            lead = "A member of staff has approved your request"
        note = self.note and f"Their note: {escape(self.note)}"
        parts = [f"{lead}. {escape(self.request.summary)}", said, note]
        return Halt("\n\n".join(filter(None, parts)))


def requests_in(events: Iterable[Event]) -> dict[UUID, Pause]:
    """What these events ask staff to approve, by the approval's id."""
    asked = (x.payload for x in events if isinstance(x, ExtensionEvent) and x.name == _REQUESTED)
    return {UUID(each["id"]): Pause.model_validate(each["request"]) for each in asked}


def _needs_staff(tool: Tool) -> bool:
    return tool.name != "run_agent" and (tool.effect != "read" or bool(tool.approval))


def _plain_preview(call: ToolCall) -> Preview:
    values = {
        name.replace("_", " "): value if isinstance(value, str) else to_json(value).decode()
        for name, value in call.arguments.items()
    }
    listed = ", ".join(f"{name} {value}" for name, value in values.items())
    return Preview(
        summary=": ".join(filter(None, [call.name.replace("_", " ").capitalize(), listed[:200]])),
        changes=tuple(
            Change(label=name.capitalize(), before=None, after=value)
            for name, value in values.items()
        ),
    )
