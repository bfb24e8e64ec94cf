"""A chat client's instructions. They are attached to the message, so the system prompt is fixed."""

from agents.kernel.events import ExtensionEvent
from agents.kernel.messages import Context
from agents.kernel.phases import Turn

EVENT = "client_prompt"
_KIND = "client_instructions"
_PREAMBLE = (
    "The person's chat client gives these instructions, in place of any that it gave before. "
    "Follow them as far as your own instructions allow:"
)
_WITHDRAWN = "The person's chat client has withdrawn its instructions."


def client_prompt_event(*, instructions: str, opening: str) -> ExtensionEvent:
    return ExtensionEvent(name=EVENT, payload={"instructions": instructions, "opening": opening})


def client_instructions(turn: Turn) -> Context | None:
    """Sent once, and again when they change or compaction has dropped them."""
    said = [each for each in turn.messages if each.role == "user"]
    shown = [x.text for each in said for x in each.context if x.kind == _KIND]
    for prompt in turn.reported(EVENT):
        text = f"{_PREAMBLE}\n{prompt['instructions']}" if prompt["instructions"] else _WITHDRAWN
        if text != (shown[-1] if shown else _WITHDRAWN):
            return Context(kind=_KIND, text=text, trusted=True, priority=1)
    return None


def client_opening(turn: Turn) -> Context | None:
    for prompt in turn.reported(EVENT):
        if prompt["opening"]:
            return Context(kind="your_opening_message", text=prompt["opening"])
    return None
