"""A Chat Completions request. A parameter that only tunes a model is ignored, as is any unknown."""

import hashlib
import json
import re
from base64 import b64decode
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from django.utils.crypto import salted_hmac
from jsonschema import Draft202012Validator, SchemaError
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from agents.api.openai.errors import BadParameter
from memory.files.uploads import Upload
from tenants.scope import Scope
from tenants.text import storable

MAX_MESSAGES = 10_000
MAX_SCHEMA_LENGTH = 32_000
MAX_PAIRS = 200  # The latest. What is before them counts as trimmed.
FILE_PLACEHOLDER = "(A file, which is not kept here.)"


class _StrictModel(BaseModel):
    model_config = ConfigDict(strict=True)


class ImageUrl(_StrictModel):
    url: str


class File(_StrictModel):
    filename: str | None = None
    file_data: str | None = None


class Part(_StrictModel):
    type: str
    text: str | None = None
    image_url: Annotated[
        ImageUrl | None, BeforeValidator(lambda x: {"url": x} if isinstance(x, str) else x)
    ] = None
    file: File | None = None

    def upload(self) -> Upload:
        if self.type == "image_url" and self.image_url:
            return Upload("image", _decode_data_url(self.image_url.url))
        if self.type == "file" and self.file:
            return Upload(self.file.filename or "file", _decode_data_url(self.file.file_data or ""))
        raise BadParameter(
            "messages",
            f"A part of type {self.type[:40]!r} cannot be read. Send `text`, `image_url` or "
            "`file`, each with the field of that name.",
        )


def _as_parts(content: Any) -> Any:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [] if content is None else content


