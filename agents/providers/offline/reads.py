"""Turns a question into a call to a reading tool, or into a change to the last such call.

`parse_question` finds its periods and names, `choose_route` picks the tool, and `build_call` fills
in the arguments.
"""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from agents.providers.offline import english, sentences
from agents.providers.offline.examples import ParsedTool
from agents.providers.offline.names import NAME, extract_qualified, find_name_spans, mask_names
from agents.providers.offline.periods import (
    PERIOD,
    UnclearError,
    mask_time_words,
    preceding_period,
    read_comparison,
)
from agents.providers.offline.replies import Call, Reply, escape
from agents.providers.offline.router import Route, Router
from agents.providers.offline.sentences import Token, Tokens, as_typed, as_words
from agents.providers.offline.vocabulary import stem
from memory.text.dates.periods import Period, rolling_period

# The score that a name needs, by how many of its neighbours are beside a slot in some example.
_MIN_NAME_SCORES = (-0.12, -0.28, -0.45)
_AFTER_A_VERB = {"up", "out", "me", "us", "together", *english.ARTICLES}

CLOSE_SIMILARITY = 0.75  # The similarity of a sentence that is worded much as an example is.
_MIN_CONFIDENCE = 0.72  # The least that a route's score and similarity may add up to.

_PERIOD_BEFORE = re.compile(r"(?:the )?(day|week|month|quarter|year|period) before(?: that)?$")
_BACK_REFERENCE = re.compile(
    rf"\b(it(?! (going|looking))|them|same|instead|how many (did|have|do|are|were)"
    rf"|(that|this|those)(?=$| (as|by|for|in|on|{PERIOD})))\b"
)
_FILLER_WORDS = english.word_set("""
    and what how about for in on of by the now just only over during from but same instead then
    thing again please ok no i meant mean make it that try top so far do
    """)


@dataclass(frozen=True)
class Question:
    """`rest` is the sentence with `NAME` and `PERIOD` in place of its names and periods."""

    rest: list[Token]
    names: list[str]
    periods: list[Period]
    period_error: str | None = None  # Why its period could not be read.
    unknown: tuple[str, ...] = ()  # Words that no example has, and that sound like no name.
    guessed: bool = False  # Such words were taken for a name all the same.
    qualified: dict[str, str] = field(default_factory=dict)  # Names that a clause has placed.

    @property
    def words(self) -> list[str]:
        return [token.word for token in self.rest]


def parse_question(tokens: Tokens, today: date | None, router: Router, *, eager: bool) -> Question:
    """If `eager`, every unknown word is part of a name, however unlike one it is."""
    is_name = router.vocabulary.is_name
    periods: list[Period] = []
    period_error = None
    try:
        periods, rest = read_comparison(tokens, today or date.max, is_name)
        if periods and not today:
            raise UnclearError("I was not told today's date, so I cannot work out a period.")
    except UnclearError as error:
        rest, period_error = mask_time_words(tokens), str(error)
    suffixes = english.NAME_SUFFIXES if eager else frozenset()
    found = find_name_spans(rest, lambda token: is_name(token) or token.word in suffixes)
    spans = [_trim_verb(rest, span, router) for span in found]
    texts = {span: as_typed(rest[span.start : span.stop]).removesuffix("'s") for span in spans}
    unknown = tuple(texts[span] for span in spans if not _is_likely_name(rest, span, router))
    # A name in a clause is accepted, however unlike the samples it is.
    *_, placed = extract_qualified(mask_names(rest, spans), list(texts.values()), router.qualifiers)
    unknown = tuple(text for text in unknown if text not in placed.values())
    spans = [span for span in spans if eager or texts[span] not in unknown]
    named = [texts[span] for span in spans]
    left, names, placed = extract_qualified(mask_names(rest, spans), named, router.qualifiers)
    return Question(left, names, periods, period_error, unknown, eager and bool(unknown), placed)


def _is_plain(token: Token) -> bool:
    return token.word.isalpha() and not (token.capital or token.quoted)


