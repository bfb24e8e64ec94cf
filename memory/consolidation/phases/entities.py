"""Entity linking: one entity for each name. Facts link to it, and episodes become its sources."""

import calendar
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from uuid import UUID

import regex
from django.db.models.functions import Lower

from memory.consolidation.model_calls import ask_each, batch_size
from memory.consolidation.phase import Batches, Context
from memory.consolidation.phases.duplicates import transfer_steps
from memory.consolidation.proposals import AddSource, Connect, Create, Proposal, Together, Update
from memory.extraction.findings import MAX_NAMES, mentions
from memory.models import Hidden, Kind, Memory, Origin, Source
from memory.store.entities import Entity
from memory.store.episodes import ASSISTANT
from memory.store.facts import fingerprint
from memory.store.links import MENTIONS
from memory.text.words import STOP_WORDS
from tenants.scope import scoped

_WORD = r"\p{Lu}[\p{L}\p{M}\p{N}]*(?:[-&'’]\p{Lu}[\p{L}\p{M}]*)*"
_RUN = regex.compile(rf"(?<![\w\[/@-]){_WORD}(?: {_WORD}){{0,4}}(?!\w|['’]t\b)")
_SHORT = regex.compile(r"\b\p{Ll}{3,6}\b")
_COMMON = """hi hey hello dear thanks thank please yes ok okay oh wow well good great sorry ask tell
    call ring email add show order buy pay check remember remind forget pm asap fyi lol omg today
    tomorrow yesterday last next every"""
_NO_NAMES = STOP_WORDS | {
    *_COMMON.split(),
    *(month.lower() for month in calendar.month_name),
    *(day.lower() + end for day in calendar.day_name for end in ("", "s")),
}
MAX_SCAN_LENGTH = 2000  # Characters.

TASK = (
    "Answer once for each person, organisation, place or brand that an item names, with the name "
    "exactly as it is written there."
)
REASON = "It is named there."
Key = Callable[[UUID | None, str], UUID]


def _names_in(text: str) -> Iterator[tuple[str, bool]]:
    """Possible names, each with whether it is certain. Any first word has a capital."""
    text = text[:MAX_SCAN_LENGTH]
    shouted = text.isupper()
    for run in _RUN.finditer(text):
        before = text[: run.start()].rstrip(" \"“'‘(*")
        opens = not before or not (before[-1].isalnum() or before[-1] in ",;&")
        words = run[0].split()
        if opens and len(words) == 2 and words[1].isupper() and not words[0].isupper():
            words, opens = words[1:], False
        while words and words[0].lower() in _NO_NAMES:
            words, opens = words[1:], False
        while words and words[-1].lower() in _NO_NAMES:
            words.pop()
        if 1 < len(name := " ".join(words)) <= 100:
            yield name, not shouted and (not opens or len(words) > 1 or name.isupper())


def _short_words(text: str) -> list[str]:
    """Those that could be an abbreviation typed in lower case."""
    return [word for word in _SHORT.findall(text[:MAX_SCAN_LENGTH]) if word not in _NO_NAMES]


def entity_linking(context: Context, *, most_sources: int = 20) -> Batches:
    """Episodes get no links: recall would spread over them, and push better episodes out."""
    said = context.active.filter(kind__in=[Kind.FACT, Kind.EPISODE]).exclude(speaker=ASSISTANT)
    for batch in context.unseen(said, size=batch_size(context)):
        yield _link(context, sorted(batch, key=lambda m: bool(m.person_id)), most_sources)
    entities = context.active.filter(kind=Kind.ENTITY)
    for shared in context.unseen(entities.filter(person=None), size=5000, part="shared"):
        by_name = {entity.content.lower(): entity for entity in shared}
        ours = entities.filter(origin=Origin.DERIVED).exclude(person=None)
        with scoped(context.scope):
            twins: list[Memory] = list(ours.alias(name=Lower("content")).filter(name__in=by_name))
        twins.sort(key=lambda twin: twin.sequence)
        merged_into = {
            twin: survivor for twin in twins if (survivor := by_name.get(twin.content.lower()))
        }
        archived = {"hidden": Hidden.ARCHIVED}
        yield [
            Together([Update(twin, archived, reason="The name is now shared."), *steps])
            for twin, steps in transfer_steps(context, merged_into).items()
        ]


