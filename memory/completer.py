"""What memory needs of a language model. `agents` supplies a metered one."""

from typing import Protocol, TypeVar

from pydantic import BaseModel

Shape = TypeVar("Shape", bound=BaseModel)


class CompletionError(Exception):
    """The model could not be reached, or its reply does not have the shape asked for."""


class ModelUnavailable(CompletionError):
    """The model is down or overloaded, so the same request may work later."""


class Completer(Protocol):
    def complete(self, *, instructions: str, text: str, shape: type[Shape], purpose: str) -> Shape:
        """One structured reply. `text` is data, and `purpose` labels the spend."""
        ...
