"""Reads a question by a domain's phrases. Every word is accounted for, or it is not answered.

A phrase, such as "(best|top) sellers => order=highest", gives values to a frame. The domain then
turns the frame into calls.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from agents.kernel.markdown import escape
from agents.providers.offline import english
from agents.providers.offline.examples import compile_phrase
from agents.providers.offline.names import NAME, find_name_spans, mask_names, split_names
from agents.providers.offline.periods import PERIOD, UnclearError, read_comparison, read_follow_up
from agents.providers.offline.sentences import Token, Tokens, as_typed, as_words, strip_courtesies
from memory.text.dates.periods import Period
from memory.text.dates.times_of_day import AmbiguousTimeError, TimeOfDay, take_times_of_day

Step = tuple[str, dict[str, Any]]  # A tool's name, and its arguments.

_TAKEN = Token("<taken>", "")
_FOLLOWS = re.compile(r"(ok |okay |no |so )*(and|but|now|same|then|(what|how) about|i meant?)\b")
_CLAUSE = re.compile(r"(?<=[?!])\s+|(?<=\D[.,;:])\s+|\s[-–—]\s")
# A remark beside the question has a subject or a verb of its own, and narrows nothing.
_REMARK = re.compile(r"\b(i|we|is|are|was|got|want|need|asking|for|question|\w{3,}ing)\b")
_NARROWS = english.NEGATIONS | english.word_set(
    "only just about interested looking mean meant ignore ignoring forget leave skip apart if"
)


@dataclass(frozen=True)
class Frame:
    """What a question says. `unread` are the words that nothing accounts for."""

    values: dict[str, list[str]]
    today: date
    periods: list[Period] = field(default_factory=list)
    times: list[TimeOfDay] = field(default_factory=list)
    follows: bool = False  # It opens as "and" or "what about" does.
    unread: str = ""
    unclear: str = ""  # The question to ask, if its days or hours cannot be read.
    tools: frozenset[str] = frozenset()  # Those that may be called, once it is to be answered.

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def has(self, *keys: str) -> bool:
        """Whether it has any of them."""
        return not self.values.keys().isdisjoint(keys)

    def all(self, key: str) -> list[str]:
        return self.values.get(key, [])

    def get(self, key: str) -> str | None:
        return self.values[key][0] if key in self.values else None


@dataclass(frozen=True)
class Grammar:
    """docs/offline.md has the syntax of a phrase.

    Attributes:
        first: Phrases that are taken before any period or name is, such as "to last 7 days".
        phrases: Tried in turn, each on the words that are left.
        fillers: Words that change no question's meaning.
        samples: Names like those that people will type, which are never taken for typos.
        rename: Makes a name of the word between two others, or leaves it.
        merge: The frame that a question means after an earlier one.
        resolve: The calls that answer a frame: none if it asks for nothing that the domain has.
            It raises `UnclearError` for what it can read and not answer.
        describe: A call in words.
    """

    first: Sequence[str]
    phrases: Sequence[str]
    fillers: frozenset[str]
    samples: Sequence[str]
    rename: Callable[[str, Token, str], Token]
    merge: Callable[[Frame | None, Frame], Frame]
    resolve: Callable[[Frame], list[Step]]
    describe: Callable[[Step], str]

    @property
    def words(self) -> list[str]:
        texts = (re.sub(r"=>.*|[{<][\w:]+[}>]", "", each) for each in (*self.first, *self.phrases))
        found = (x for text in texts for x in re.findall(r"[a-z]+\??", text))
        forms = (form for x in found for form in ((x[:-1], x[:-2]) if x[-1] == "?" else (x,)))
        return [*forms, *sorted(self.fillers)]


@dataclass(frozen=True)
class GrammarReader:
    grammar: Grammar
    tokenize: Callable[[str], Tokens]
    is_name: Callable[[Token], bool]

    def read(self, text: str, today: date, earlier: Frame | None) -> Frame:
        """A remark, as in "I am off to the bank, what did we take?", is passed over."""
        clauses = _CLAUSE.split(text)
        asked = (
            [each for each in clauses if not self._is_remark(each, today)] if clauses[1:] else []
        )
        return self.grammar.merge(earlier, self._read(" ".join(asked) or text, today, earlier))

    def _is_remark(self, clause: str, today: date) -> bool:
        words = as_words(strip_courtesies(self.tokenize(clause))[0] or ())
        if not _REMARK.search(words) or _NARROWS & {*words.split()}:
            return False
        frame = self._read(clause, today, None)
        asks = english.QUESTION_WORDS & {*words.split()} or frame.periods or frame.times
        return bool(frame.unread and not asks and "?" not in clause and len(words.split()) > 1)

    def _read(self, text: str, today: date, earlier: Frame | None) -> Frame:
        frame = Frame({}, today)
        try:
            times, text = take_times_of_day(text)
        except AmbiguousTimeError as error:
            return replace(
                frame, unclear=f"Is “{escape(str(error))}” am or pm? Ask again with that."
            )
        tokens = self.tokenize(text)
        follows = bool(_FOLLOWS.match(as_words(tokens)))
        tokens = list(strip_courtesies(tokens)[0])
        for phrase in self.grammar.first:
            tokens = [x for x in _take(phrase, tokens, [], frame.values) if x is not _TAKEN]
        words = ["", *(token.word for token in tokens), ""]
        tokens = [self.grammar.rename(words[at], x, words[at + 2]) for at, x in enumerate(tokens)]
        own = earlier.periods[0] if earlier and earlier.periods else None
        periods, rest, unclear = list[Period](), tokens, ""
        try:
            reading = own and read_follow_up(tokens, own, follows=follows)
            periods, rest = reading or read_comparison(
                tokens, today, self.is_name, self.grammar.fillers
            )
        except UnclearError as error:
            unclear, rest = str(error), error.rest or tokens
        if len(periods) > as_words(rest).count(PERIOD):
            frame.values["implied_period"] = ["yes"]
        spans = split_names(rest, find_name_spans(rest, self.is_name))
        names = [as_typed(rest[span.start : span.stop]).removesuffix("'s") for span in spans]
        rest = mask_names(rest, spans)
        for phrase in self.grammar.phrases:
            rest = _take(phrase, rest, names, frame.values)
        known = self.grammar.fillers | english.ARTICLES | {PERIOD, _TAKEN.word}
        unread = [
            x.text or names.pop(0) if x.word == NAME else x.text or x.word
            for x in rest
            if x.word not in known
        ]
        return Frame(frame.values, today, periods, times, follows, " ".join(unread), unclear)


def _take(
    phrase: str, tokens: Tokens, names: list[str], values: dict[str, list[str]]
) -> list[Token]:
    """The tokens with each match of the phrase taken out. It moves their names into `values`."""
    context, _, phrase = phrase.rpartition(": ")
    pattern, pins = compile_phrase(phrase)
    tokens = list(tokens)
    if context and not {token.word for token in tokens} & {*context.split("|")}:
        return tokens
    while True:
        places = [at for at, token in enumerate(tokens) if token.word not in english.ARTICLES]
        text = "".join(f"{'?' if tokens[at].quoted else tokens[at].word} " for at in places)
        if not (found := pattern.search(text)):
            return tokens
        given = list(pins)
        for key, words in found.groupdict().items():
            first = text.count(NAME, 0, found.start(key))
            held = [names.pop(first) for _ in range((words or "").count(NAME))]
            given += [(key, value) for value in held or (words or "").split()]
        for key, value in given:
            if value not in values.setdefault(key, []):
                values[key].append(value)
        start, end = (text.count(" ", 0, at) for at in found.span())
        tokens[places[start] : places[end - 1] + 1] = [_TAKEN]
