"""Turns Mem0's memories into facts, and chat messages into episodes. It writes nothing."""

import unicodedata
from collections import Counter, defaultdict
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils import timezone

from memory.episodes import ASSISTANT, USER
from memory.hygiene import scrub_text
from memory.importing.drafts import DRAFTS, ImportedEpisode, ImportedFact
from memory.importing.job import Job, placed
from memory.importing.reading import RECORDS
from memory.importing.shapes import SPEAKER_NAMES, Conversation, Mem0Memory, Message
from memory.writing import CONTENT_LIMIT, checked_time
from tenants.errors import Invalid

ROLES = {"user": USER, "human": USER} | dict.fromkeys(
    ("assistant", "ai", "gpt", "model"), ASSISTANT
)
UNSPOKEN = {"system", "developer", "tool", "function"}
LOOSE_THREAD = "imported"


def stage_drafts(job: Job) -> None:
    reader = _Reader(job)
    for record in job.each("Checking", RECORDS):
        with placed(record.place):
            reader.read(record.fields)
    if count := job.stage.counts["relations"]:
        job.tally.skipped["a relation of Mem0's graph"] = count


class _Reader:
    def __init__(self, job: Job) -> None:
        self.job, self.now = job, timezone.now()
        # OpenMemory's memories name their user by its own key.
        users = (record.fields.get("user") for record in job.stage.each("wrappers"))
        self.names = {str(x.get("id")): str(x["user_id"]) for x in users if _has(x, "user_id")}
        self.repeats: Counter[UUID] = Counter()
        self.times: dict[tuple[UUID, str], datetime] = {}  # The latest of each thread.
        self.users: dict[str, set[str]] = defaultdict(set)  # Of each thread, so far.
        self.turns: dict[tuple[UUID, str], UUID] = {}

    def read(self, fields: dict[str, Any]) -> None:
        if _has(fields, "memory") or (_has(fields, "state") and _has(fields, "content")):
            self._memory(Mem0Memory.model_validate(fields))
        elif _has(fields, "messages", "conversations"):
            self._conversation(Conversation.model_validate(fields))
        elif _has(fields, *SPEAKER_NAMES):
            self._message(Message.model_validate(fields), self.repeats)
        else:
            raise Invalid(
                "It has no `memory`, `messages` or `role`, so it is neither Mem0's nor a chat's. "
                f"It has: {', '.join(map(ascii, fields))[:200] or 'nothing'}."
            )

    def _memory(self, memory: Mem0Memory) -> None:
        job, expiry = self.job, self._time(memory.expiration_date)
        if memory.state != "active":
            job.tally.skipped["deleted, archived or paused in OpenMemory"] += 1
        elif expiry and expiry <= self.now:
            job.tally.skipped["expired"] += 1
        elif not memory.memory.strip():
            job.tally.skipped["no text"] += 1
        elif owner := job.owner(self.names.get(memory.user_id or "", memory.user_id)):
            made = self._time(memory.created_at or memory.updated_at)
            about = memory.model_dump(include={"id", "categories", "agent_id", "run_id"})
            words = scrub_text(memory.memory.strip())
            fact = ImportedFact(
                words,
                id=job.new_id(owner, "mem0", memory.id or words),
                person_id=owner.pk,
                metadata=memory.metadata | {"mem0": {k: v for k, v in about.items() if v}},
                valid_from=made,
                updated_at=self._time(memory.updated_at),
                valid_to=expiry,
            )
            self._stage(fact, made)

    def _conversation(self, chat: Conversation) -> None:
        thread, repeats = chat.thread or chat.id, self.repeats
        if thread is None:
            said = [[each.role, scrub_text(each.text)] for each in chat.messages]
            thread, repeats = str(self.job.new_id(None, said, chat.created_at)), Counter()
        for message in chat.messages:
            message.user_id = chat.user_id or message.user_id
            message.thread = thread
            self._message(message, repeats, begun=chat.created_at)

    def _message(
        self, message: Message, repeats: Counter[UUID], begun: datetime | None = None
    ) -> None:
        job, role = self.job, message.role.strip()
        plain = unicodedata.normalize("NFKC", role).casefold().strip(".:")
        if plain in UNSPOKEN:
            job.tally.skipped["a system's or a tool's message"] += 1
        elif not message.text.strip():
            job.tally.skipped["no text"] += 1
        elif owner := job.owner(self._user_of(message)):
            speaker, thread = ROLES.get(plain, role), message.thread or LOOSE_THREAD
            key = (owner.pk, thread)
            at = self._time(message.created_at) or self.times.get(key) or self._time(begun)
            if at:
                self.times[key] = at
            # Scrubbed whole, so that no secret is cut in two.
            text = scrub_text(message.text.strip())
            pieces = (text[n : n + CONTENT_LIMIT] for n in range(0, len(text), CONTENT_LIMIT))
            for piece in filter(str.strip, pieces):
                alike = job.new_id(owner, thread, speaker, at, piece)
                repeats[alike] += 1  # A person may well say "yes" twice.
                pk = job.new_id(owner, alike, repeats[alike])
                if speaker != ASSISTANT:
                    self.turns[key] = pk
                episode = ImportedEpisode(
                    piece,
                    id=pk,
                    person_id=owner.pk,
                    speaker=speaker,
                    thread=thread,
                    occurred_at=at,
                    # By this, forgetting a message finds the answer that may repeat it.
                    run_id=self.turns.get(key),
                )
                self._stage(episode, at)

    def _user_of(self, message: Message) -> str | None:
        """Logs often name the person on their own lines only, and not on the answers."""
        users = self.users[message.thread] if message.thread else set()
        if message.user_id:
            users.add(message.user_id)
        is_answer = ROLES.get(message.role.lower()) == ASSISTANT
        return message.user_id or (min(users) if is_answer and len(users) == 1 else None)

    def _stage(self, draft: ImportedFact | ImportedEpisode, at: datetime | None) -> None:
        draft.build(self.job.scope)
        self.job.tally.undated += at is None
        self.job.stage.add(DRAFTS, draft, rank=at.timestamp() if at else 0)

    def _time(self, moment: datetime | None) -> datetime | None:
        return checked_time(self.job.scope, moment, name="A date") if moment else None


def _has(fields: object, *names: str) -> bool:
    return isinstance(fields, dict) and any(name in fields for name in names)
