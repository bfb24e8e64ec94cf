"""Matches a sentence to examples word for word. Nothing else may lead to a write."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import Any

from agents.providers.offline import english
from agents.providers.offline.examples import (
    IGNORED,
    SIGNS,
    Choice,
    Example,
    Parameter,
    ParsedTool,
    Pattern,
    Slot,
    slots,
)
from agents.providers.offline.periods import TIME_WORDS, read_day
from agents.providers.offline.sentences import Token, Tokens, as_typed, as_words, tokenize
from agents.providers.offline.vocabulary import Vocabulary
from memory.text.dates.future import CLOCK_TIME, DAY_WORD, parse_moment

_CONNECTIVES = english.word_set("and with so please then now just today can could you")
_IN_NAMES = {"and", "of", "the", "up"}  # Never at either end.
_NEVER_IN_NAMES = english.NEGATIONS | english.HEDGES | TIME_WORDS
# 24 "more cans of".
_MEASURED = re.compile(f"(more |a |per )?({'|'.join(english.MEASURES)})( of)?")
_ADVERB = re.compile(r"\w{3,}(ally|bly|tly|ely)")  # "Eventually", and not "jelly".
_MAX_NAME_WORDS = 10
# A time after one of these is part of the task: "order milk for Monday".
_TIME_PREPOSITIONS = {"for", "of", "until", "from", "by", "before", "after"}

_Values = dict[str, Any]
_Steps = Iterator[tuple[int, "Match"]]  # Each position that can be reached, with the match so far.


@dataclass(frozen=True)
class Match:
    """The values that a sentence gives to a tool's parameters."""

    tool: ParsedTool
    values: _Values = field(default_factory=dict)
    signs: dict[str, str] = field(default_factory=dict)
    signed: frozenset[str] = frozenset()  # The numbers that were typed with a sign.
    commands: int = 0  # How many of its examples were more than a clause.
    free_words: int = 0  # Words taken as free text. The match with the fewest wins.
    day: str = ""  # What was said of a moment that still lacks its hour.

    @property
    def arguments(self) -> _Values:
        negative = {name for name, sign in self.signs.items() if sign == "-"}
        return {name: -v if name in negative else v for name, v in self.values.items()}

    @property
    def missing(self) -> list[Parameter]:
        wanted = [p for p in self.tool.parameters.values() if p.required or p.name in self.signs]
        return [each for each in wanted if each.name not in self.values]

    def with_value(self, name: str, value: object, free_words: int = 0) -> Iterator["Match"]:
        """Yields nothing if the parameter already has another value."""
        if str(self.values.get(name, value)).lower() == str(value).lower():
            values = self.values | {name: value}
            yield replace(self, values=values, free_words=self.free_words + free_words)


