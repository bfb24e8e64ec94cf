"""Chooses among tools by likeness to their examples, and learns from them what a name is like."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from agents.providers.offline.english import ARTICLES
from agents.providers.offline.examples import Example, ParsedTool, Slot
from agents.providers.offline.names import NAME, find_name_spans, mask_names
from agents.providers.offline.periods import PERIOD, mask_time_words
from agents.providers.offline.sentences import Token, Tokens, tokenize
from agents.providers.offline.vocabulary import Vocabulary, stem

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]

_MIN_SAMPLES = 20  # With fewer samples than this, nothing is known of what a name is like.
_COVARIANCE_SHRINKAGE = 0.04
_MIN_SIMILARITY = 0.5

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
_PERIOD_WITH_LEAD_IN = re.compile(rf"\b((back|in|for|on|over|during|from|the|so far) )*{PERIOD}")


def name_classifier(vocabulary: Vocabulary, embed: Embed) -> Callable[[str], bool]:
    """Tells a word that is surely a name, as "scales" is, from one that may be a typo."""
    if len(vocabulary.samples) < _MIN_SAMPLES or not vocabulary.query_words:
        return lambda word: False
    # A linear discriminant, between the samples and the words around them.
    groups = embed(vocabulary.samples), embed(vocabulary.query_words)
    middle = (groups[0].mean(axis=0) + groups[1].mean(axis=0)) / 2
    spread = sum((each - middle).T @ (each - middle) / len(each) for each in groups)
    spread = spread + _COVARIANCE_SHRINKAGE * np.eye(len(middle))
    direction = np.linalg.solve(spread, groups[0].mean(axis=0) - groups[1].mean(axis=0))
    return lambda word: bool((embed([word])[0] - middle) @ direction > 0.2)


@dataclass(frozen=True)
class Route:
    tool: ParsedTool
    example: Example  # The nearest.
    similarity: float  # From 0 to 1.


class Router:
    def __init__(self, tools: Sequence[ParsedTool], vocabulary: Vocabulary, embed: Embed) -> None:
        self.embed, self.vocabulary = embed, vocabulary
        rows = [
            text.lower().replace(" x", f" {NAME}").split() for text in _NO_TOOL_EXAMPLES.split(";")
        ]
        self.sources: list[tuple[ParsedTool, Example] | None] = [None] * len(rows)
        for tool in tools:
            for example in (x for x in tool.examples if not (x.clause or x.has_free_text)):
                for wording in example.wordings()[: 3 if tool.writes else None]:
                    rows.append(self._mask_example(wording, tool))
                    self.sources.append((tool, example))
        counts = Counter(feature for words in rows for feature in _features(words))
        self.columns = {feature: n for n, feature in enumerate(counts)}
        self.idf = np.log1p(len(rows) / np.array(list(counts.values())))
        self.points = self._vectorize(rows)

    def route(self, tokens: Tokens) -> Route | None:
        """`tokens` hold `NAME` and `PERIOD` in place of those."""
        similarity = self.points @ self._vectorize([list(map(_word, tokens))])[0]
        best = int(similarity.argmax())
        source = self.sources[best] if similarity[best] >= _MIN_SIMILARITY else None
        return source and Route(*source, float(similarity[best]))

    def _mask_example(self, wording: Sequence[str | Slot], tool: ParsedTool) -> list[str]:
        tokens: list[Token] = []
        for part in wording:
            if isinstance(part, str):
                tokens += tokenize(part)
            elif part.name in [each.name for each in tool.of_kind("integer", "number")]:
                tokens += tokenize("5")
            else:
                tokens.append(Token(NAME, ""))
        tokens = mask_time_words(tokens)
        spans = find_name_spans(
            tokens, lambda token: token.capital and self.vocabulary.is_name(token)
        )
        return [_word(token) for token in mask_names(tokens, spans)]

    def _vectorize(self, sentences: Sequence[Sequence[str]]) -> Vectors:
        """Rows whose dot product is half similarity of meaning and half similarity of words."""
        # A period says nothing of the tool.
        sentences = [_PERIOD_WITH_LEAD_IN.sub("", " ".join(words)).split() for words in sentences]
        words = np.zeros((len(sentences), len(self.columns)), dtype=np.float32)
        for row, sentence in zip(words, sentences, strict=True):
            for feature in _features(sentence) & self.columns.keys():
                column = self.columns[feature]
                row[column] = self.idf[column] * (0.5 if " " in feature else 1)
        words /= np.maximum(np.linalg.norm(words, axis=1, keepdims=True), 1e-9)
        meanings = self.embed([" ".join(each).replace(NAME, "it") for each in sentences])
        points: Vectors = np.hstack([meanings, words]) * np.float32(0.5**0.5)
        return points


def _word(token: Token) -> str:
    return "5" if token.number is not None else token.word


def _features(words: Sequence[str]) -> set[str]:
    same = {"i": "we", "are": "is", "were": "was"}
    stems = [stem(same.get(word, word)) for word in words if word not in ARTICLES]
    return {*stems, *map(" ".join, pairwise(["", *stems, ""]))}