class Message(_StrictModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[list[Part], Field(fail_fast=True), BeforeValidator(_as_parts)] = []

    @property
    def text(self) -> str:
        return "\n".join(x.text or "" for x in self.content if x.type == "text").strip()

    @property
    def files(self) -> list[Part]:
        return [part for part in self.content if part.type != "text"]


class StreamOptions(_StrictModel):
    include_usage: bool | None = None


class Body(_StrictModel):
    messages: list[Message] = Field(min_length=1, max_length=MAX_MESSAGES, fail_fast=True)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    user: str | None = None
    safety_identifier: str | None = None

    n: int | None = None
    function_call: Any = None
    tool_choice: Any = None
    response_format: dict[str, Any] | None = None
    modalities: list[str] | None = None
    logprobs: bool | None = None


def parse_body(data: Any) -> Body:
    if not isinstance(data, dict):
        raise BadParameter(None, "The request's body must be a JSON object.")
    try:
        body = Body.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        raise BadParameter(".".join(map(str, fault["loc"])), f"{fault['msg']}.") from None
    _refuse_unsupported(body)
    return body


def _refuse_unsupported(body: Body) -> None:
    """To ignore one of these would give a reply that the caller's code cannot use."""
    own_tools = "The agent runs its own tools, and cannot be made to call a client's."
    for name, asked, why in (
        ("function_call", body.function_call not in (None, "none", "auto"), own_tools),
        ("tool_choice", body.tool_choice not in (None, "none", "auto"), own_tools),
        ("n", body.n not in (None, 1), "A request is one turn, with one reply. It must be 1."),
        ("modalities", set(body.modalities or ()) - {"text"}, "The agent replies in text only."),
        ("logprobs", body.logprobs, "They are not available."),
    ):
        if asked:
            raise BadParameter(name, why, code="unsupported_parameter")


def _reply_schema(response_format: dict[str, Any] | None) -> dict[str, Any] | None:
    match response_format or {"type": "text"}:
        case {"type": "text"}:
            return None
        case {"type": "json_object"}:
            return {"type": "object"}
        case {"type": "json_schema", "json_schema": {"schema": dict(schema)}}:
            fault = _schema_fault(schema)
        case _:
            fault = "Its `type` must be text, json_object, or json_schema with a `schema`."
    if fault:
        raise BadParameter("response_format", fault)
    return schema


def _schema_fault(schema: dict[str, Any]) -> str:
    if len(text := json.dumps(schema)) > MAX_SCHEMA_LENGTH:
        return f"The schema is over {MAX_SCHEMA_LENGTH:,} characters."
    if schema.get("type", "object") != "object":
        return "The schema must describe an object."
    if re.search(r'"patternProperties":|"\$(?:ref|dynamicRef)": "[^#]', text):
        return "The schema cannot have `patternProperties`, or refer to another."
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        return f"That is no JSON Schema: {storable(error.message[:200])}"
    return ""


def _decode_data_url(url: str) -> bytes:
    head, _, data = url.partition(",")
    if not (head.startswith("data:") and head.endswith(";base64")):
        raise BadParameter(
            "messages", "Send a file itself, as a base64 `data:` URL. No address or id is fetched."
        )
    try:
        return b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise BadParameter("messages", "A file's data is not valid base64.") from None


@dataclass(frozen=True)
class Pair:
    message: str
    reply: str = ""


@dataclass(frozen=True)
class ChatRequest:
    """A request's messages, split into instructions, history and the new message.

    Attributes:
        opening: What the assistant said before the first message: a client's own greeting, or the
            reply to a message that was trimmed away.
        schema: Of the reply, if that must be JSON.
        previous: The request that got the history's last reply, for a caller who names nobody.
    """

    instructions: str
    opening: str
    history: tuple[Pair, ...]
    message: str
    uploads: tuple[Upload, ...]
    schema: dict[str, Any] | None = None
    previous: "ChatRequest | None" = None

    @classmethod
    def of(cls, body: Body, *, is_unnamed: bool = False) -> "ChatRequest":
        schema = _reply_schema(body.response_format)
        chat = replace(cls._of_messages(body.messages), schema=schema)
        if not is_unnamed:
            return chat
        asked = [at for at, each in enumerate(body.messages) if each.role == "user"]
        try:
            previous = cls._of_messages(body.messages[: asked[-2] + 1])
        except (IndexError, BadParameter):
            previous = cls("", "", (), "", ())  # No request was like it.
        return replace(chat, previous=replace(previous, schema=schema))

    @classmethod
    def _of_messages(cls, messages: list[Message]) -> "ChatRequest":
        system = [x.text for x in messages if x.role in ("system", "developer")]
        spoken = [x for x in messages if x.role not in ("system", "developer")]
        if spoken and spoken[-1].role == "assistant" and not spoken[-1].text:
            spoken.pop()  # The empty bubble that a client has drawn for the reply.
        if not spoken or spoken[-1].role != "user":
            raise BadParameter("messages", "The last message must have the role `user`.")
        *earlier, last = spoken
        turns: list[tuple[str, list[str]]] = [("", [])]
        for each in earlier:
            if each.role == "user" and (each.text or each.files):
                turns.append((each.text, []))
            elif each.role == "assistant" and each.text:
                turns[-1][1].append(each.text)
        pairs = [Pair(message, "\n\n".join(replies)) for message, replies in turns]
        return cls(
            instructions="\n\n".join(filter(None, system)),
            opening=pairs[0].reply,
            history=tuple(pairs[1:][-MAX_PAIRS:]),
            message=last.text,
            uploads=tuple(part.upload() for part in last.files),
        )

    @property
    def fingerprint(self) -> str:
        """Equal for two requests only if one repeats the other."""
        pairs = [(each.message, each.reply) for each in self.history]
        files = [hashlib.sha256(each.data).hexdigest() for each in self.uploads]
        shape = [self.schema] if self.schema else []
        return json.dumps([self.instructions, self.opening, pairs, self.message, files, *shape])


def digest(scope: Scope, text: str) -> str:
    """A hash of one person's text, ignoring whitespace. Keyed, as the text may hold a secret."""
    words = f"{scope.person_id} {''.join(text.split())}".encode(errors="surrogatepass")
    return salted_hmac("exchange", words, algorithm="sha256").hexdigest()
