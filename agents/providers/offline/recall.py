"""Answers a question by quoting what was remembered."""

import re
from collections.abc import Sequence

from agents.providers.offline import english, sentences
from agents.providers.offline.replies import escape
from agents.providers.offline.router import Embed
from agents.providers.offline.sentences import Tokens, tokenize, typed
from agents.providers.offline.vocabulary import stem

_STAMP = re.compile(r"\[[^]]*\]\s*")
_ABOUT_ASKING = {"tell", "told", "say", "said", "remember", "remind", "know", "called", "name"}
_LONGEST = 500
_BEARS = 0.5  # The least score of a memory that bears on a question.
_MOST_QUOTES = 3


def topics(tokens: Tokens) -> set[str]:
    return {stem(t.word)[:6] for t in tokens if t.word not in english.GRAMMAR | _ABOUT_ASKING}


def body(memory: str) -> str:
    return _STAMP.sub("", memory[:_LONGEST], count=1)


def is_answer(memory: str) -> bool:
    text = body(memory)
    tokens = tokenize(text)
    if sentences.is_telling(tokens):
        return True
    return (
        len(tokens) > 2
        and not sentences.is_question(text, tokens)
        and not sentences.small_talk(tokens)
    )


def quote(question: Tokens, memories: Sequence[str], embed: Embed, *, strictly: bool) -> str | None:
    """Those of `memories` that bear on the question, newest first. One day's come oldest first."""
    wanted = topics(question)
    if not memories or (strictly and len(wanted) < 2):
        return None
    newest_first = sorted(memories, key=_day)[::-1]
    about = [topics(tokenize(body(memory))) for memory in newest_first]
    vectors = embed([typed(question), *map(body, newest_first)])
    scores = [
        float(vector @ vectors[0]) + 0.4 * len(wanted & words) / max(len(wanted), 1)
        for words, vector in zip(about, vectors[1:], strict=True)
    ]
    if max(scores) < (0.9 if strictly else _BEARS):
        return None
    best = scores.index(max(scores))
    # A later statement seldom repeats the question's words: "we switched milk to Muller".
    floors = [
        _BEARS if at < best else max(_BEARS, scores[best] - 0.15) for at in range(len(scores))
    ]
    chosen = [at for at, score in enumerate(scores) if score >= floors[at]]
    chosen = [at for at in chosen if not any(about[x] == about[at] for x in chosen if x < at)]
    if best in chosen[_MOST_QUOTES:]:
        chosen[_MOST_QUOTES - 1] = best
    texts = [newest_first[at] for at in chosen[:_MOST_QUOTES]]
    quotes = [f"> {escape(each[:_LONGEST])}{'…' * (len(each) > _LONGEST)}" for each in texts]
    order = ", newest first" if len(quotes) > 1 else ""
    return "\n\n".join([f"From what I remember{order}:", *quotes])


def _day(memory: str) -> str:
    stamp = _STAMP.match(memory)
    return stamp[0] if stamp else ""
