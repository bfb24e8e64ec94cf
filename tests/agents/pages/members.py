"""A signed-in member, with their pages and sockets, and conversations that need no model."""

import json

from django.test import Client
from websockets.sync.client import connect

from agents.kernel import events as e
from agents.kernel.messages import AssistantMessage, ToolCall
from agents.kernel.pauses import Pause
from agents.runs import transitions
from agents.runs.control import start_run
from agents.runs.conversations import find_run
from agents.runs.log import append_events
from tenants.members import member_scope
from tenants.scope import scoped
from tests.support.waiting import wait_until

TIMEOUT = 120


def reply(text="", **fields):
    message = AssistantMessage(text=text, **fields)
    return [
        e.MessageStartEvent(message_id="m", model="written"),
        e.MessageEndEvent(message_id="m", stop_reason=message.stop_reason, message=message),
    ]


def calling(name, **arguments):
    call = ToolCall(id="c", name=name, arguments=arguments)
    return reply(tool_calls=(call,), stop_reason="tool_use")


def pausing(kind, summary, **fields):
    pause = Pause(
        kind=kind, tool_call_id="c", tool_name="slow_read", arguments={}, summary=summary, **fields
    )
    return [*calling("slow_read"), e.PauseEvent(pause=pause)]


class Member:
    def __init__(self, membership):
        self.membership = membership
        self.scope = member_scope(membership.user_id, membership.tenant_id)
        self.client = Client()
        self.client.force_login(membership.user)
        self.session_key = self.client.cookies["sessionid"].value

    def past_run(self, message="Hello", events=None, then=transitions.complete, within=None):
        """A run, by default in a new conversation, with the log that a worker would have left."""
        with scoped(self.scope):
            run = start_run(self.scope, message=message, conversation_id=within, wake_worker=False)
            append_events(run, [e.ContextEvent(), *(reply("Hi.") if events is None else events)])
            then(run)
        return run

    def wait_for(self, run_id, status="completed"):
        wait_until(lambda: find_run(self.scope, run_id).status == status)

    def socket(self, stack, run, query=None, **options):
        """A socket of the run's conversation, by default with JSON of the runs after it."""
        query = f"format=json&after={run.pk}" if query is None else query
        defaults = {
            "origin": stack.url,
            "additional_headers": {"Cookie": f"sessionid={self.session_key}"},
            "proxy": None,
            "open_timeout": TIMEOUT,
            "ping_interval": None,
            "max_queue": None,
        }
        url = f"ws://127.0.0.1:{stack.port}/ws/chat/{run.conversation_id}?{query}"
        return connect(url, **defaults | options)


def send(socket, kind, **fields):
    socket.send(json.dumps({"type": kind, **fields}))


def read_until(socket, kind, **fields):
    """Every frame up to and including the first that matches."""
    frames, wanted = [], {"type": kind, **fields}
    while not frames or not wanted.items() <= frames[-1].items():
        frames.append(json.loads(socket.recv(TIMEOUT)))
    return frames


def text_of(frames):
    return "".join(frame["text"] for frame in frames if frame["type"] == "text_delta")
