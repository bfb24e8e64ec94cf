"""Answers a question by quoting what was remembered."""

import re
from collections.abc import Sequence

from agents.providers.offline import english, moods
from agents.providers.offline.replies import escape
from agents.providers.offline.samples import Embed
from agents.providers.offline.spelling import stem
from agents.providers.offline.tokens import Tokens, tokenize, typed

_STAMP = re.compile(r"\[[^]]*\]\s*")
_ABOUT_ASKING = {"tell", "told", "say", "said", "remember", "remind", "know", "called", "name"}
_LONGEST = 500


def topics(tokens: Tokens) -> set[str]:
    return {stem(t.word)[:6] for t in tokens if t.word not in english.GRAMMAR | _ABOUT_ASKING}


def body(memory: str) -> str:
    return _STAMP.sub("", memory[:_LONGEST], count=1)


def is_answer(memory: str) -> bool:
    text = body(memory)
    tokens = tokenize(text)
    if moods.is_telling(tokens):
        return True
    return len(tokens) > 2 and not moods.is_question(text, tokens) and not moods.small_talk(tokens)


def quote(question: Tokens, memories: Sequence[str], embed: Embed, *, strictly: bool) -> str | None:
    """The best one or two of `memories`, in their own order, if any bears on the question."""
    wanted = topics(question)
    if not memories or (strictly and len(wanted) < 2):
        return None
    vectors = embed([typed(question), *map(body, memories)])
    scores = [
        float(vector @ vectors[0])
        + 0.4 * len(wanted & topics(tokenize(body(memory)))) / max(len(wanted), 1)
        for memory, vector in zip(memories, vectors[1:], strict=True)
    ]
    floor = max(0.9 if strictly else 0.5, max(scores) - 0.15)
    best = [memory for memory, score in zip(memories, scores, strict=True) if score >= floor]
    quotes = [f"> {escape(each[:_LONGEST])}{'…' * (len(each) > _LONGEST)}" for each in best[:2]]
    return "\n\n".join(["From what I remember:", *quotes]) if quotes else None
