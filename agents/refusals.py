"""A write function's refusal, inside a tool."""

from collections.abc import Iterator
from contextlib import contextmanager

from agents.kernel.errors import ToolError
from tenants.errors import Refusal


@contextmanager
def as_tool_errors() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise ToolError(str(refusal)) from refusal
