"""Answers a question by quoting what was remembered."""

import re
from collections.abc import Sequence

from agents.providers.offline import english, sentences
from agents.providers.offline.replies import escape
from agents.providers.offline.router import Embed
from agents.providers.offline.sentences import Tokens, as_typed, tokenize
from agents.providers.offline.vocabulary import stem

_DATE_PREFIX = re.compile(r"\[[^]]*\]\s*")
_RECALL_WORDS = {"tell", "told", "say", "said", "remember", "remind", "know", "called", "name"}
_MAX_CHARACTERS = 500
_MIN_RELEVANCE = 0.5  # Cosine similarity, plus a share for the words in common.
_MAX_QUOTES = 3


def _topics(tokens: Tokens) -> set[str]:
    return {stem(t.word)[:6] for t in tokens if t.word not in english.STOP_WORDS | _RECALL_WORDS}


def strip_date(memory: str) -> str:
    return _DATE_PREFIX.sub("", memory[:_MAX_CHARACTERS], count=1)


def is_informative(memory: str) -> bool:
    text = strip_date(memory)
    tokens = tokenize(text)
    if sentences.is_note(tokens):
        return True
    return (
        len(tokens) > 2
        and not sentences.is_question(text, tokens)
        and not sentences.small_talk_kind(tokens)
    )


def quote_memories(
    question: Tokens, memories: Sequence[str], embed: Embed, *, strictly: bool
) -> str | None:
    """Those of `memories` relevant to the question, newest first. One day's come oldest first."""
    wanted = _topics(question)
    if not memories or (strictly and len(wanted) < 2):
        return None
    newest_first = sorted(memories, key=_date_prefix)[::-1]
    about = [_topics(tokenize(strip_date(memory))) for memory in newest_first]
    vectors = embed([as_typed(question), *map(strip_date, newest_first)])
    scores = [
        float(vector @ vectors[0]) + 0.4 * len(wanted & words) / max(len(wanted), 1)
        for words, vector in zip(about, vectors[1:], strict=True)
    ]
    if max(scores) < (0.9 if strictly else _MIN_RELEVANCE):
        return None
    best = scores.index(max(scores))
    # A later statement seldom repeats the question's words: "we switched milk to Muller".
    floors = [
        _MIN_RELEVANCE if at < best else max(_MIN_RELEVANCE, scores[best] - 0.15)
        for at in range(len(scores))
    ]
    chosen = [at for at, score in enumerate(scores) if score >= floors[at]]
    chosen = [at for at in chosen if not any(about[x] == about[at] for x in chosen if x < at)]
    if best in chosen[_MAX_QUOTES:]:
        chosen[_MAX_QUOTES - 1] = best
    texts = [newest_first[at] for at in chosen[:_MAX_QUOTES]]
    quotes = [
        f"> {escape(each[:_MAX_CHARACTERS])}{'…' * (len(each) > _MAX_CHARACTERS)}" for each in texts
    ]
    order = ", newest first" if len(quotes) > 1 else ""
    return "\n\n".join([f"From what I remember{order}:", *quotes])


def _date_prefix(memory: str) -> str:
    stamp = _DATE_PREFIX.match(memory)
    return stamp[0] if stamp else ""
