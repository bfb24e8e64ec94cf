"""The classifiers that are trained on the tools' examples: which tool, and what is a name."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.providers.offline.english import ARTICLES
from agents.providers.offline.examples import Example, ParsedTool, Slot
from agents.providers.offline.names import NAME, find_name_spans, find_qualifiers, mask_names
from agents.providers.offline.periods import PERIOD, UnclearError, read_comparison
from agents.providers.offline.sentences import Token, Tokens, tokenize
from agents.providers.offline.vocabulary import Vocabulary, stem

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

_MIN_SAMPLES = 20  # With fewer samples than this, every unknown word is taken for a name.
_COVARIANCE_SHRINKAGE = 0.04
_RIDGE_PENALTY = 0.6
_ANY_DAY = date(2100, 12, 31)  # The examples' periods are only masked, so any day will do.

# Questions that no tool answers, in any domain. X stands for a name.
_NO_TOOL_EXAMPLES = """
    who is our X; who is the X; who X the X; who do we get X from; who do we buy X from;
    where do we get our X; where is the X; where do we keep the X; when is the X; when do we X;
    when does X come; what time do we X; what time is the X; what day does X come; what is my X;
    what is our X called; what is the name of our X; what is X phone number; what is the X;
    what did I say about X; what did I tell you about X; what do you remember about X; why is X;
    do you remember X; remind me who X is; which X do we use; how do I X; can you X; write me a X;
    tell me a X; what is the X like; what day is X; how much is the X bill; what is our X policy
"""
_PERIOD_LEAD_IN = re.compile(
    rf"\b((back|in|for|on|over|during|from|between|the|so far) )+(?={PERIOD})"
)


class NameClassifier:
    """Learns from the examples' sample values what a name is like: "bagel", and not "sliding"."""

    def __init__(self, vocabulary: Vocabulary, embed: Embed) -> None:
        self.embed = embed
        self.slots = list(vocabulary.samples.values())
        self.vectors = embed(list(vocabulary.samples))
        self.boundary: tuple[Vectors, Vectors] | None = None
        if len(self.slots) >= _MIN_SAMPLES and vocabulary.query_words:
            # A linear discriminant, between the samples and the words around them.
            groups = self.vectors, embed(vocabulary.query_words)
            middle = (groups[0].mean(axis=0) + groups[1].mean(axis=0)) / 2
            spread = sum((each - middle).T @ (each - middle) / len(each) for each in groups)
            spread = spread + _COVARIANCE_SHRINKAGE * np.eye(len(middle))
            apart = groups[0].mean(axis=0) - groups[1].mean(axis=0)
            self.boundary = middle, np.linalg.solve(spread, apart).astype(np.float32)

    def score(self, text: str) -> float:
        """About 1 for a text like the samples, and -1 for one like the examples' other words."""
        if self.boundary is None:
            return 1
        middle, direction = self.boundary
        return float((self.embed([text])[0] - middle) @ direction)

    def is_surely_name(self, text: str) -> bool:
        return self.boundary is not None and self.score(text) > 0.2

    def nearest_slot(self, text: str) -> str:
        """The slot of the nearest sample."""
        if not self.slots:
            return ""
        return self.slots[int((self.vectors @ self.embed([text])[0]).argmax())]


@dataclass(frozen=True)
class Route:
    """How well a sentence fits one tool."""

    tool: ParsedTool | None  # None when the question is for no tool.
    negative: bool  # It is like something that the tool says it does not do.
    pins: dict[str, Any]
    score: float  # About 1 for an example of the tool's, and 0 for another's.
    similarity: float  # To the tool's nearest example, from 0 to 1.


