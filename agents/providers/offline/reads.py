"""Fills in a call to a reading tool that was chosen by likeness, or changes the last such call."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any

from agents.kernel.markdown import escape
from agents.providers.offline import english
from agents.providers.offline.examples import ParsedTool, compile_phrase
from agents.providers.offline.names import NAME, find_name_spans, mask_names
from agents.providers.offline.periods import (
    ANY_DAY,
    NO_DATE,
    PERIOD,
    UnclearError,
    read_comparison,
    read_follow_up,
)
from agents.providers.offline.replies import Call, Reply, not_understood
from agents.providers.offline.sentences import Token, Tokens, as_typed
from agents.providers.offline.vocabulary import Vocabulary, stem
from memory.text.dates.periods import Period, rolling_period

_BACK_REFERENCE = re.compile(rf"\b(it$|them|same|instead|(that|this|those)($| as| by| {PERIOD}))")
_FILLER_WORDS = english.word_set("""
    and what how about for in on of by the now just only over during from but same instead then
    thing again please ok no i meant mean make it that try top so far do
    """)
# However like an example the rest is, one of these makes it another question.
_TURNS_THE_MEANING = re.compile(
    rf"{'|'.join(sorted(english.NEGATIONS))}|apart|besides|least|most|worst|best|\w{{3,}}est"
)
_TIME_OF_DAY = re.compile("(morning|afternoon|evening|night)s?")


@dataclass(frozen=True)
class Question:
    """`rest` is the sentence with `NAME` and `PERIOD` in place of its names and periods."""

    rest: list[Token]
    names: list[str]
    periods: list[Period]
    period_error: str | None = None  # Why its period could not be read.

    @property
    def words(self) -> list[str]:
        return [token.word for token in self.rest]


def parse_question(
    tokens: Tokens, today: date | None, vocabulary: Vocabulary, last: Call | None = None
) -> Question:
    periods, period_error, own = list[Period](), None, last and today and _period_of(last, today)
    try:
        reading = own and read_follow_up(tokens, own, follows=False)
        periods, rest = reading or read_comparison(tokens, today or ANY_DAY, vocabulary.is_name)
        if periods and not today:
            period_error = NO_DATE
    except UnclearError as error:
        rest, period_error = error.rest or list(tokens), str(error)
    spans = find_name_spans(rest, vocabulary.is_name)
    names = [as_typed(rest[span.start : span.stop]).removesuffix("'s") for span in spans]
    return Question(mask_names(rest, spans), names, periods, period_error)


def build_call(
    tool: ParsedTool, question: Question, pins: dict[str, Any], earlier: dict[str, Any]
) -> Reply:
    """A call with what the question says, on top of the `earlier` arguments that the tool takes."""
    arguments = {name: value for name, value in earlier.items() if name in tool.parameters}
    counts = _count_arguments(tool, question)
    placed, names = _placed_names(tool, question)
    # A long number, as in "order 1001", was taken for a name.
    wanted = [x.name for x in tool.of_kind("integer") if x.required and x.name not in counts]
    for key, number in zip(wanted, [x for x in names if x.isdecimal()], strict=False):
        counts[key] = int(number)
        names.remove(number)
    arguments |= pins | _choice_arguments(tool, question.words) | counts
    texts, spans = tool.name_parameters, _period_slots(tool)
    turning = [x for x in question.words if _TURNS_THE_MEANING.fullmatch(x) and x not in tool.words]
    turning += [x for x in question.words if spans and _TIME_OF_DAY.fullmatch(x)]
    if unread := turning + ([] if texts else names):
        return not_understood(" ".join(unread))
    if len(names) > len(texts):
        which = " or ".join(f"“{escape(name)}”" for name in names)
        ask = f"Which {escape(texts[0].label)} do you mean: {which}?"
        return Reply(
            ask, pending_read=Call(tool, arguments | _period_arguments(tool, question.periods))
        )
    arguments |= placed | {text.name: name for text, name in zip(texts, names, strict=False)}
    if spans and (question.period_error or question.periods):
        dated = {"days", *(name for span in spans for name in span)}
        arguments = {name: value for name, value in arguments.items() if name not in dated}
        if question.period_error or len(question.periods) > len(spans):
            ask = question.period_error or "I can look at one period at a time. Which one first?"
            return Reply(ask, pending_read=Call(tool, arguments))
        arguments |= _period_arguments(tool, question.periods)
    for parameter in tool.parameters.values():
        if parameter.required and parameter.name not in arguments:
            ask = f"Which {escape(parameter.label)} do you mean?"
            return Reply(ask, pending_read=Call(tool, arguments))
    return Reply(calls=(Call(tool, arguments),))


def _placed_names(tool: ParsedTool, question: Question) -> tuple[dict[str, str], list[str]]:
    """The names that stand in a clause, such as "... at {location}", and the others."""
    text = "".join(f"{word} " for word in question.words if word not in english.ARTICLES)
    places: dict[str, int] = {}
    for clause in (example for example in tool.examples if example.clause):
        if found := compile_phrase(clause.text)[0].search(text):
            held = (key for key, words in found.groupdict().items() if NAME in (words or ""))
            places |= {key: text.count(NAME, 0, found.start(key)) for key in held}
    others = [name for at, name in enumerate(question.names) if at not in places.values()]
    return {key: question.names[at] for key, at in places.items()}, others


def changes_only_values(question: Question, tool: ParsedTool, answering: bool) -> bool:
    """Whether it is like "and last month?" or "by units": values, with nothing to ask of them."""
    choices = {stem(str(c).lower()) for p in tool.of_kind("choice") for c in p.choices}
    placed, names = _placed_names(tool, question)
    words = [t.word for t in question.rest if t.whole is None and t.word not in _FILLER_WORDS]
    if any(x not in (NAME, PERIOD) and stem(x) not in choices for x in words[bool(placed) :]):
        return False
    if names:
        is_led = {"for", "only", "about", "same"} & {*question.words}
        return bool(tool.name_parameters and (answering or is_led))
    if question.periods:
        return bool(_period_slots(tool))
    return bool(words or _count_arguments(tool, question))


def refers_back(question: Question) -> bool:
    """Whether it is like "chart that", and so keeps the last call's arguments."""
    return bool(_BACK_REFERENCE.search(" ".join(question.words)))


def _period_of(call: Call, today: date) -> Period | None:
    if days := call.arguments.get("days"):
        return rolling_period("day", today, days)
    names = next(iter(_period_slots(call.tool)), ())
    ends = [date.fromisoformat(call.arguments[x]) for x in names if call.arguments.get(x)]
    return Period(ends[0], ends[-1]) if ends else None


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
