"""The words that the tools' examples use. Any other word is a typo to correct, or a name."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import OSA

from agents.providers.offline import english
from agents.providers.offline.examples import Example, ParsedTool, literals, slots
from agents.providers.offline.periods import PERIOD, TIME_WORDS
from agents.providers.offline.sentences import SCALES, Token, as_typed, tokenize
from memory.text.dates.words import CARDINALS, MONTH_NUMBERS

_ORDINARY = (
    english.COMMON
    | english.MEASURES
    | english.BULK_UNITS
    | TIME_WORDS
    | {PERIOD, *MONTH_NUMBERS, *CARDINALS, *SCALES}
)
_KEYBOARD_ROWS = "qwertyuiop asdfghjkl zxcvbnm"


class Vocabulary:
    def __init__(
        self, tools: Sequence[ParsedTool], words: Sequence[str], samples: Sequence[str]
    ) -> None:
        """`words` and `samples` are those of the tools' grammars."""
        reading: Counter[str] = Counter()
        writing: Counter[str] = Counter()
        self.samples = list(samples)
        for tool in tools:
            for example in (each for each in tool.examples if not each.has_free_text):
                (writing if tool.writes else reading).update(sorted({*_example_words(example)}))
                self.samples += [x.sample for x in slots(example.pattern) if x.sample[:1].isalpha()]
        reading.update(2 * list(words))  # One use makes a grammar's word likely.
        uses = reading + writing
        self.parameters = {word for each in tools for word in each.parameters}
        self.frequent = {word for word, count in uses.items() if count >= 3}
        self.query_words = sorted(set(reading) - english.STOP_WORDS - TIME_WORDS)
        self._words = _ORDINARY | {*uses}
        self._inflected = english.COMMON | {*reading}
        self._stems = {stem(word) for word in self._inflected - english.STOP_WORDS}
        times = sorted(word for word in TIME_WORDS if len(word) > 3)
        likely = [word for word, count in uses.most_common() if count >= 2 or len(word) >= 7]
        free_text = [x for tool in tools for x in tool.examples if x.has_free_text]
        free = {word for example in free_text for word in _example_words(example)}
        self._corrector = _SpellingCorrector(
            known={*_ORDINARY, *uses, *free, *english.NAME_PREFIXES, *english.NAME_SUFFIXES}
            | {token.word for sample in self.samples for token in tokenize(sample)},
            targets=[*likely, *times, "last", "past", "since", "please", "never"],
        )

    def tokenize(self, text: str, is_word: Callable[[str], bool]) -> list[Token]:
        """The tokens, with typos corrected unless `is_word`, and each UPPER CASE NAME as one."""
        tokens = []
        for token in tokenize(text):
            corrected = token.word if token.quoted else self._corrector.correct(token.word)
            typo = corrected != token.word and not is_word(token.word)
            tokens.append(replace(token, word=corrected) if typo else token)
        return self._join_upper_case_names(tokens) if text != text.upper() else tokens

    def _join_upper_case_names(self, tokens: list[Token]) -> list[Token]:
        marks = "".join(
            ("," if token.after_pause and token.gap != "," else " ")
            + ("9" if token.text.isdigit() else "A" if _is_upper_case(token) else "a")
            for token in tokens
        )
        for found in reversed(list(re.finditer("A( [A9])* A", marks))):
            span = slice(found.start() // 2, found.end() // 2)
            if any(map(self.is_name, tokens[span])):
                name = as_typed(tokens[span])
                tokens[span] = [Token(name.lower(), name, tokens[span.start].gap, quoted=True)]
        return tokens

    def is_name(self, token: Token) -> bool:
        """Whether this word can only be part of something's name."""
        if token.quoted:
            return True
        if token.number is not None:
            return token.whole is not None and len(token.text) >= 5 and token.text.isdigit()
        word = token.word
        if word.endswith(("ing", "ed")) and stem(word) in self._stems:
            return False
        forms = {word.removesuffix("s"), f"{word}s"}
        return word not in self._words and not self._inflected & forms

    def is_ordinary(self, word: str) -> bool:
        return word in _ORDINARY or word in self.frequent


def _is_upper_case(token: Token) -> bool:
    return token.text.isupper() and token.word != "sku" and not re.search(r"-\d", token.text)


def _example_words(example: Example) -> Iterator[str]:
    for n, text in enumerate(literals(example.pattern)):
        # In a plain example, a word with a capital is a sample value: "the weather in Paris".
        tokens = tokenize(text if n == 0 else f"and {text}")[n > 0 :]
        yield from (t.word for t in tokens if t.word.isalpha() and not t.capital)


def stem(word: str) -> str:
    """Enough of a word to tell that "charted" and "charts" are one. It need not be a word."""
    base = re.sub(r"(?<=\w{3})(ing|ed|(?<!s)s)$", "", word)
    return re.sub(r"(?<=\w{3})e$", "", base)


class _SpellingCorrector:
    """Corrects typos, and leaves alone what could be another word: rice is not price."""

    def __init__(self, known: Iterable[str], targets: Iterable[str]) -> None:
        """A typo may become one of `targets`, earliest first; an obvious one, any known word."""
        self.targets = list(dict.fromkeys(targets))
        self.known = {*known, *self.targets}
        self._others = sorted(word for word in self.known if len(word) > 3)

    def correct(self, word: str) -> str:
        if word in self.known or not word.isalpha() or len(word) < 3:
            return word
        near = process.extract(word, self.targets, scorer=OSA.distance, score_cutoff=2, limit=None)
        # A change of tense is no typo: "removed" must never become "remove".
        if any(re.fullmatch(f"{target}(s|d|ed|ing)", word) for target, _, _ in near):
            return word
        likely = (target for target, edits, _ in near if _is_typo(word, target, edits))
        obvious = (other for other in self._others if _is_obvious_typo(word, other))
        return next(chain(likely, obvious), word)


def _is_obvious_typo(word: str, target: str) -> bool:
    """Two letters swapped, or one doubled."""
    if OSA.distance(word, target, score_cutoff=1) != 1:
        return False
    undoubled = re.sub(r"(.)\1+", r"\1", word) == re.sub(r"(.)\1+", r"\1", target)
    return sorted(word) == sorted(target) or (undoubled and len(word) > len(target))


def _is_typo(word: str, target: str, edits: int) -> bool:
    if _is_obvious_typo(word, target):
        return True
    if word[0] != target[0]:
        return False
    if edits == 2:
        return len(target) >= 8 and len(word) >= 7 and word[:2] == target[:2]
    if len(word) < len(target):
        return len(word) > 3 or word[-1] == target[-1]
    if len(word) > len(target):
        return len(target) >= 5
    pair = next(a + b for a, b in zip(word, target, strict=True) if a != b)
    adjacent_keys = pair in _KEYBOARD_ROWS or pair[::-1] in _KEYBOARD_ROWS
    return len(word) >= 7 or (len(word) >= 5 and adjacent_keys)