class Router:
    """Ranks the tools: a ridge classifier over the examples' embeddings and their words."""

    def __init__(self, tools: Sequence[ParsedTool], vocabulary: Vocabulary, embed: Embed) -> None:
        self.embed, self.vocabulary = embed, vocabulary
        self.name_classifier = NameClassifier(vocabulary, embed)
        self.qualifiers = find_qualifiers(tools)
        rows: list[tuple[list[str], ParsedTool | None, Example | None]] = [
            ([NAME if word == "X" else word.lower() for word in text.split()], None, None)
            for text in _NO_TOOL_EXAMPLES.split(";")
        ]
        for tool in tools:
            for example in (
                each for each in tool.examples if not (each.clause or each.has_free_text)
            ):
                wordings = example.wordings()[: 3 if tool.writes else None]
                rows += [(self._mask_example(each, tool), tool, example) for each in wordings]
        counts = Counter(feature for words, _, _ in rows for feature in _features(words))
        self.columns = {feature: n for n, feature in enumerate(counts)}
        self.idf = np.log1p(len(rows) / np.array(list(counts.values())))
        self.points = self._vectorize([words for words, _, _ in rows])
        self.labels = [(tool, bool(each and each.negative)) for _, tool, each in rows]
        self.pins = [example.pins if example else {} for _, _, example in rows]
        self.gram = self.points @ self.points.T + _RIDGE_PENALTY * np.eye(
            len(rows), dtype=np.float32
        )
        self.classes = list(dict.fromkeys(self.labels))
        self.members = np.array([[each == kind for kind in self.classes] for each in self.labels])
        self.weights = np.linalg.solve(self.gram, self.members.astype(np.float32))

    def routes(self, tokens: Tokens, names: Sequence[str]) -> list[Route]:
        """Best first. `tokens` hold `NAME` and `PERIOD` in place of those."""
        slot = self.name_classifier.nearest_slot(names[0]) if names else ""
        words = [f"{NAME}{slot}" if token.word == NAME else _word(token) for token in tokens]
        similarity = self.points @ self._vectorize([words])[0]
        scores = similarity @ self.weights
        return [
            Route(
                tool=self.classes[int(n)][0],
                negative=self.classes[int(n)][1],
                pins=self._pins(np.flatnonzero(self.members[:, n]), similarity),
                score=float(scores[n]),
                similarity=float(similarity[self.members[:, n]].max()),
            )
            for n in np.argsort(-scores)[:4]
        ]

    def count_slot_neighbours(self, before: str, after: str) -> int:
        """How many of these words are on that side of a slot in some example. "" is an edge."""
        pairs = f"{stem(before)} {NAME}", f"{NAME} {stem(after)}"
        return sum(pair in self.columns for pair in pairs)

    def _pins(self, rows: NDArray[np.intp], similarity: Vectors) -> dict[str, Any]:
        """The pins of the examples that the sentence is most like, among one tool's."""
        pins = [self.pins[int(row)] for row in rows]
        kinds = list({repr(each): each for each in pins}.values())
        members = np.array([[each == kind for kind in kinds] for each in pins], dtype=float)
        scores = similarity[rows] @ np.linalg.solve(self.gram[np.ix_(rows, rows)], members)
        return kinds[int(scores.argmax())]

    def _mask_example(self, wording: Sequence[str | Slot], tool: ParsedTool) -> list[str]:
        tokens: list[Token] = []
        for part in wording:
            if isinstance(part, str):
                tokens += tokenize(part)
                continue
            parameter = tool.parameters.get(part.name)
            numeric = parameter and parameter.kind in ("integer", "number")
            tokens += tokenize("5") if numeric else [Token(f"{NAME}{part.name}", "")]

        def is_name(token: Token) -> bool:
            return bool(token.text) and self.vocabulary.is_name(token)

        with suppress(UnclearError):
            _, tokens = read_comparison(tokens, _ANY_DAY, is_name)
        spans = find_name_spans(tokens, lambda token: token.capital and is_name(token))
        return [_word(token) for token in mask_names(tokens, spans)]

    def _vectorize(self, sentences: Sequence[Sequence[str]]) -> Vectors:
        """Rows whose dot product is half similarity of meaning and half similarity of words."""
        words = np.zeros((len(sentences), len(self.columns)), dtype=np.float32)
        for row, sentence in zip(words, sentences, strict=True):
            for feature in _features(sentence) & self.columns.keys():
                column = self.columns[feature]
                # Pairs of words, and the guess at a name's slot, count for less than words.
                minor = " " in feature or (feature.startswith(NAME) and feature != NAME)
                row[column] = self.idf[column] * (0.5 if minor else 1)
        words /= np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1e-9)
        meanings = self.embed([_embedding_text(sentence) for sentence in sentences])
        points: Vectors = np.hstack([meanings, words]) * np.float32(0.5**0.5)
        return points


def _word(token: Token) -> str:
    return "5" if token.number is not None else token.word


def _strip_period_lead_ins(words: Sequence[str]) -> list[str]:
    """Without the words that lead up to a period, which say nothing of the tool."""
    return _PERIOD_LEAD_IN.sub("", " ".join(words)).split()


def _features(words: Sequence[str]) -> set[str]:
    same = {"i": "we", "are": "is", "were": "was"}
    stems = [
        stem(same.get(word, word)) for word in _strip_period_lead_ins(words) if word not in ARTICLES
    ]
    general = [NAME if word.startswith(NAME) else word for word in stems]
    return {*stems, *general, *map(" ".join, pairwise(["", *general, ""]))}


def _embedding_text(words: Sequence[str]) -> str:
    kept = (word for word in _strip_period_lead_ins(words) if word != PERIOD)
    return " ".join("it" if word.startswith(NAME) else word for word in kept)
