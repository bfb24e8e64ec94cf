"""Cuts a memory into passages, and extracts their scoring features and keyword postings."""

import re
from collections import Counter
from datetime import tzinfo
from typing import NamedTuple

from memory.index import keys
from memory.models import PASSAGE, Kind, Memory, Trait, Wording
from memory.text.dates.mentions import mentioned_dates
from memory.text.dates.words import WEEKDAYS
from memory.text.languages import foreign_terms, language_of
from memory.text.passages import TextSpan, split_text
from memory.text.statements import (
    MAX_ASKED_SHARE,
    Rank,
    asked_share,
    asked_spans,
    is_personal,
    is_vital,
    traits,
)
from memory.text.words import terms, units

ROLES = USER, ASSISTANT = "user", "assistant"  # A chat's speakers, which are nobody's name.
PASSAGE_LENGTH = 520  # In characters. A vector of much more is too vague to find one sentence.
SPLIT_KINDS = (Kind.EPISODE, Kind.FACT, Kind.NOTE)  # Half of a skill or a summary would mislead.
MAX_TRAITS = 10  # Of one message.
MAX_COUNT = 30_000  # Counts are stored in two bytes.

TIME_WORDS = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|recently|since|days|weeks|months|years|(19|20)\d\d"
    r"|(last|next|this|past) (night|morning|weekend|week|month|year|spring|summer|autumn|fall"
    rf"|winter)|{'|'.join(WEEKDAYS)})\b",
    re.I,
)
CAPITALISED = re.compile(r"(?<=[a-z,] )\"?([A-Z][a-z]{1,30})")

PostingRow = tuple[int, int, bool]  # The term's key, its count, and whether a question has it.


class Features(NamedTuple):
    passages: list[tuple[Wording, list[PostingRow]]]
    traits: list[Trait]


def passage_spans(memory: Memory) -> list[TextSpan]:
    spans = list(split_text(memory.content, PASSAGE_LENGTH)) if memory.kind in SPLIT_KINDS else []
    return spans or [(0, len(memory.content))]


def extract_features(memory: Memory, zone: tzinfo) -> Features:
    text = memory.content
    pool, language = _pool(memory), language_of(text)
    found = _traits(memory)
    passages = []
    for number, (start, end) in enumerate(passage_spans(memory)):
        wording, postings = _read_passage(memory, text[start:end], pool, language, zone)
        wording.passage, wording.start, wording.end = number, start, end
        wording.has_trait = any(start <= first < end for (first, _), _ in found)
        passages.append((wording, postings))
    # A named speaker may be anyone that the person talked to.
    is_own = memory.person_id and memory.speaker.lower() in ("", USER)
    owner = keys.owner_key((memory.tenant_id, memory.person_id))
    rows = [
        Trait(tenant_id=memory.tenant_id, memory=memory, owner=owner, rank=rank, start=a, end=b)
        for (a, b), rank in sorted(found, key=lambda each: -each[1])[:MAX_TRAITS]
        if is_own
    ]
    return Features(passages, rows)


def _traits(memory: Memory) -> list[tuple[TextSpan, Rank]]:
    text = memory.content
    if memory.kind not in (Kind.EPISODE, Kind.FACT) or memory.speaker == ASSISTANT:
        return []
    if memory.kind == Kind.FACT and len(text) <= PASSAGE_LENGTH:  # It is taken whole.
        ranks = [Rank.VITAL] if is_vital(text) else [rank for _, rank in traits(text)]
        return [((0, len(text)), max(ranks))] if ranks else []
    return list(traits(text))


def _read_passage(
    memory: Memory, text: str, pool: str, language: str | None, zone: tzinfo
) -> tuple[Wording, list[PostingRow]]:
    owner = (memory.tenant_id, memory.person_id)
    questions = " ".join(text[start:end] for start, end in asked_spans(text))
    counts, asked = Counter(terms(text)), set(terms(questions))
    told = mentioned_dates(text, memory.occurred_at.astimezone(zone).date())[:20]
    wording = Wording(
        tenant_id=memory.tenant_id,
        memory_id=memory.pk,
        pool=pool,
        digest=keys.digest(f"{memory.speaker}/{keys.term_key(owner, pool, ' '.join(units(text)))}"),
        length=min(counts.total(), MAX_COUNT),
        asking=min(1.0, len(questions) / max(len(text), 1)),
        has_time=bool(TIME_WORDS.search(text)),
        personal=is_personal(text),
        names=list(dict.fromkeys(CAPITALISED.findall(text)))[:8],
        told=[day.toordinal() for span in told for day in span],
    )
    if pool == keys.ENTITY:
        return wording, [(keys.term_key(owner, pool, keys.name_term(units(text))), 1, False)]
    counts.update(foreign_terms(text, language))
    counts.update({term for span in told for term in keys.month_terms(span)})
    postings = [
        (keys.term_key(owner, pool, term), min(count, MAX_COUNT), term in asked)
        for term, count in counts.items()
    ]
    if pool not in (keys.FILLER, keys.OVERVIEW, PASSAGE):
        postings.append((keys.term_key(owner, keys.ALL, ""), 1, False))
    if memory.speaker and memory.speaker.lower() not in ROLES:
        name = units(memory.speaker)
        forms = {keys.name_term(name), keys.name_term(name[:1])}  # People go by their first name.
        postings += [(keys.term_key(owner, keys.SPEAKER, form), 1, False) for form in forms]
    return wording, postings


def _pool(memory: Memory) -> str:
    if memory.kind == Kind.ENTITY:
        return keys.ENTITY
    if memory.kind == Kind.SUMMARY and memory.label.startswith(keys.META):
        return keys.OVERVIEW
    if memory.kind == Kind.EPISODE and (
        memory.speaker == ASSISTANT or asked_share(memory.content) > MAX_ASKED_SHARE
    ):
        return keys.FILLER
    return memory.layer
