"""The shapes of replies that every app shares. They describe JSON, and do not build it."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Item = TypeVar("Item")
Json = dict[str, Any]
DecimalText = Annotated[str, Field(pattern=r"^-?[0-9]+(\.[0-9]+)?$", examples=["12.50"])]


class Reply(BaseModel):
    # Only the schema and the tests use them, so no process pays for them at start.
    model_config = ConfigDict(defer_build=True)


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
