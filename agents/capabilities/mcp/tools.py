"""`McpTools`: one server's tools. A write needs approval, and a result is untrusted text."""

import json
import logging
from copy import copy
from functools import partial
from typing import Any

from mcp import types

from agents.capabilities.mcp.connection import CallNotSentError, Connection
from agents.capabilities.mcp.schemas import RemoteSignature, RemoteTool, tool_prefix
from agents.capabilities.mcp.session import McpServerError
from agents.kernel.errors import ToolError
from agents.kernel.messages import Context, Message, ToolMessage
from agents.kernel.pauses import Change, Preview
from agents.kernel.phases import Capability, Turn
from agents.kernel.provider import Request
from agents.kernel.tools import Tool

__all__ = ["McpTools"]

logger = logging.getLogger(__name__)

MAX_RESULT_LENGTH = 20_000  # Characters. A result stays in every later request of its conversation.


class McpTools(Capability):
    def __init__(self, connection: Connection) -> None:
        self.connection, self.server = connection, connection.server
        remote_tools = connection.tools()
        self.is_unavailable = remote_tools is None
        self.tools = [self._build_tool(remote) for remote in remote_tools or ()]

    def for_child(self) -> "McpTools":
        """A child may write only with the tools that it was given itself."""
        reading = copy(self)
        reading.tools = [tool for tool in self.tools if tool.effect == "read"]
        return reading

    def assemble_prompt(self, turn: Turn) -> None:
        if self.is_unavailable:
            turn.report("mcp_unavailable", server=self.server.name)

    def pre_model(self, turn: Turn, request: Request) -> Request:
        """Marked only on the way out, so that other capabilities and the log get plain results."""
        return request.model_copy(update={"messages": tuple(map(self._wrap, request.messages))})

    def _wrap(self, message: Message) -> Message:
        prefix = tool_prefix(self.server)
        if not isinstance(message, ToolMessage) or not message.tool_name.startswith(prefix):
            return message
        result = Context(kind="tool_result", text=message.content)
        return message.model_copy(update={"content": result.as_element()})

    def _build_tool(self, remote: RemoteTool) -> Tool:
        writes = remote.spec.writes
        return Tool(
            function=partial(self._call, remote),
            signature=RemoteSignature(remote),
            spec=remote.spec,
            scope="admin" if self.server.role == "admin" else "internal",
            effect="external" if writes else "read",
            approval=partial(self._preview, remote) if writes else False,
        )

    def _preview(self, remote: RemoteTool, arguments: dict[str, Any]) -> Preview:
        """Every argument, whole: only the server knows which of them matter."""
        changes = tuple(
            Change(label=name, before=None, after=json.dumps(value, ensure_ascii=False))
            for name, value in arguments.items()
        )
        return Preview(summary=f"Run {remote.name} on {self.server.name}", changes=changes)

    def _call(self, remote: RemoteTool, arguments: dict[str, Any]) -> str:
        name = self.server.name
        try:
            result = self.connection.call(remote.name, arguments)
        except McpServerError as error:
            logger.warning("The MCP server %s failed %r: %s", name, remote.name, error)
            if isinstance(error, CallNotSentError):
                raise ToolError(f"The server {name} is down, so nothing was done.") from None
            doubt = " The outcome is unknown. Check whether it happened before trying again."
            words = f"The server {name} gave no usable answer.{doubt * remote.spec.writes}"
            raise ToolError(words) from None
        if result.is_error:
            raise ToolError(_result_text(result), display=f"The server {name} reported an error.")
        return _result_text(result)


def _result_text(result: types.CallToolResult) -> str:
    parts = [_block_text(block) for block in result.content]
    has_text = any(isinstance(block, types.TextContent) for block in result.content)
    if result.structured_content is not None and not has_text:
        parts.insert(0, json.dumps(result.structured_content, ensure_ascii=False))
    text = "\n".join(parts)
    if len(text) <= MAX_RESULT_LENGTH:
        return text
    return f"{text[:MAX_RESULT_LENGTH]}\n[The rest is left out. Ask for less at a time.]"


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ResourceLink():
            return f"[A link to {block.name}: {block.uri}]"
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.EmbeddedResource(resource=resource):
            return f"[A file ({resource.mime_type or resource.uri}) is left out.]"
    return f"[An {block.type} file ({block.mime_type}) is left out.]"
