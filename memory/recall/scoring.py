"""Scores candidates. It is pure, and every signal has the same range in a tenant of any size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memory.index.features import ASSISTANT
from memory.index.keys import FILLER
from memory.models import Layer
from memory.recall.question import Question
from memory.text.passages import TextSpan
from memory.text.words import terms

Values = NDArray[np.float64]
Signals = dict[str, Values]

WINDOW = {-2: 0.5, -1: 0.7, 0: 1.0, 1: 0.5, 2: 0.3}  # What each turn nearby counts for.
PASSAGE_TURNS = 4  # Turns either side.
UNSPLIT_TERMS = 50  # About as many as a passage has.
QUESTION_FLOOR, MEMORY_FLOOR, KEYWORD_FLOOR, LINK_FLOOR = 0.45, 0.30, 0.6, 0.1
QUESTION_SHARE = 0.55  # A repeat of the question matches it better than its answer does.

FITTED = {
    "meaning": 7.49,
    "nearby_meaning": 1.69,
    "thread_meaning": 5.72,
    "nearby_words": 0.76,
    "passage_words": 1.38,
    "first_mention": 1.86,
    "answers": 1.63,
    "person": 2.55,
    "date": 2.92,
    "told_date": 1.47,
    "gives_time": 1.23,
    "gives_name": 1.05,
    "only_asks": -0.91,
    "assistant": -2.59,
    "personal": 1.18,
    "trait": 0.77,
    "trait_for_advice": 1.12,
}
# These are set by hand: the sets that were fitted on have few cases of them, or none.
WEIGHTS = FITTED | {"stands_alone": 2.0, "linked": 6.0, "singular": 1.0, "on_day": 1.5}


class Candidate(NamedTuple):
    """A candidate. Days are ordinals, in the tenant's zone."""

    id: UUID
    span: TextSpan | None  # None until a memory of an earlier version is indexed by passage.
    pool: str
    digest: int
    speaker: str
    thread: tuple[bool, str] | None  # Whether it is shared, and its name.
    position: int
    day: int
    last_day: int | None  # Of a fact that has been superseded.
    length: int
    asking: float
    has_time: bool
    personal: bool
    has_trait: bool
    names: Sequence[str]
    told: Sequence[int]
    cosine: float | None
    counts: Mapping[str, int]  # Of the question's terms and names alone.
    asked: frozenset[str]


@dataclass(frozen=True)
class Gathered:
    """The candidates for a question, with all else that scoring needs.

    Attributes:
        idf: Of each of the question's terms.
        rare: Those of its terms that few memories have.
        activation: From 0 to 1, for the rows that links led to.
    """

    question: Question
    rows: Sequence[Candidate]
    idf: Mapping[str, float]
    rare: frozenset[str]
    activation: Mapping[UUID, float]


@dataclass(frozen=True)
class Scored:
    scores: Values
    relevant: NDArray[np.bool_]  # Whether each row clears the absolute floor.
    signals: Signals


def score(gathered: Gathered, weights: Mapping[str, float] = WEIGHTS) -> Scored:
    if not gathered.rows:
        return Scored(np.zeros(0), np.zeros(0, dtype=bool), {})
    found = _text_signals(gathered) | _context_signals(gathered)
    total = np.sum([weight * found[name] for name, weight in weights.items()], axis=0)
    fillers = np.array([row.pool == FILLER for row in gathered.rows])
    total[fillers & np.array([row.speaker != ASSISTANT for row in gathered.rows])] *= QUESTION_SHARE
    return Scored(total, _relevant(gathered.question, found, fillers), found)


def _text_signals(gathered: Gathered) -> Signals:
    """A memory with no thread is a thread of one. `@ shares` is the share of the question met."""
    question, rows = gathered.question, gathered.rows
    shape = (len(rows), len(question.terms))
    column = {term: place for place, term in enumerate(question.terms)}
    counts, asked = np.zeros(shape), np.zeros(shape)
    for place, row in enumerate(rows):
        for term in row.counts.keys() & column.keys():
            counts[place, column[term]] = row.counts[term]
            asked[place, column[term]] = term in row.asked
    has = np.sign(counts)
    idf = np.array([gathered.idf[term] for term in question.terms])
    subject = idf * [term in question.subject for term in question.terms]
    shares, subject = idf / (idf.sum() or 1), subject / (subject.sum() or 1)
    rare = np.array([term in gathered.rare for term in question.terms], dtype=float)
    singular = rare * [term in question.singular for term in question.terms]

    # With no vector, the share of the subject that a row has stands in for its cosine.
    cosines = np.array([row.cosine for row in rows], dtype=float)
    measured = ~np.isnan(cosines)
    by_words = 0.1 + 0.65 * has @ subject
    cosines = np.where(measured, cosines, by_words)
    # Until it is indexed by passage, a long memory's vector is of its start alone.
    unsplit = np.array([row.span is None and row.length > UNSPLIT_TERMS for row in rows])
    cosines = np.where(unsplit, np.maximum(cosines, by_words), cosines)

    numbers: dict[object, int] = {}
    threads = np.array([numbers.setdefault(row.thread or row.id, len(numbers)) for row in rows])
    places = threads * 2**32 + np.array([row.position for row in rows])
    order = np.argsort(places)

    wanted = places + np.arange(-PASSAGE_TURNS, PASSAGE_TURNS + 1)[:, None]
    there = order[np.searchsorted(places[order], wanted).clip(max=len(rows) - 1)]
    exists = places[there] == wanted

    def beside(values: Values, step: int) -> Values:
        """The value of the turn that many later, or 0 where none was gathered."""
        return np.asarray((values[there[PASSAGE_TURNS + step]].T * exists[PASSAGE_TURNS + step]).T)

    def windowed(values: Values) -> Values:
        return np.asarray(np.sum([w * beside(values, step) for step, w in WINDOW.items()], axis=0))

    best = np.full(len(numbers), -1.0)
    np.maximum.at(best, threads, cosines)
    first = np.full((len(numbers), shape[1]), np.inf)
    np.minimum.at(first, threads, np.where(has, places[:, None], np.inf))
    nearby = windowed(counts)
    return {
        "meaning": cosines,
        "nearby_meaning": windowed(cosines) / windowed(np.ones(len(rows))),
        "thread_meaning": best[threads],
        "nearby_words": (nearby * 2.2 / (nearby + 1.2)) @ shares,
        "passage_words": (has[there] * exists[..., None]).max(axis=0) @ shares,
        "first_mention": (first[threads] == places[:, None]) @ shares,
        "answers": beside(asked, -1) @ shares,
        "singular": np.sign(has @ singular),
        # These have no weight: the floor and the reasons use them.
        "own_words": has @ shares,
        "keywords": (has @ subject) * np.sign(has @ (rare * subject)),
        "measured": measured.astype(float),
    }