class Matcher:
    """Matches one sentence against examples, by backtracking."""

    def __init__(self, tokens: Tokens, vocabulary: Vocabulary, now: datetime | None) -> None:
        self.tokens, self.vocabulary, self.now = tokens, vocabulary, now

    def best(self, tools: Sequence[ParsedTool]) -> Match | None:
        """The match that accounts for every word, unless one as good contradicts it."""
        matches = [match for tool in tools for match in self._matches(tool)]
        ranks = [(not each.commands, each.free_words, len(each.missing)) for each in matches]
        best = [each for each, rank in zip(matches, ranks, strict=True) if rank == min(ranks)]
        best.sort(key=lambda each: -len(each.arguments))
        agreed = all(
            m.tool is best[0].tool and m.arguments.items() <= best[0].arguments.items()
            for m in best
        )
        return best[0] if best and agreed else None

    def answer(self, match: Match) -> Match | None:
        """`match`, with the whole sentence as the first value that it lacks."""
        name = match.missing[0].name
        used = (slot for each in match.tool.examples for slot in slots(each.pattern))
        slot = Slot(name, "", verbatim=any(each.verbatim for each in used if each.name == name))
        ends = self._match_slot(slot, 0 if slot.verbatim else self._skip_articles(0), match)
        return next((m for at, m in ends if at == len(self.tokens) and _signs_agree(m)), None)

    def _matches(self, tool: ParsedTool) -> Iterator[Match]:
        """Every way to cover the sentence with the tool's examples, one after another."""
        reached: list[dict[str, Match]] = [{} for _ in range(len(self.tokens) + 1)]
        reached[0][""] = Match(tool)
        for at, token in enumerate(self.tokens):
            for match in list(reached[at].values())[:20]:
                steps = [(at + 1, match)] if at and token.word in _CONNECTIVES else []
                for example in tool.examples:
                    steps += self._match_example(example, at, match)
                for end, step in steps:
                    reached[end][repr(step)] = step
        return filter(_signs_agree, reached[-1].values())

    def _match_example(self, example: Example, start: int, match: Match) -> _Steps:
        if example.negative:
            return
        for end, found in self._match_sequence(example.pattern, start, match):
            if end == start or self._is_bare_count(start, end):
                continue
            # A second command may only repeat the first: "new product ..., add it".
            if match.commands and not example.clause and found.free_words > match.free_words:
                continue
            found = replace(found, commands=found.commands + (not example.clause))
            if pinned := _apply_pins(found, example.pins):
                yield end, pinned

    def _is_bare_count(self, start: int, end: int) -> bool:
        """A whole number with no word to say what it counts."""
        return end == start + 1 and self.tokens[start].whole is not None

    def _match_sequence(self, pattern: Pattern, at: int, match: Match) -> _Steps:
        if not pattern:
            yield at, match
            return
        part, rest = pattern[0], pattern[1:]
        if isinstance(part, Choice):
            for option in part.options:
                yield from self._match_sequence(option + rest, at, match)
        elif isinstance(part, Slot):
            for end, filled in self._match_slot(part, at, match):
                yield from self._match_sequence(rest, end, filled)
        else:
            for word in _literal_words(part):
                at = self._skip_articles(at)
                if at == len(self.tokens) or self.tokens[at].word != word or self.tokens[at].quoted:
                    return
                at += 1
            yield from self._match_sequence(rest, at, match)

    def _skip_articles(self, at: int) -> int:
        while at < len(self.tokens) and self.tokens[at].word in english.ARTICLES:
            at += 1
        return at

    def _match_slot(self, slot: Slot, at: int, match: Match) -> _Steps:
        parameter = match.tool.parameters.get(slot.name)
        if parameter and parameter.kind == "moment":
            yield from self._match_moment(parameter, at, match)
            return
        start, at = at, at if slot.verbatim else self._skip_articles(at)
        if at < len(self.tokens) and as_words(self.tokens[start:at]) in ("a", "an"):
            token = self.tokens[at]  # "Set a reminder to 5" names nothing in particular.
            if not (token.capital or token.quoted or slot.name == IGNORED or start == 0):
                return
        if slot.name == IGNORED:
            ends = range(at + 1, min(at + 3, len(self.tokens)) + 1)
            for end in (end for end in ends if self._is_name(self.tokens[at:end])):
                yield end, replace(match, free_words=match.free_words + 2 * (end - at))
        if parameter is None or at == len(self.tokens):
            return
        if parameter.kind in ("integer", "number"):
            yield from self._match_number(parameter, at, match)
            return
        longest = len(self.tokens) if slot.verbatim else min(at + _MAX_NAME_WORDS, len(self.tokens))
        for end in range(at + 1, longest + 1):
            if (value := self._value(parameter, slot, self.tokens[at:end])) is not None:
                yield from ((end, m) for m in match.with_value(slot.name, value, end - at))

    def _match_moment(self, parameter: Parameter, at: int, match: Match) -> _Steps:
        """An unclear time is passed over, and so is asked for. "Every" also fills a choice."""
        before = self.tokens[at - 1].word if at > 1 else ""
        if not self.now or (before in _TIME_PREPOSITIONS and match.values):
            return
        for end in range(at + 1, min(at + _MAX_NAME_WORDS, len(self.tokens)) + 1):
            text = _time_words(self.tokens[at:end])
            with_day = f"{match.day} {text}".strip()
            moment = parse_moment(with_day, self.now) or parse_moment(text, self.now)
            if moment is None or _is_partial_time(self.tokens, at, end):
                continue
            if moment.at is None:
                yield end, replace(match, day=moment.day)
                continue
            repeats = [p for p in match.tool.of_kind("choice") if moment.repeat in p.choices]
            for filled in match.with_value(parameter.name, moment.at.isoformat(timespec="minutes")):
                if not moment.repeat:
                    yield end, filled
                elif repeats:
                    yield from ((end, m) for m in filled.with_value(repeats[0].name, moment.repeat))

    def _match_number(self, parameter: Parameter, at: int, match: Match) -> _Steps:
        token = self.tokens[at]
        value = token.whole if parameter.kind == "integer" else token.number
        if value is None:
            return
        if token.signed:
            match = replace(match, signed=match.signed | {parameter.name})
        for filled in match.with_value(
            parameter.name, value if isinstance(value, int) else str(value)
        ):
            yield at + 1, filled
            for end in range(at + 2, min(at + 4, len(self.tokens)) + 1):
                if _MEASURED.fullmatch(as_words(self.tokens[at + 1 : end])):
                    yield end, filled

    def _value(self, parameter: Parameter, slot: Slot, span: Tokens) -> object:
        if parameter.kind == "date":
            day = read_day(span, self.now.date()) if self.now else None
            return day and day.isoformat()
        if parameter.kind == "choice":
            text = as_typed(span).lower()
            return next((c for c in parameter.choices if str(c).lower() == text), None)
        if parameter.kind == "text" and (slot.verbatim or self._is_name(span)):
            return as_typed(span)
        return None

    def _is_name(self, span: Tokens) -> bool:
        if any(token.quoted for token in span):
            return len(span) == 1
        first, last = span[0], span[-1]
        if any(token.after_pause for token in span[1:]) or {first.word, last.word} & _IN_NAMES:
            return False
        if len(span) == 1 and re.fullmatch(r"\d{4,}", first.text):
            return True
        if [token.word for token in span[1:2]] == ["of"] and first.word in english.MEASURES:
            return False
        if first.word in english.BULK_UNITS or (first.whole is not None and not _is_size(span)):
            return False
        for token, following in zip(span, [*span[1:], None], strict=True):
            if token.word == "and" and following and following.number is not None:
                return False
            if not self._fits_in_name(token, following):
                return False
        return any(self._is_distinctive(token) for token in span)

    def _is_distinctive(self, token: Token) -> bool:
        """Whether a word makes a name of the words that it is among."""
        ordinary = self.vocabulary.is_ordinary(token.text.lower())
        thing = token.word in english.CONTAINERS
        return token.number is None and (token.capital or thing or not ordinary)

    def _fits_in_name(self, token: Token, following: Token | None) -> bool:
        word = token.word
        if token.number is not None:
            return token.whole is not None and not token.signed
        if word in _NEVER_IN_NAMES or word in self.vocabulary.parameters or word.endswith("%"):
            return False
        if not following and _ADVERB.fullmatch(word):
            return False
        if token.capital or word in _IN_NAMES or word in english.NAME_SUFFIXES:
            return True
        if word in english.NAME_PREFIXES and following:
            return True
        return word not in english.COMMON and word not in self.vocabulary.frequent


