"""The domain's read-only tools, called under the same guards as in a turn."""

from contextlib import closing
from dataclasses import replace

from agents.capabilities.asking import ask_user
from agents.capabilities.governance import governed
from agents.domains import TOOL_SCOPES, domain_named, given_to_tools
from agents.kernel.agent import Agent
from agents.kernel.errors import ToolError
from agents.kernel.events import PauseEvent, ToolResultEvent
from agents.kernel.messages import AssistantMessage, ToolCall, ToolMessage
from agents.kernel.tools import Tool, as_tool
from agents.providers.scripted import ScriptedProvider
from tenants.scope import Scope


def read_tools(scope: Scope) -> list[Tool]:
    """Those that the scope's role is offered, and that wait for nobody."""
    domain = domain_named(scope.tenant.domain)
    own = [as_tool(tool) for each in domain.capabilities(scope) for tool in each.tools]
    return [
        tool
        for tool in (*domain.tools, *own)
        if tool.effect == "read" and not tool.approval and tool is not ask_user
        if tool.is_within(TOOL_SCOPES[scope.role])
    ]


def call_read_tool(scope: Scope, call: ToolCall) -> ToolMessage:
    """The loop takes the call as if a model had made it, and is left at its result."""
    domain = domain_named(scope.tenant.domain)
    if selection := domain.governance.get("selection"):
        # Its rules hold. Its guesses at what a message needs have no message to go by.
        guesses = {"by_intent": False, "keywords": {}, "embedder": None, "force": None}
        selection = replace(selection, role=str(scope.role), **guesses)
    agent = Agent(
        ScriptedProvider(AssistantMessage(tool_calls=(call,), stop_reason="tool_use")),
        domain.tools,
        governed(
            *domain.capabilities(scope),
            seams=domain.governance.get("seams", ()),
            selection=selection,
        ),
        given=given_to_tools(scope),
        tool_scope=TOOL_SCOPES[scope.role],
    )
    with closing(agent.stream_typed(call.name)) as events:
        for event in events:
            if isinstance(event, ToolResultEvent):
                return event.message()
            if isinstance(event, PauseEvent):
                raise ToolError("This call needs a person's reply. Ask for it in a chat.")
    raise ToolError("The domain's checks did not allow this call.")
