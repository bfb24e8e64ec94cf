"""A request's messages as a chat: the new message, and the pairs that came before it."""

import hashlib
import json
from dataclasses import dataclass

from django.utils.crypto import salted_hmac

from agents.api.openai.errors import BadParameter
from agents.api.openai.request import Message
from memory.files.uploads import Upload
from tenants.scope import Scope

PAIRS_READ = 200  # The latest. What is before them counts as trimmed.
FILES_ALONE = "(A file, which is not kept here.)"


@dataclass(frozen=True)
class Pair:
    message: str
    reply: str = ""


@dataclass(frozen=True)
class Chat:
    """
    Attributes:
        opening: What the assistant said before the first message: a client's own greeting, or the
            reply to a message that was trimmed away.
    """

    instructions: str
    opening: str
    history: tuple[Pair, ...]
    message: str
    uploads: tuple[Upload, ...]

    @classmethod
    def of(cls, messages: list[Message]) -> "Chat":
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
            history=tuple(pairs[1:][-PAIRS_READ:]),
            message=last.text,
            uploads=tuple(part.upload() for part in last.files),
        )

    @property
    def whole(self) -> str:
        """Equal for two requests only if one repeats the other."""
        pairs = [(each.message, each.reply) for each in self.history]
        files = [hashlib.sha256(each.data).hexdigest() for each in self.uploads]
        return json.dumps([self.instructions, self.opening, pairs, self.message, files])


def digest(scope: Scope, text: str) -> str:
    """Of one person's text, whatever a client did to its spaces. Keyed: it may hold a secret."""
    words = f"{scope.person_id} {''.join(text.split())}".encode(errors="surrogatepass")
    return salted_hmac("exchange", words, algorithm="sha256").hexdigest()
