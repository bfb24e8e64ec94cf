"""Extracts a memory's scoring features and keyword postings, once, when it is written."""

import re
from collections import Counter
from datetime import tzinfo

from memory.index import keys
from memory.models import PASSAGE, Kind, Memory, Wording
from memory.text.dates.mentions import told_dates
from memory.text.dates.words import WEEKDAYS
from memory.text.words import terms, units

ROLES = USER, ASSISTANT = "user", "assistant"  # A chat's speakers, which are nobody's name.
MAX_COUNT = 30_000  # Counts are stored in two bytes.

TIME_WORDS = re.compile(
    r"\b(yesterday|today|tonight|tomorrow|ago|recently|since|days|weeks|months|years|(19|20)\d\d"
    r"|(last|next|this|past) (night|morning|weekend|week|month|year|spring|summer|autumn|fall"
    rf"|winter)|{'|'.join(WEEKDAYS)})\b",
    re.I,
)
CAPITALISED = re.compile(r"(?<=[a-z,] )\"?([A-Z][a-z]{1,30})")
SENTENCE = re.compile(r"[^.!?。！？؟]+[.!?。！？؟]?")
# People often type a question with no mark at its end.
UNMARKED_QUESTION = re.compile(
    r"\s*(who|what|which|how|(show|tell|remind) me"
    r"|(when|where|why) (do|does|did|is|are|was|were|will|can|should|has|have)"
    r"|(do|does|did|is|are|can|could) (i|we|you|the|our|my|there))\b[^.!,]*",
    re.I,
)

PostingRow = tuple[int, int, bool]  # The term's key, its count, and whether a question has it.


def extract_features(memory: Memory, zone: tzinfo) -> tuple[Wording, list[PostingRow]]:
    text, owner = memory.content, (memory.tenant_id, memory.person_id)
    questions = " ".join(filter(_is_question, SENTENCE.findall(text)))
    asking = min(1.0, len(questions) / max(len(text), 1))
    pool = _pool(memory, asking)
    counts, asked = Counter(terms(text)), set(terms(questions))
    told = told_dates(text, memory.occurred_at.astimezone(zone).date())[:20]
    wording = Wording(
        tenant_id=memory.tenant_id,
        memory_id=memory.pk,
        pool=pool,
        digest=keys.digest(f"{memory.speaker}/{keys.term_key(owner, pool, ' '.join(units(text)))}"),
        length=min(counts.total(), MAX_COUNT),
        asking=asking,
        has_time=bool(TIME_WORDS.search(text)),
        names=list(dict.fromkeys(CAPITALISED.findall(text)))[:8],
        told=[day.toordinal() for span in told for day in span],
    )
    if pool == keys.ENTITY:
        return wording, [(keys.term_key(owner, pool, keys.name_term(units(text))), 1, False)]
    counts.update({term for span in told for term in keys.month_terms(span)})
    postings = [
        (keys.term_key(owner, pool, term), min(count, MAX_COUNT), term in asked)
        for term, count in counts.items()
    ]
    if pool not in (keys.FILLER, keys.OVERVIEW, PASSAGE):
        postings.append((keys.term_key(owner, keys.ALL, ""), 1, False))
    if memory.speaker and memory.speaker.lower() not in ROLES:
        name = keys.name_term(units(memory.speaker))
        postings.append((keys.term_key(owner, keys.SPEAKER, name), 1, False))
    return wording, postings


def _is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "؟")) or bool(UNMARKED_QUESTION.fullmatch(sentence))


def _pool(memory: Memory, asking: float) -> str:
    if memory.kind == Kind.ENTITY:
        return keys.ENTITY
    if memory.kind == Kind.SUMMARY and memory.label.startswith(keys.META):
        return keys.OVERVIEW
    if memory.kind == Kind.EPISODE and (asking > 0.95 or memory.speaker == ASSISTANT):
        return keys.FILLER
    return memory.layer