def _trim_verb(tokens: Tokens, span: range, router: Router) -> range:
    """Without a verb at its end, as in "is iced coffee catching on"."""
    last = tokens[span[-1]]
    verb = _is_plain(last) and last.word.endswith(("ing", "ed", "ly"))
    if len(span) > 1 and verb and router.name_classifier.score(last.word) < _MIN_NAME_SCORES[0]:
        return span[:-1]
    return span


def _is_likely_name(tokens: Tokens, span: range, router: Router) -> bool:
    name = tokens[span.start : span.stop]
    if not all(map(_is_plain, name)):
        return True
    before = [t.word for t in tokens[: span.start] if t.word not in english.ARTICLES][-1:]
    after = [token.word for token in tokens[span.stop : span.stop + 1]]
    if not before and len(name) == 1 and after and after[0] in _AFTER_A_VERB:
        return False
    neighbours = router.count_slot_neighbours("".join(before), "".join(after))
    return router.name_classifier.score(as_typed(name).lower()) > _MIN_NAME_SCORES[neighbours]


def choose_route(
    tokens: Tokens, today: date | None, router: Router
) -> tuple[Route | None, Question]:
    """The route to a tool, if one is likely enough, and the question as it was read."""
    core, _ = sentences.strip_courtesies(tokens)
    question = parse_question(core, today, router, eager=False)
    route = _best_route(question, router)
    if not question.names and (route.tool is None or _needs_a_name(route.tool)):
        eager = parse_question(core, today, router, eager=True)
        other = _best_route(eager, router)
        if other.tool is None or other.similarity >= CLOSE_SIMILARITY:
            route, question = other, eager
    is_likely = route.tool and route.score + route.similarity >= _MIN_CONFIDENCE
    return route if is_likely else None, question


def _best_route(question: Question, router: Router) -> Route:
    def fit(route: Route) -> float:
        mismatches = _count_mismatches(route.tool, question) if route.tool else 0
        return route.score + 0.6 * route.similarity - 0.15 * mismatches

    routes = router.routes(question.rest, question.names)
    best = max(routes, key=fit)
    nearest = max(routes, key=lambda route: route.similarity)
    return nearest if best.score < 0.7 and nearest.similarity > best.similarity + 0.2 else best


def build_call(
    tool: ParsedTool, question: Question, pins: dict[str, Any], earlier: dict[str, Any]
) -> Reply:
    """A call with what the question says, on top of the `earlier` arguments that the tool takes."""
    arguments = {name: value for name, value in earlier.items() if name in tool.parameters}
    arguments |= pins | _choice_arguments(tool, question.words) | _count_arguments(tool, question)
    notes = []
    texts = tool.name_parameters
    arguments |= {n: name for n, name in question.qualified.items() if n in tool.parameters}
    unplaced = [name for n, name in question.qualified.items() if n not in tool.parameters]
    if texts and len(question.names) > len(texts):
        which = " or ".join(f"“{escape(name)}”" for name in question.names)
        ask = f"Which {escape(texts[0].label)} do you mean: {which}?"
        arguments |= _period_arguments(tool, question.periods)
        return Reply(ask, pending_read=Call(tool, arguments))
    arguments |= {text.name: name for text, name in zip(texts, question.names, strict=False)}
    if unplaced := unplaced + ([] if texts else question.names):
        notes.append(f"I cannot narrow this to “{escape(unplaced[0])}”, so it covers all.")
    if texts and question.unknown and not question.names:
        notes.append(
            f"I left out “{escape(question.unknown[0])}”. "
            "If it is a name, put it in quotation marks."
        )
    if spans := _period_slots(tool):
        period_error = question.period_error
        if len(question.periods) > len(spans):
            period_error = "I can look at one period at a time. Which one first?"
        if period_error or question.periods:
            dated = {"days", *(name for span in spans for name in span)}
            arguments = {name: value for name, value in arguments.items() if name not in dated}
        if period_error:
            return Reply(period_error, pending_read=Call(tool, arguments))
        arguments |= _period_arguments(tool, question.periods)
    for parameter in tool.parameters.values():
        if parameter.required and parameter.name not in arguments:
            ask = f"Which {escape(parameter.label)} do you mean?"
            return Reply(ask, pending_read=Call(tool, arguments))
    return Reply(" ".join(notes), calls=(Call(tool, arguments),))


