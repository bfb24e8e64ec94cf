"""Fills a reading tool's arguments from a question, or changes those of the last one."""

import re
from datetime import date
from typing import Any

from agents.providers.offline import english
from agents.providers.offline.examples import Ability
from agents.providers.offline.names import NAME
from agents.providers.offline.periods import PERIOD, UnclearError, preceding
from agents.providers.offline.questions import Question
from agents.providers.offline.replies import Call, Reply, escape
from agents.providers.offline.sentences import Tokens, spoken
from agents.providers.offline.vocabulary import stem
from memory.text.dates.periods import Period, rolling_period

_BEFORE = re.compile(r"(?:the )?(day|week|month|quarter|year|period) before(?: that)?$")
_POINTING = re.compile(
    rf"\b(it(?! (going|looking))|them|same|instead|how many (did|have|do|are|were)"
    rf"|(that|this|those)(?=$| (as|by|for|in|on|{PERIOD})))\b"
)
_GLUE = {"and", "what", "how", "about", "for", "in", "on", "of", "by", "the", "now", "just", "only"}
_GLUE |= {"over", "during", "from", "but", "same", "instead", "then", "thing", "again", "please"}
_GLUE |= {"ok", "no", "i", "meant", "mean", "make", "it", "that", "try", "top", "so", "far", "do"}


def call(
    ability: Ability, question: Question, pins: dict[str, Any], earlier: dict[str, Any]
) -> Reply:
    """A call with what the question says, on top of the `earlier` arguments that the tool takes."""
    arguments = {name: value for name, value in earlier.items() if name in ability.parameters}
    arguments |= pins | _choices(ability, question.words) | _count(ability, question)
    notes = []
    texts = ability.named
    arguments |= {n: name for n, name in question.qualified.items() if n in ability.parameters}
    unplaced = [name for n, name in question.qualified.items() if n not in ability.parameters]
    if texts and len(question.names) > len(texts):
        which = " or ".join(f"“{escape(name)}”" for name in question.names)
        ask = f"Which {escape(texts[0].label)} do you mean: {which}?"
        return Reply(ask, open_read=Call(ability, arguments | _window(ability, question.periods)))
    arguments |= {text.name: name for text, name in zip(texts, question.names, strict=False)}
    if unplaced := unplaced + ([] if texts else question.names):
        notes.append(f"I cannot narrow this to “{escape(unplaced[0])}”, so it covers all.")
    if texts and question.unknown and not question.names:
        notes.append(
            f"I left out “{escape(question.unknown[0])}”. "
            "If it is a name, put it in quotation marks."
        )
    if spans := _spans(ability):
        doubt = question.doubt
        if len(question.periods) > len(spans):
            doubt = "I can look at one period at a time. Which one first?"
        if doubt or question.periods:
            dated = {"days", *(name for span in spans for name in span)}
            arguments = {name: value for name, value in arguments.items() if name not in dated}
        if doubt:
            return Reply(doubt, open_read=Call(ability, arguments))
        arguments |= _window(ability, question.periods)
    for parameter in ability.parameters.values():
        if parameter.required and parameter.name not in arguments:
            ask = f"Which {escape(parameter.label)} do you mean?"
            return Reply(ask, open_read=Call(ability, arguments))
    return Reply(" ".join(notes), calls=(Call(ability, arguments),))


def needs_a_name(ability: Ability) -> bool:
    return any(each.required for each in ability.of_kind("text"))


def misfits(ability: Ability, question: Question) -> int:
    """In how many ways the tool lacks a place for what the question gives, or needs more."""
    unplaced = bool(question.names) and not ability.named
    undated = PERIOD in question.words and len(_spans(ability)) < max(len(question.periods), 1)
    return unplaced + undated + (needs_a_name(ability) and not question.names)


def changes_only_values(question: Question, ability: Ability, answering: bool) -> bool:
    """Whether it is like "and last month?" or "by units": values, with nothing to ask of them."""
    choices = {stem(str(c).lower()) for p in ability.of_kind("choice") for c in p.choices}
    words = [t.word for t in question.rest if t.whole is None and t.word not in _GLUE]
    if any(word not in (NAME, PERIOD) and stem(word) not in choices for word in words):
        return False
    if question.names:
        led = (
            question.words[0] in ("and", "for", "just", "only", "now") or "about" in question.words
        )
        return bool(ability.named) and (answering or led or "same" in question.words)
    if question.periods:
        return bool(_spans(ability))
    return bool(words or _count(ability, question) or question.qualified)


def points_back(question: Question) -> bool:
    """Whether it is like "chart that", and so keeps the last call's arguments."""
    return bool(_POINTING.search(" ".join(question.words)))


def earlier_period(tokens: Tokens, last: Call, today: date | None) -> Question | None:
    """Read "and the week before?" against the last call's period."""
    found, spans = _BEFORE.search(spoken(tokens)), _spans(last.ability)
    if not found or not spans or not today or {*found.string[: found.start()].split()} - _GLUE:
        return None
    if days := last.arguments.get("days"):
        period = rolling_period("day", today, days)
    elif all(last.arguments.get(name) for name in spans[0]):
        ends = [date.fromisoformat(last.arguments[name]) for name in spans[0]]
        period = Period(ends[0], ends[-1])
    else:
        return None
    return Question([], [], [preceding(period, found[1])], None)


def _spans(ability: Ability) -> list[tuple[str, ...]]:
    """The parameters of each period that the tool takes: its dates in pairs, or else `days`."""
    dates = [each.name for each in ability.of_kind("date")]
    spans = [tuple(dates[at : at + 2]) for at in range(0, len(dates), 2)]
    return spans or ([("days",)] if "days" in ability.parameters else [])


def _window(ability: Ability, periods: list[Period]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for names, period in zip(_spans(ability), periods, strict=False):
        if period.rolling and "days" in ability.parameters and len(periods) == 1:
            arguments["days"] = period.days
        elif names != ("days",) and (len(names) == 2 or period.days == 1):
            days = (period.start.isoformat(), period.end.isoformat())
            arguments |= dict(zip(names, days, strict=False))
        else:
            form = "a number of days up to today" if names == ("days",) else "one day"
            raise UnclearError(f"I can only look at {form} for that. Which do you want?")
    return arguments


def _choices(ability: Ability, words: list[str]) -> dict[str, Any]:
    """The options that are named, and not ruled out as in "by units, not revenue"."""
    ruling_out = english.NEGATIONS | {"than", "instead"}
    said = [stem(w) for at, w in enumerate(words) if not ruling_out & {*words[max(at - 2, 0) : at]}]
    return {
        parameter.name: choice
        for parameter in ability.of_kind("choice")
        for choice in parameter.choices
        if stem(str(choice).lower()) in said
    }


def _count(ability: Ability, question: Question) -> dict[str, Any]:
    counts = [each for each in ability.of_kind("integer") if each.name != "days"]
    numbers = [
        token.whole
        for before, token in zip(["", *question.words], question.rest, strict=False)
        if token.whole and not (token.whole == 1 and before in ("which", "that", "this"))
    ]
    return {each.name: number for each, number in zip(counts, numbers, strict=False)}
