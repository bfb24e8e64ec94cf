"""Tells, by words alone, whether a text restates a sentence."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import Self

from memory.text.dates.words import MONTHS, WEEKDAYS
from memory.text.passages import TextSpan
from memory.text.words import terms

MIN_SHARE = 0.6  # Of a claim's keywords, in a sentence that adds none of its own.
MAX_COMPARED = 30  # The sentences, with its rarest words, that a claim is compared with.

_SENTENCE = re.compile(r"(?:[^.!?。！？؟\n]|\.(?=\w))+[.!?。！？؟]*")
_CLAUSE_BREAK = re.compile(
    r"[,;:]|\b(?:and|but|so|because)\b|(?=\b(?:i|we|he|she|they|who)\b)", re.I
)
# What follows these has a subject of its own.
_REPORTING = re.compile(
    r"\b(that(?! (?:is|are|was|were|has|have)\b)|think|know|heard|said|says|believe|forget)\b", re.I
)
# Where a second statement begins in "I am vegan, and my locker is number 42".
_PART = re.compile(
    r"((?:\S+\s+){2}.*?|\S.*)(?:(?:[,;]|,? and|,? but) (?=(?:i|we|my|our)\b)|$)", re.I
)
_PRONOUN = re.compile(
    r"(?P<we>we|wir|nous|somos|i (?:are|were|both))\b"
    r"|(?P<i>i|im|ive|you|(?:the )?(?:user|person)(?!['’]s)|ich|je|yo|soy|estoy|tengo)\b"
    r"|(?P<they>he|she|they|who|er|il|elle|ella)\b",
    re.I,
)
_MY = r"my|your|(?:the )?(?:user|person)['’]s|meine?|mis?|mon|ma|mes"
_NOUN_PHRASE = re.compile(
    r"(?:\S+ ){1,5}?(?=(?:is|are|was|were|has|have|does|ist|es|est)(?:n['’]t)?\b)"
    rf"|(?:{_MY}|our|his|her|their) \w+(?: (?-i:[A-Z])\w+)?"
    r"|(?!still|\w+ly\b)(?:the \w+|(?-i:[A-Z])\w+)(?=['’]s| (?-i:[a-z]+(?:s|ed))\b)",
    re.I,
)
_SINGULAR = re.compile(rf"(?:{_MY})\b", re.I)
_QUESTION = re.compile(r"^\W*(?:who|what|which|when|where|why|how)\b|[?？؟]$", re.I)
_NEGATION = re.compile(r"\b(?:no|not|never|cannot|nicht|keine?|nunca|pas|jamais)\b|n['’]t", re.I)
_WORD = re.compile(r"\w+")
_CALENDAR = re.compile(rf"\b(?:(?:{'|'.join([*MONTHS, *WEEKDAYS])})s?|(?:19|20)\d\d)\b", re.I)
_ENDING = re.compile(r"(?<=[a-z]{4})(?:i?eri?|i)$")  # The stemmer keeps "supplier" from "supply".


def _stems(text: str) -> frozenset[str]:
    return frozenset(_ENDING.sub("", term) for term in terms(text))


# These frame a statement, and are no part of it.
_FRAMING = _stems(
    "remember forget note noted please user person also actually hi hello thanks yes ok okay im ive"
)
_LIGHT_VERBS = _stems("get got buy bought use come bring order take go")
_WEEKDAYS = _stems(" ".join(WEEKDAYS))


def keywords(text: str) -> frozenset[str]:
    return _stems(text) - _FRAMING


def particulars(sentence: str) -> frozenset[str]:
    """The keywords of its names, numbers and days, which no paraphrase changes."""
    words = enumerate(_WORD.findall(sentence))
    marked = " ".join(x for at, x in words if x[0].isdigit() or (at and x[0].isupper()))
    return keywords(marked) | (keywords(sentence) & _WEEKDAYS)


def repeats(text: str, original: str, *, known: frozenset[str]) -> bool:
    """Whether a text gives away a name or number of another, or most of one of its clauses.

    A word in common does not. Nor do the `known` keywords, which its writer had from elsewhere.
    """
    clauses = [each.words for sentence in sentences(original) for each in sentence.clauses]
    names, dates = list(_names(original)), keywords(" ".join(_CALENDAR.findall(original)))
    return any(
        any(_gives_name(words, name, clauses, known) for name in names)
        or any(_gives_clause(words, clause, known, dates) for clause in clauses)
        for words in map(keywords, _SENTENCE.findall(text))
    )


def _gives_name(
    words: frozenset[str], name: str, clauses: list[frozenset[str]], known: frozenset[str]
) -> bool:
    """All of it, or its first word where what it names is the subject."""
    whole, first = keywords(name), keywords(name.partition(" ")[0])
    is_subject = any((each - whole) & (words | known) for each in clauses if whole <= each)
    return bool(whole - known and whole <= words) or bool(is_subject and (first - known) & words)


def _gives_clause(
    words: frozenset[str], clause: frozenset[str], known: frozenset[str], dates: frozenset[str]
) -> bool:
    """In its own words, or as the bare answer to a question that holds the rest."""
    new, needed = clause - known, max(2, MIN_SHARE * len(clause))
    if 2 * len(new & words) <= len(new):
        return False
    is_bare = words - known <= clause and len(clause & (words | known)) >= min(needed, len(clause))
    return is_bare or (len(clause & words) >= needed and not clause & words <= dates)


def _names(text: str) -> Iterator[str]:
    """Each run of capitalised words or long numbers, but a date, or a first word alone."""
    for sentence in _SENTENCE.findall(text):
        words = enumerate(_WORD.findall(_CALENDAR.sub("then", sentence)))
        for is_name, run in groupby(words, lambda x: x[1][0].isupper() or _is_code(x[1])):
            places, name = zip(*run, strict=True)
            if is_name and places != (0,):
                yield " ".join(name)


def _is_code(word: str) -> bool:
    return len(word) > 3 and any(map(str.isdigit, word))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def statements(text: str) -> list[str]:
    return [each for each in _SENTENCE.findall(text) if not _QUESTION.search(each)]


def parts(text: str) -> Iterator[TextSpan]:
    """Its sentences, divided where they go on to say something else of the speaker."""
    for sentence in _SENTENCE.finditer(text):
        yield from (part.span(1) for part in _PART.finditer(text, *sentence.span()))


@dataclass(frozen=True)
class Subject:
    """Whom a clause is about: "i", "we", "they" or some nouns. With neither, it is not known."""

    pronoun: str = ""
    nouns: frozenset[str] = frozenset()
    singular: bool = False  # The speaker alone, or something of theirs.


@dataclass(frozen=True)
class Clause:
    words: frozenset[str]
    denied: frozenset[str]  # Those after a negation.
    subject: Subject
    continues: bool  # It has the subject of the clause before.


def _subject_of(clause: str) -> Subject | None:
    if pronoun := _PRONOUN.match(clause):
        return Subject(pronoun.lastgroup or "", singular=pronoun.lastgroup == "i")
    if (phrase := _NOUN_PHRASE.match(clause)) and (nouns := keywords(phrase[0])):
        return Subject(nouns=nouns, singular=bool(_SINGULAR.match(clause)))
    return None


def _clauses(sentence: str) -> Iterator[Clause]:
    for report in _REPORTING.sub("\\1\n", sentence).split("\n"):
        subject = None
        for text in _CLAUSE_BREAK.split(report):
            own = _subject_of(text.strip(" \t\"'“‘(*-"))
            continues, subject = bool(subject and not own), own or subject
            negation = _NEGATION.search(text)
            denied = keywords(text[negation.end() :] if negation else "")
            yield Clause(keywords(text), denied, subject or Subject(), continues)


@dataclass(frozen=True)
class Sentence:
    """Its keywords and clauses, and the clauses of the sentence before."""

    words: frozenset[str]
    clauses: tuple[Clause, ...]
    before: tuple[Clause, ...] = ()
    asks: bool = False

    @classmethod
    def of(cls, text: str, before: tuple[Clause, ...] = ()) -> Self:
        return cls(keywords(text), tuple(_clauses(text)), before, bool(_QUESTION.search(text)))

    @property
    def in_context(self) -> frozenset[str]:
        return self.words.union(*(clause.words for clause in self.before))


def sentences(text: str) -> Iterator[Sentence]:
    before: tuple[Clause, ...] = ()
    for each in _SENTENCE.findall(text):
        yield (sentence := Sentence.of(each, before))
        before = sentence.clauses


@dataclass(frozen=True)
class Claim:
    """What one sentence states, and of whom."""

    words: frozenset[str]
    particulars: frozenset[str]
    denied: frozenset[str]
    subjects: frozenset[Subject]
    impersonal: bool = False  # Nothing that a speaker says of themselves alone restates it.

    @classmethod
    def of(cls, sentence: str) -> Self:
        return cls._from(keywords(sentence), particulars(sentence), tuple(_clauses(sentence)))

    @classmethod
    def _from(cls, words: frozenset[str], names: frozenset[str], said: tuple[Clause, ...]) -> Self:
        clauses = [each for each in said if each.words & words]
        clauses = [each for each in clauses if words <= each.words][:1] or clauses
        denied = words & frozenset[str]().union(*(each.denied for each in clauses))
        return cls(words, names & words, denied, frozenset(each.subject for each in clauses))

    def as_told_in(self, message: "Text") -> "Claim":
        """As it was put in this message, without the words that a model added in making a fact."""
        told = replace(self, words=frozenset(x for x in self.words if x in message.by_word))
        nearest = message.nearest(told) or message.nearest(replace(told, subjects=_ANYONE))
        if not nearest or not told.words <= nearest[0].words:
            return replace(told, particulars=self.particulars & told.words)
        return self._from(told.words, self.particulars, nearest[0].clauses)

    def overlap(self, sentence: Sentence) -> int:
        """How many of its keywords a sentence says of the same subject."""
        return len(self._shared(self._on_subject(sentence.clauses)))

    def is_in(self, sentence: Sentence) -> bool:
        """A sentence with another subject, name, number or object states something else."""
        clauses = self._on_subject(sentence.clauses)
        if len(self.words) == 1:  # A word alone is a topic, unless it is all that a clause says.
            alone = [each for each in clauses if each.words == self.words]
            return not sentence.asks and self._is_stated_by(alone)
        context = self._on_subject(sentence.before) if len(self.words) > 2 else []
        if self._is_stated_by(clauses) or self._is_stated_by([*context, *clauses]):
            return True
        return bool(self.particulars) and any(
            self.particulars <= clause.words
            and clause.words - _LIGHT_VERBS <= self.words
            and len(clause.words & self.words) >= MIN_SHARE * len(self.words)
            and self._agrees_with([clause])
            for clause in clauses
        )

    def is_unlike(self, sentence: Sentence) -> bool:
        """The sentence has all its words, yet denies it or is about someone else."""
        if self.subjects <= _ANYONE or not self.words <= sentence.words:
            return False
        return not self._is_stated_by(self._on_subject(sentence.clauses))

    def _shared(self, clauses: list[Clause]) -> frozenset[str]:
        return frozenset[str]().union(*(self.words & each.words for each in clauses))

    def _is_stated_by(self, clauses: list[Clause]) -> bool:
        if whole := [each for each in clauses if self.words <= each.words]:
            return any(self._agrees_with([each]) for each in whole)
        return self._shared(clauses) == self.words and self._agrees_with(clauses)

    def _agrees_with(self, clauses: list[Clause]) -> bool:
        if self.denied:
            return any(self.words & each.denied for each in clauses)
        affirmed = (self.words & each.words - each.denied for each in clauses)
        return frozenset[str]().union(*affirmed) == self._shared(clauses)

    def _on_subject(self, clauses: tuple[Clause, ...]) -> list[Clause]:
        found, fits = [], False
        for clause in clauses:
            fits = (fits and clause.continues) or any(self._fits(x, clause) for x in self.subjects)
            if fits and not (self.impersonal and clause.subject.singular):
                found.append(clause)
        return found

    def _fits(self, own: Subject, clause: Clause) -> bool:
        other = clause.subject
        if own == other or Subject() in (own, other):
            return True
        if other.nouns:
            return bool(other.nouns & self.words) or (own.pronoun == "we" and not other.singular)
        if own.pronoun:
            return "they" not in (own.pronoun, other.pronoun)
        # "My locker is 42" is in "I have locker 42", and "The shop is shut" in "We are shut".
        ours = other.pronoun == "we" and not own.singular
        return ours or other.pronoun == "they" or bool(own.nouns & clause.words)


_ANYONE = frozenset([Subject()])


class Text:
    """The parts of a text by keyword, so that no claim is compared with all of them."""

    def __init__(self, text: str) -> None:
        self.parts = {span: Sentence.of(text[slice(*span)]) for span in parts(text)}
        self.by_word: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in dict.fromkeys(self.parts.values()):
            for word in sentence.words:
                self.by_word[word].append(sentence)

    def nearest(self, claim: Claim) -> list[Sentence]:
        """The parts that say the most of it. Those that restate it come before any other."""
        rarest = sorted((self.by_word.get(word, []) for word in sorted(claim.words)), key=len)
        compared = islice(chain.from_iterable(rarest), MAX_COMPARED)
        scores = {x: (claim.overlap(x), claim.is_in(x)) for x in dict.fromkeys(compared)}
        best = max(scores.values(), default=(0, False))
        return [each for each, score in scores.items() if score == best and best[0]]
