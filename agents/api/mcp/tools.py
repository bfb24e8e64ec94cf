"""The tools served over MCP: three for memory, and the domain's read-only ones.

The connection names the person, so a model cannot choose whose memories it reaches.
"""

from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import BeforeValidator, Field

from agents.capabilities.asking import ask_user
from agents.capabilities.governance.pipeline import governed
from agents.domains import TOOL_SCOPES, get_domain, tool_dependencies
from agents.kernel.agent import Agent
from agents.kernel.errors import ToolError
from agents.kernel.events import PauseEvent, ToolResultEvent
from agents.kernel.messages import AssistantMessage, ToolCall, ToolMessage
from agents.kernel.tools import Tool, as_tool, tool
from agents.providers.scripted import ScriptedProvider
from agents.tool_errors import as_tool_errors
from memory.api.fields import end_of_day
from memory.api.schemas import memory_replies
from memory.models import Layer, Memory
from memory.recall.access_counts import count_accesses
from memory.recall.search import recall
from memory.store import deletion
from memory.store.facts import Fact
from memory.store.writes import MAX_BATCH, MAX_CONTENT, clean_time, write_memory
from memory.text.hygiene import scrub_text
from tenants.api.authentication import read_scope, write_scope
from tenants.scope import Scope

# A model pays for each token, and the API's other fields tell it nothing.
FIELDS = ("id", "layer", "content", "label", "speaker", "occurred_at", "valid_from", "valid_to")


@dataclass(frozen=True)
class MemoryTools:
    scope: Scope  # The key's own.
    user_id: str | None

    def tools(self) -> list[Tool]:
        writing = tool(effect="database")
        return [tool(effect="read")(self.recall), writing(self.remember), writing(self.forget)]

    def recall(
        self,
        query: Annotated[str, Field(max_length=MAX_CONTENT)],
        limit: Annotated[int, Field(ge=1, le=200)] = 10,
        layers: Annotated[list[Layer], Field(min_length=1)] | None = None,
        as_of: Annotated[datetime | None, BeforeValidator(end_of_day)] = None,
    ) -> dict[str, Any]:
        """Search long-term memory: facts, and what was said before. The best match comes first.

        Args:
            query: What you need to know, as a question or a few words.
            layers: Only these. Facts are `semantic`, and past messages `episodic`.
            as_of: What held at this time or at the end of this day, in place of what holds now.
        """
        with as_tool_errors():
            scope = read_scope(self.scope, self.user_id)
            moment = clean_time(scope, as_of, name="as_of") if as_of else None
            # The embedder may be another party's.
            found = recall(scope, scrub_text(query), limit=limit, layers=layers, as_of=moment)
            count_accesses(scope, found)
        shown = _for_model(scope, [each.memory for each in found])
        return {"results": [x | {"score": y.score} for x, y in zip(shown, found, strict=True)]}

    def remember(
        self,
        content: str,
        key: str = "",
        label: str = "",
        importance: Annotated[float, Field(ge=0, le=10)] = 5,
        shared: bool = False,
    ) -> dict[str, Any]:
        """Keep a fact for later. One that is already known is not kept twice.

        Args:
            content: One sentence that stands alone.
            key: What it is about, such as `home_city`. It supersedes the fact with the same key.
            shared: For everyone in the workspace, and not this person alone.
        """
        draft = Fact(content, key=key, label=label, importance=importance, shared=shared)
        with as_tool_errors():
            scope = write_scope(self.scope, self.user_id)
            written = write_memory(scope, draft)
        return _for_model(scope, [written.memory])[0] | {"created": written.created}

    def forget(
        self, ids: Annotated[list[UUID], Field(min_length=1, max_length=MAX_BATCH)]
    ) -> dict[str, Any]:
        """Delete memories for good, all or none, with whatever was made only of them.

        Args:
            ids: As `recall` or `remember` gave them. Any version of a fact ends the current one.
        """
        with as_tool_errors():
            scope = write_scope(self.scope, self.user_id)
            return {"deleted": deletion.forget(scope, memory_ids=ids)}


def _for_model(scope: Scope, memories: list[Memory]) -> list[dict[str, Any]]:
    return [
        {name: each[name] for name in FIELDS if each.get(name)} | {"shared": not each["user_id"]}
        for each in (reply.model_dump() for reply in memory_replies(scope, memories))
    ]


def read_only_tools(scope: Scope) -> list[Tool]:
    """The domain's read-only tools that the scope's role may use, and that never pause."""
    domain = get_domain(scope.tenant.domain)
    own = [as_tool(tool) for each in domain.capabilities(scope) for tool in each.tools]
    return [
        tool
        for tool in (*domain.tools, *own)
        if tool.effect == "read" and not tool.approval and tool is not ask_user
        if tool.is_within(TOOL_SCOPES[scope.role])
    ]


def call_read_only_tool(scope: Scope, call: ToolCall) -> ToolMessage:
    """Pass the call through the agent loop, as if a model had made it, up to its result."""
    domain = get_domain(scope.tenant.domain)
    if selection := domain.governance.get("selection"):
        # Its access rules still apply. Its heuristics need a message, and there is none.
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
        given=tool_dependencies(scope),
        tool_scope=TOOL_SCOPES[scope.role],
    )
    with closing(agent.stream_typed(call.name)) as events:
        for event in events:
            if isinstance(event, ToolResultEvent):
                return event.message()
            if isinstance(event, PauseEvent):
                raise ToolError("This call needs a person's reply. Ask for it in a chat.")
    raise ToolError("The domain's checks did not allow this call.")
