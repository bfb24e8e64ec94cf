"""Handles attached images and PDFs that a model cannot read, or that a server refuses."""

import time
from collections.abc import Generator, Sequence
from itertools import pairwise

from agents.kernel.errors import ProviderError
from agents.kernel.events import MessageDiscardedEvent
from agents.kernel.messages import Attachment, Context, Message, UserMessage
from agents.kernel.provider import Piece, Provider, Request

PDF = "application/pdf"
_KINDS = {PDF: "PDFs"} | {f"image/{form}": "images" for form in ("gif", "jpeg", "png", "webp")}
# What a service's protocol cannot carry. Any other server is sent the file, and may refuse it.
_UNSUPPORTED = {
    "compatible/deepseek": ("images", "PDFs"),
    "compatible/google": ("PDFs",),
    "compatible/moonshotai": ("PDFs",),
    "compatible/ollama": ("PDFs",),
}


class WithoutRefusedFiles:
    """Keeps a file that a server refuses from failing each later turn of its conversation.

    A file whose turn got no reply is still sent first, since the cause may have been an outage.
    """

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.name, self.model = provider.name, provider.model

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        deadline = time.monotonic() + request.timeout
        try:
            yield from self.provider.stream(request)
            return
        except ProviderError as error:
            messages, left = _drop_unanswered_files(request.messages), deadline - time.monotonic()
            if error.retryable or request.stop.asked or left <= 0 or messages == request.messages:
                raise
            yield MessageDiscardedEvent(reason=f"Trying again without an earlier file. {error}")
        lighter = request.model_copy(update={"messages": messages, "timeout": left})
        yield from self.provider.stream(lighter)


def _drop_unanswered_files(messages: Sequence[Message]) -> tuple[Message, ...]:
    kept = list(messages)
    for at, (message, following) in enumerate(pairwise(messages)):
        unanswered = isinstance(following, UserMessage) and following.starts_turn
        if isinstance(message, UserMessage) and unanswered:
            named = tuple(file.model_copy(update={"data": ""}) for file in message.attachments)
            kept[at] = message.model_copy(update={"attachments": named})
    return tuple(kept)


def filter_files(
    message: UserMessage, provider: str, model: str, *, is_latest: bool
) -> UserMessage:
    """The message with a note that names each file, and without those that cannot be sent."""
    shown, notes = [], []
    refused = ("PDFs",) if model.startswith("deepseek-flash") else _UNSUPPORTED.get(provider, ())
    for file in message.attachments:
        kind = _KINDS.get(file.media_type, file.media_type)
        unsupported = file.media_type not in _KINDS or kind in refused
        if unsupported and file.data and is_latest:
            raise ProviderError(f"{model} cannot see {kind}, so “{file.name}” was not read.")
        if file.data and not unsupported:
            shown.append(file)
            notes.append(Context(kind="attachment", text=file.name))
        else:
            notes.append(Context(kind="attachment_that_you_cannot_see", text=file.name))
    context = (*message.context, *notes)
    return message.model_copy(update={"attachments": tuple(shown), "context": context})


def data_url(file: Attachment) -> str:
    return f"data:{file.media_type};base64,{file.data}"