def _context_signals(gathered: Gathered) -> Signals:
    """The signals of who, when and how a candidate was said, and of links to it."""
    question, rows = gathered.question, gathered.rows
    present = {(row.thread, row.speaker) for row in rows if row.thread}
    speakers = {row.speaker for row in rows} | set(question.people)
    spelt = {name: set(terms(name)) for name in question.people}
    spans = [(first.toordinal(), last.toordinal()) for first, last in question.spans]

    named_days = {(first, last) for first, last in spans if first == last}

    def person(row: Candidate) -> float:
        for place, (name, words) in enumerate(spelt.items()):
            # Where they take part, their name is mostly a greeting.
            named = words and words <= row.counts.keys() and (row.thread, name) not in present
            if row.speaker == name or named:
                return 0.5 if place else 1.0
        return 0.0

    def is_on_day(row: Candidate) -> bool:
        told = zip(row.told[::2], row.told[1::2], strict=True)
        return not named_days.isdisjoint([(row.day, row.day), *told])

    def is_personal(row: Candidate) -> bool:
        if row.speaker == ASSISTANT:
            return question.asks_answer
        return row.personal or row.pool not in (FILLER, Layer.EPISODIC)  # A fact has no "I".

    days = np.array([row.day for row in rows])
    ends = np.array([row.last_day or row.day for row in rows])
    near = np.zeros(len(rows))
    for first, last in spans:
        # It fades slowly after the span, because people tell of things afterwards.
        distance = np.maximum(first - ends, 0) / 2 + np.maximum(days - last, 0) / 7
        near = np.maximum(near, np.exp(-distance))
    near *= [row.pool != Layer.PROCEDURAL for row in rows]  # A skill is about no day.
    found = {
        "person": [person(row) for row in rows],
        "told_date": [
            bool(spans and row.told) and _mentions_dates(row.told, spans) for row in rows
        ],
        "on_day": [question.writes_day and is_on_day(row) for row in rows],
        "gives_time": [question.asks_when and row.has_time for row in rows],
        "gives_name": [question.asks_name and not speakers.issuperset(row.names) for row in rows],
        "only_asks": [row.asking for row in rows],
        "assistant": [row.speaker == ASSISTANT and not question.asks_answer for row in rows],
        "personal": [is_personal(row) for row in rows],
        "trait": [row.has_trait for row in rows],
        "trait_for_advice": [row.has_trait and question.asks_advice for row in rows],
        "stands_alone": [not row.thread for row in rows],
        "linked": [gathered.activation.get(row.id, 0) for row in rows],
    }
    signals = {name: np.array(values, dtype=float) for name, values in found.items()}
    return signals | {"date": near}


def _mentions_dates(told: Sequence[int], spans: Sequence[tuple[int, int]]) -> bool:
    return any(
        start <= last + 1 and end >= first - 1 and end - start <= max(7, 2 * (last - first))
        for start, end in zip(told[::2], told[1::2], strict=True)
        for first, last in spans
    )


def _relevant(question: Question, found: Signals, fillers: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which rows pass the relevance floor. None does on context alone, unless another is strong."""
    dated = np.maximum(found["date"], found["told_date"])
    # A day alone says little: "What were sales today?" is not about all that was said today.
    in_point = (found["passage_words"] + found["person"] + found["told_date"] > 0) | (
        not question.subject
    )
    context = 0.15 * found["person"] + 0.15 * dated * in_point
    own = found["meaning"] + 0.2 * found["own_words"] + context
    around = found["nearby_meaning"] + 0.2 * found["passage_words"] + context
    exact = (found["singular"] + found["on_day"] > 0) | (found["keywords"] >= KEYWORD_FLOOR)
    if question.recounts:
        exact |= dated == 1 if question.spans else found["person"] > 0
    has_subject = question.subject or question.spans or question.people
    strong = (own >= QUESTION_FLOOR) & bool(has_subject)
    # That something like it was asked before vouches only for that conversation.
    vouched = strong | (strong.any() & (found["thread_meaning"] >= QUESTION_FLOOR))
    related = vouched | strong[~fillers].any()
    close = np.maximum(own, around) >= MEMORY_FLOOR
    return np.asarray(exact | (related & close) | (found["linked"] >= LINK_FLOOR))