def _needs_a_name(tool: ParsedTool) -> bool:
    return any(each.required for each in tool.of_kind("text"))


def _count_mismatches(tool: ParsedTool, question: Question) -> int:
    """In how many ways the tool lacks a place for what the question gives, or needs more."""
    unplaced = bool(question.names) and not tool.name_parameters
    undated = PERIOD in question.words and len(_period_slots(tool)) < max(len(question.periods), 1)
    return unplaced + undated + (_needs_a_name(tool) and not question.names)


def changes_only_values(question: Question, tool: ParsedTool, answering: bool) -> bool:
    """Whether it is like "and last month?" or "by units": values, with nothing to ask of them."""
    choices = {stem(str(c).lower()) for p in tool.of_kind("choice") for c in p.choices}
    words = [t.word for t in question.rest if t.whole is None and t.word not in _FILLER_WORDS]
    if any(word not in (NAME, PERIOD) and stem(word) not in choices for word in words):
        return False
    if question.names:
        led = (
            question.words[0] in ("and", "for", "just", "only", "now") or "about" in question.words
        )
        return bool(tool.name_parameters) and (answering or led or "same" in question.words)
    if question.periods:
        return bool(_period_slots(tool))
    return bool(words or _count_arguments(tool, question) or question.qualified)


def refers_back(question: Question) -> bool:
    """Whether it is like "chart that", and so keeps the last call's arguments."""
    return bool(_BACK_REFERENCE.search(" ".join(question.words)))


def read_earlier_period(tokens: Tokens, last: Call, today: date | None) -> Question | None:
    """Read "and the week before?" against the last call's period."""
    found, spans = _PERIOD_BEFORE.search(as_words(tokens)), _period_slots(last.tool)
    if not (found and spans and today) or {*found.string[: found.start()].split()} - _FILLER_WORDS:
        return None
    if days := last.arguments.get("days"):
        period = rolling_period("day", today, days)
    elif all(last.arguments.get(name) for name in spans[0]):
        ends = [date.fromisoformat(last.arguments[name]) for name in spans[0]]
        period = Period(ends[0], ends[-1])
    else:
        return None
    return Question([], [], [preceding_period(period, found[1])], None)


def _period_slots(tool: ParsedTool) -> list[tuple[str, ...]]:
    """The parameters of each period that the tool takes: its dates in pairs, or else `days`."""
    dates = [each.name for each in tool.of_kind("date")]
    spans = [tuple(dates[at : at + 2]) for at in range(0, len(dates), 2)]
    return spans or ([("days",)] if "days" in tool.parameters else [])


def _period_arguments(tool: ParsedTool, periods: list[Period]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for names, period in zip(_period_slots(tool), periods, strict=False):
        if period.rolling and "days" in tool.parameters and len(periods) == 1:
            arguments["days"] = period.days
        elif names != ("days",) and (len(names) == 2 or period.days == 1):
            days = (period.start.isoformat(), period.end.isoformat())
            arguments |= dict(zip(names, days, strict=False))
        else:
            form = "a number of days up to today" if names == ("days",) else "one day"
            raise UnclearError(f"I can only look at {form} for that. Which do you want?")
    return arguments


def _choice_arguments(tool: ParsedTool, words: list[str]) -> dict[str, Any]:
    """The options that are named, and not ruled out as in "by units, not revenue"."""
    ruling_out = english.NEGATIONS | {"than", "instead"}
    said = [stem(w) for at, w in enumerate(words) if not ruling_out & {*words[max(at - 2, 0) : at]}]
    return {
        parameter.name: choice
        for parameter in tool.of_kind("choice")
        for choice in parameter.choices
        if stem(str(choice).lower()) in said
    }


def _count_arguments(tool: ParsedTool, question: Question) -> dict[str, Any]:
    counts = [each for each in tool.of_kind("integer") if each.name != "days"]
    numbers = [
        token.whole
        for before, token in zip(["", *question.words], question.rest, strict=False)
        if token.whole and not (token.whole == 1 and before in ("which", "that", "this"))
    ]
    return {each.name: number for each, number in zip(counts, numbers, strict=False)}
