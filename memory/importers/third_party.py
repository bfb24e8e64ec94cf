"""Turns Mem0's memories into facts, and chat messages into episodes. It writes nothing."""

import unicodedata
from collections import Counter, defaultdict
from datetime import UTC, datetime
from uuid import UUID

from django.utils import timezone

from memory.importers.drafts import DRAFTS, ImportedEpisode, ImportedFact
from memory.importers.job import ImportJob, locate_errors
from memory.importers.records import RECORDS, WRAPPERS, Record
from memory.importers.third_party_schemas import (
    SPEAKER_NAMES,
    Conversation,
    Mem0Memory,
    Message,
    detect_schema,
)
from memory.store.episodes import ASSISTANT, USER
from memory.store.writes import MAX_CONTENT, clean_time
from memory.text.hygiene import scrub_text
from tenants.errors import Invalid

ROLES = {"user": USER, "human": USER} | dict.fromkeys(
    ("assistant", "ai", "gpt", "model"), ASSISTANT
)
SKIPPED_ROLES = {"system", "developer", "tool", "function"}
DEFAULT_THREAD = "imported"


def stage_drafts(job: ImportJob) -> None:
    reader = _Reader(job)
    for record in job.each("Checking", RECORDS):
        with locate_errors(record.place):
            reader.read(record)
    reader.require_complete()
    if count := job.stage.counts["relations"]:
        job.tally.skipped["a relation of Mem0's graph"] = count


