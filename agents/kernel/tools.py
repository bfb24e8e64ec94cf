"""`@tool`: a typed function that a model may call."""

import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args, overload

from asgiref.sync import async_to_sync
from pydantic_core import to_json

from agents.kernel.errors import ToolError
from agents.kernel.langchain import LangChainSignature, LangChainTool
from agents.kernel.messages import Chart, ToolCall, ToolMessage
from agents.kernel.pauses import Pause, Preview
from agents.kernel.provider import ToolSpec
from agents.kernel.signatures import Signature, signature_of

logger = logging.getLogger(__name__)

ToolScope = Literal["public", "internal", "admin"]
Effect = Literal["read", "database", "external"]
_SCOPES: tuple[ToolScope, ...] = get_args(ToolScope)
Toolable = Callable[..., Any] | LangChainTool


@dataclass(frozen=True)
class ToolOutput:
    """A tool's result: `data` for the model, and a `display` and `chart` for people."""

    data: object
    display: str | None = None
    chart: Chart | None = None


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    signature: Signature
    spec: ToolSpec
    scope: ToolScope
    effect: Effect
    approval: bool | Callable[..., Preview | ToolOutput]

    @property
    def name(self) -> str:
        return self.spec.name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def is_within(self, scope: ToolScope) -> bool:
        return _SCOPES.index(self.scope) <= _SCOPES.index(scope)

    def bind(self, call: ToolCall, given: Sequence[object] = ()) -> dict[str, Any]:
        """The function's arguments. Those of a write must be exactly right."""
        return self.signature.bind(
            self.signature.relax(call) if self.effect == "read" else call, given
        )

    def pause_for(self, call: ToolCall, given: Sequence[object]) -> Pause | ToolMessage:
        """The approval that this call needs, or its result if there is nothing to do.

        A call that could not run raises `ToolError`.
        """
        if callable(self.approval):
            preview = self._apply(self.approval, call, given)
            if isinstance(preview, ToolOutput):
                return self._message(call, preview)
        else:
            self.bind(call, given)
            preview = Preview(summary=f"Run {self.name} with {to_json(call.arguments).decode()}")
        return Pause.for_approval(call, preview)

    def run(self, call: ToolCall, given: Sequence[object]) -> ToolMessage:
        """Run a call. Whatever goes wrong in it is raised as a `ToolError`."""
        value = self._apply(self.function, call, given)
        return self._message(call, value if isinstance(value, ToolOutput) else ToolOutput(value))

    def _message(self, call: ToolCall, output: ToolOutput) -> ToolMessage:
        data = output.data
        return ToolMessage(
            tool_call_id=call.id,
            tool_name=self.name,
            content=data if isinstance(data, str) else to_json(data, fallback=str).decode(),
            display=output.display,
            chart=output.chart,
        )

    def _apply(self, function: Callable[..., Any], call: ToolCall, given: Sequence[object]) -> Any:
        if inspect.iscoroutinefunction(function):
            function = async_to_sync(function)
        try:
            return function(**self.bind(call, given))
        except ToolError:
            raise
        except Exception as error:
            logger.exception("The tool %s failed", self.name)
            raise ToolError(
                f"{self.name} failed with {type(error).__name__}: {str(error)[:500]}",
                display="That did not work. The server's log has the details.",
            ) from error


@overload
def tool(function: Toolable, /) -> Tool: ...


@overload
def tool(
    *,
    name: str | None = None,
    scope: ToolScope = "public",
    effect: Effect = "external",
    approval: bool | Callable[..., Preview | ToolOutput] = False,
    examples: Sequence[str] = (),
    grammar: str = "",
) -> Callable[[Toolable], Tool]: ...


def tool(
    function: Toolable | None = None,
    /,
    *,
    name: str | None = None,
    scope: ToolScope = "public",
    effect: Effect = "external",
    approval: bool | Callable[..., Preview | ToolOutput] = False,
    examples: Sequence[str] = (),
    grammar: str = "",
) -> Tool | Callable[[Toolable], Tool]:
    """Make a tool of a sync or async function, described by its type hints and docstring.

    It also takes a LangChain tool, to give that these options.

    Args:
        scope: The least trusted caller who is offered the tool.
        effect: What happens after a crash. A "read" runs again. A "database" write commits
            together with its result, so it happens once. An "external" one is never repeated:
            its outcome is reported as unknown.
        approval: True, or a function that takes the tool's arguments and returns a `Preview`.
            If it returns a `ToolOutput`, that is the result, and the tool does not run.
        examples: Questions that the tool answers, for the offline provider.
        grammar: The dotted path of a `Grammar`, by which that provider then chooses the tool.
    """
    if scope not in _SCOPES:
        raise ValueError(f"scope must be one of {_SCOPES}, not {scope!r}.")
    if effect not in get_args(Effect):
        raise ValueError(f"effect must be one of {get_args(Effect)}, not {effect!r}.")

    def decorate(function: Toolable) -> Tool:
        signature: Signature
        if isinstance(function, LangChainTool):
            if callable(approval):
                raise TypeError(f"{function.name} is LangChain's, so approval is True or False.")
            signature = adapter = LangChainSignature(function)
            function, is_async = adapter.call, adapter.is_async
        else:
            signature, is_async = signature_of(function), inspect.iscoroutinefunction(function)
        if effect == "database" and is_async:
            raise TypeError(f"{signature.name} must be sync, to share its result's transaction.")
        spec = ToolSpec(
            name=name or signature.name,
            description=signature.description,
            parameters=signature.schema,
            examples=tuple(examples),
            grammar=grammar,
            writes=effect != "read",
        )
        return Tool(function, signature, spec, scope, effect, approval)

    return decorate(function) if function else decorate


def as_tool(candidate: Tool | LangChainTool) -> Tool:
    """LangChain does not say what a tool changes, so it is taken to write to the world outside."""
    if isinstance(candidate, Tool):
        return candidate
    if isinstance(candidate, LangChainTool):
        return tool(candidate)
    raise TypeError(f"{candidate!r} is not a tool. Decorate it with @tool.")
