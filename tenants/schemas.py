"""The base class of the API's replies, and the replies that are used outside one API module."""

from datetime import datetime
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer

Item = TypeVar("Item")
Json = dict[str, Any]
DecimalText = Annotated[str, Field(pattern=r"^-?[0-9]+(\.[0-9]+)?$", examples=["12.50"])]


class Reply(BaseModel):
    # A class both builds its JSON and describes it. Its name, docstring and fields' descriptions
    # appear in the OpenAPI schema, and so in the clients that are generated from that.

    # Each validator is built on first use, so that no process pays for them all at start.
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def from_object(cls, source: object, /, **fields: Any) -> Self:
        """Takes each field that is not given from the attribute of `source` with its name."""
        copied = {name: getattr(source, name) for name in cls.model_fields if name not in fields}
        return cls(**copied, **fields)


class Page(Reply, Generic[Item]):
    results: list[Item]
    next: str | None = Field(description="The next page's URL, or null on the last.")


class Fault(Reply):
    code: str
    message: str


class Error(Reply):
    error: Fault


class Deleted(Reply):
    deleted: int


class AuditEntry(Reply):
    sequence: int
    # Always with microseconds, as the entry's digest covers it.
    at: Annotated[datetime, PlainSerializer(lambda at: at.isoformat(timespec="microseconds"))]
    action: str
    actor: str
    target: str
    details: Json
    previous: str
    digest: str


class Erased(Reply):
    tenant: str
    user_id: str | None
    counts: dict[str, int]
    detached: dict[str, int]