class _Reader:
    def __init__(self, job: ImportJob) -> None:
        self.job, self.now = job, timezone.now()
        self.names: dict[str, str] = {}  # OpenMemory's memories name their user by its own key.
        self.wrapped: dict[int, str] = {}  # The user that a wrapper names for its lists.
        self.counts: dict[int, int] = {}  # How many memories a page says that there are in all.
        self.page: int | None = None
        self.ids: dict[int, set[str]] = defaultdict(set)  # Of each page's memories.
        self.owners: dict[int, set[str | None]] = defaultdict(set)
        for wrapper in job.stage.each(WRAPPERS):
            if type(total := wrapper.fields.get("count")) is int:
                self.counts[wrapper.within] = total
            if isinstance(user := wrapper.fields.get("user"), dict) and user.get("user_id"):
                self.names[str(user.get("id"))] = str(user["user_id"])
            if name := wrapper.fields.get("user_id") or wrapper.fields.get("userId"):
                self.wrapped[wrapper.within] = str(name)
        self.repeats: Counter[UUID] = Counter()
        self.times: dict[tuple[UUID, str], datetime] = {}  # The latest of each thread, as written.
        self.users: dict[str, set[str]] = defaultdict(set)  # Of each thread, so far.
        self.turns: dict[tuple[UUID, str], UUID] = {}
        self.told: dict[object, tuple[datetime | None, list[int]]] = {}  # By conversation.

    def read(self, record: Record) -> None:
        fields = record.fields
        shape = detect_schema(fields) or (Message if fields.keys() & SPEAKER_NAMES else None)
        if shape is None:
            raise Invalid(
                "It has no `memory`, `messages` or `role`, so it is neither Mem0's nor a chat's. "
                f"It has: {', '.join(map(ascii, fields))[:200] or 'nothing'}."
            )
        found = shape.model_validate(fields)
        found.user_id = found.user_id or self.wrapped.get(record.within)
        if isinstance(found, Mem0Memory):
            # A page with no count goes on from the one before it.
            self.page = record.within if record.within in self.counts else self.page
            if self.page is not None:
                self.ids[self.page].add(found.id or record.place)
                self.owners[self.page].add(found.user_id)
            self._stage_memory(found)
        elif isinstance(found, Conversation):
            self._stage_conversation(found)
        else:
            self._stage_message(found)

    def require_complete(self) -> None:
        """Pages belong together if they give the same count, and are not about different people."""
        found: dict[tuple[int, str | None], set[str]] = defaultdict(set)
        mixed = {self.counts[page] for page, owners in self.owners.items() if len(owners) > 1}
        for page, ids in self.ids.items():
            total = self.counts[page]
            found[total, None if total in mixed else min(self.owners[page], key=str)] |= ids
        for (total, _), ids in found.items():
            if len(ids) < total:
                raise Invalid(
                    f"The file's `count` is {total:,}, and it holds only {len(ids):,} of those "
                    "memories. Export every page, by following `next`."
                )

    def _stage_memory(self, memory: Mem0Memory) -> None:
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
            tags = memory.model_dump(include={"agent_id", "run_id"}, exclude_none=True)
            updated = self._time(memory.updated_at)
            about["updated_at"] = updated and updated.isoformat()
            words = scrub_text(memory.memory.strip())
            fact = ImportedFact(
                words,
                id=job.new_id(owner, "mem0", memory.id or words),
                person_id=owner.pk,
                metadata=memory.metadata | tags | {"mem0": {k: v for k, v in about.items() if v}},
                valid_from=made,
                updated_at=updated,
                valid_to=expiry,
            )
            self._stage(fact, made)

    def _stage_conversation(self, chat: Conversation) -> None:
        named, at = chat.thread or chat.id, chat.created_at
        said = [] if named else [[each.role, scrub_text(each.text)] for each in chat.messages]
        unnamed = str(self.job.new_id(None, said, at))
        for message in chat.messages:
            message.thread = named or message.thread or unnamed
            # An answer's own user_id may be the assistant's.
            if chat.user_id and (not message.user_id or _speaker(message) == ASSISTANT):
                message.user_id = chat.user_id
        resent = self._count_resent(chat) if chat.messages else 0
        if resent:
            self.job.tally.skipped["repeated in the file"] += resent
        for place, message in enumerate(chat.messages):
            at = message.created_at = message.created_at or at
            if place >= resent:
                self._stage_message(message)

    def _count_resent(self, chat: Conversation) -> int:
        """How many of its messages an earlier record had. A log may repeat all at each turn."""
        said = [hash((x.user_id, x.role, x.text, x.created_at)) for x in chat.messages]
        user = next((x.user_id for x in chat.messages if x.user_id), None)
        key = user, chat.messages[0].thread
        at, before = self.told.get(key, (None, []))
        if at == chat.created_at and before[: len(said)] == said:
            return len(said)
        self.told[key] = chat.created_at, said
        return len(before) if len(before) < len(said) and said[: len(before)] == before else 0

    def _stage_message(self, message: Message) -> None:
        job, speaker = self.job, _speaker(message)
        if speaker is None:
            job.tally.skipped["a system's or a tool's message"] += 1
        elif not message.text.strip():
            job.tally.skipped["no text"] += 1
        elif owner := job.owner(self._user_of(message)):
            thread = message.thread or DEFAULT_THREAD
            key = (owner.pk, thread)
            # The id does without the tenant's zone, which may change between two imports.
            if written := message.created_at or self.times.get(key):
                written = self.times[key] = written.astimezone(UTC) if written.tzinfo else written
            at = self._time(written)
            # Scrubbed whole, so that no secret is cut in two.
            text = scrub_text(message.text.strip())
            pieces = (text[n : n + MAX_CONTENT] for n in range(0, len(text), MAX_CONTENT))
            for piece in filter(str.strip, pieces):
                alike = job.new_id(owner, thread, speaker, written, piece)
                self.repeats[alike] += 1  # A person may well say "yes" twice.
                pk = job.new_id(owner, alike, self.repeats[alike])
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
        is_answer = _speaker(message) == ASSISTANT
        return message.user_id or (min(users) if is_answer and len(users) == 1 else None)

    def _stage(self, draft: ImportedFact | ImportedEpisode, at: datetime | None) -> None:
        draft.build(self.job.scope)
        self.job.tally.undated += at is None
        self.job.stage.add(DRAFTS, draft, rank=at.timestamp() if at else 0)

    def _time(self, moment: datetime | None) -> datetime | None:
        return clean_time(self.job.scope, moment, name="A date") if moment else None


def _speaker(message: Message) -> str | None:
    """None for a system or a tool."""
    role = message.role.strip()
    plain = unicodedata.normalize("NFKC", role).casefold().strip(".:")
    return None if plain in SKIPPED_ROLES else ROLES.get(plain, role)