def _link(context: Context, batch: Sequence[Memory], max_sources: int) -> list[Proposal]:
    """The shared memories come first, as a private one uses a shared entity where there is one."""

    @cache
    def key(owner: UUID | None, name: str) -> UUID:
        row = Memory(tenant_id=context.scope.tenant_id, person_id=owner)
        return fingerprint(row, name, of="entity")

    names = _names(context, batch)
    wanted = {key(o, name) for m in batch for name in names[m] for o in (None, m.person_id)}
    with scoped(context.scope):
        rows = list(context.memories.filter(fingerprint__in=wanted))
        cited = Counter(Source.objects.filter(memory__in=rows).values_list("memory", flat=True))
    known: dict[UUID | None, Memory | Create] = {row.fingerprint: row for row in rows}
    room = Counter({row.fingerprint: cited[row.pk] for row in rows})
    made = _new_entities(names, known, key)
    proposals: list[Proposal] = [*made]
    revived = set()
    for memory in batch:
        for name, sure in names[memory].items():
            at = next((k for o in (None, memory.person_id) if (k := key(o, name)) in known), None)
            if at is None:
                continue
            entity = known[at]
            spelt = entity.content if isinstance(entity, Memory) else entity.draft.content
            if not sure and name.islower() and not spelt.isupper():
                continue
            if isinstance(entity, Memory) and entity.hidden and at not in revived:
                revived.add(at)
                fields = {"hidden": "", "importance": 5, "decayed_to": context.now}
                proposals.append(Update(entity, fields, reason="It is named again."))
            if memory.kind == Kind.FACT:
                proposals.append(Connect(memory, entity, MENTIONS, reason=REASON))
            # An extracted fact's episode is a source already.
            is_cited = memory.origin == Origin.EXTRACTED and room[at]
            if room[at] < max_sources and not is_cited:
                room[at] += 1
                proposals.append(AddSource(entity, memory, reason=REASON))
    return proposals


def _names(context: Context, batch: Sequence[Memory]) -> dict[Memory, dict[str, bool]]:
    """Each memory's possible names, and whether each is sure. Extraction has read its own facts."""
    unread = [m for m in batch if m.kind == Kind.FACT and m.origin != Origin.EXTRACTED]
    answers = ask_each(context, TASK, [m for m in unread if _may_hide_a_name(m.content)])
    found = {}
    for memory in batch:
        names = dict.fromkeys(_short_words(memory.content), False)
        read = list(_names_in(memory.content))[:MAX_NAMES]
        told = [n for n in answers.get(memory.pk, ()) if mentions(memory.content, n)]
        for name, sure in [*read, *((name, True) for name in told if len(name) <= 100)]:
            names[name] = sure or names.get(name, False)
        found[memory] = names
    return found


def _may_hide_a_name(text: str) -> bool:
    """Where capitals are used as usual and leave no doubt, a model would find nothing more."""
    is_cased = text[:1].isupper() and not text.isupper()
    return not (is_cased and all(is_sure for _, is_sure in _names_in(text)))


def _new_entities(
    names: dict[Memory, dict[str, bool]], known: dict[UUID | None, Memory | Create], key: Key
) -> list[Create]:
    made = []
    for memory, possible in names.items():
        owner = memory.person_id
        for name in (name for name, sure in possible.items() if sure):
            if key(None, name) not in known and key(owner, name) not in known:
                made.append(Create(Entity(name, person_id=owner), reason="A name came up."))
                known[key(owner, name)] = made[-1]
    return made
