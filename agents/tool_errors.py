"""Turns an application's refusal into a `ToolError`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agents.kernel.errors import ToolError
from tenants.errors import Refusal


@contextmanager
def as_tool_errors(escape: Callable[[str], str] | None = None) -> Iterator[None]:
    """The model reads the error's message. Given `escape` for Markdown, people see it too."""
    try:
        yield
    except Refusal as refusal:
        raise ToolError(str(refusal), display=escape(str(refusal)) if escape else None) from refusal
