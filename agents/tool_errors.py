"""A write function's refusal, inside a tool."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agents.kernel.errors import ToolError
from tenants.errors import Refusal


@contextmanager
def as_tool_errors(escape: Callable[[str], str] | None = None) -> Iterator[None]:
    """The model reads the refusal's words. Given `escape` for Markdown, people see them too."""
    try:
        yield
    except Refusal as refusal:
        raise ToolError(str(refusal), display=escape(str(refusal)) if escape else None) from refusal