def _is_partial_time(tokens: Tokens, start: int, end: int) -> bool:
    """Whether words outside these may change the time, as in "every other Monday"."""
    before, after = _time_words(tokens[:start]), _time_words(tokens[end:])
    is_clock_only = CLOCK_TIME.fullmatch(_time_words(tokens[start:end]))
    if is_clock_only and DAY_WORD.search(f"{before} {after}"):
        return True
    last = before.removesuffix(" at").removesuffix(" on").rpartition(" ")[2]
    return bool(DAY_WORD.fullmatch(last)) or last in ("other", "last", "and", "or", "past", "to")


def _time_words(tokens: Tokens) -> str:
    """As typed, because spelling correction could turn one word of time into another."""
    words = []
    for token in tokens:
        text = token.text.lower()
        word = english.SHORT_FORMS.get(text, text) if token.number is None else token.word
        words.append((":" if token.gap == ":" else " ") + (text if text.isdigit() else word))
    return "".join(words).strip()


def _is_size(span: Tokens) -> bool:
    """As in "4 pack batteries"."""
    return len(span) > 2 and span[1].word == "pack"


@cache
def _literal_words(text: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokenize(text) if token.word not in english.ARTICLES)


def _apply_pins(match: Match, pins: _Values) -> Match | None:
    for name, value in pins.items():
        held = match.signs if value in SIGNS else match.values
        if held.get(name, value) != value:
            return None
        if value in SIGNS:
            match = replace(match, signs=held | {name: value})
        else:
            match = replace(match, values=held | {name: value})
    return match


def _signs_agree(match: Match) -> bool:
    """A sign is typed where ± needs one, and never on top of a minus: "remove -3" is unclear."""
    return all(
        sign == "+" or (name in match.signed) == (sign == "±") for name, sign in match.signs.items()
    )
