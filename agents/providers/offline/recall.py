"""Answers a question by quoting what was remembered."""

import re
from collections.abc import Sequence

from agents.kernel.markdown import escape
from agents.kernel.messages import Context
from agents.providers.offline import english, sentences
from agents.providers.offline.router import Embed
from agents.providers.offline.sentences import Tokens, as_typed, tokenize
from agents.providers.offline.vocabulary import stem
from memory.text.statements import is_correction, traits

_DATE_PREFIX = re.compile(r"\[[^]]*\]\s*")
_VALUE = re.compile(r"\b(?:to|is|are|it's|use|from|at|meant)\b", re.I)  # A new value follows.
_RECALL_WORDS = {"tell", "told", "say", "said", "remember", "remind", "know", "called", "name"}
_MAX_CHARACTERS = 600
_MIN_RELEVANCE = 0.5  # Cosine similarity, plus a share for the words in common.
_MAX_QUOTES, _MAX_TURNS = 3, 4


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


def list_memories(context: Sequence[Context]) -> str | None:
    """The answer to "What do you know about me?" or "Where did we leave off?", if it was asked."""
    kinds = {each.kind for each in context}
    if "last_conversation" in kinds:
        who = {"memory": "You", "earlier_answer": "I"}
        if not (turns := [each for each in context if each.kind in who][-_MAX_TURNS:]):
            return "I remember no earlier conversation."
        quotes = [_quote(f"{who[each.kind]} said: {strip_date(each.text)}") for each in turns]
        day = _date_prefix(turns[-1].text).strip("[] ")
        return "\n\n".join([f"Our last conversation, on {day}, ended like this:", *quotes])
    if "about_person" in kinds:
        if not (known := [x.text for x in context if x.kind in ("profile", "memory")]):
            return "Nothing yet. What you tell me about yourself, I will remember."
        more = ["There is more on the Memory page."] * ("memory_notice" in kinds)
        return "\n\n".join(["This is what you have told me:", *map(_quote, known), *more])
    return None


def quote_traits(question: Tokens, context: Sequence[Context]) -> str | None:
    """For "Do I have any allergies?": what they said of themselves, with all its topics."""
    wanted = {x.word[:6] for x in question if x.word not in english.STOP_WORDS - {"name"}}
    if not wanted or not {"i", "my"} & {each.word for each in question}:
        return None
    said = [x.text for x in context if x.kind in ("profile", "memory")]
    quotes = [
        _quote(text)
        for text in sorted(said, key=_date_prefix)[::-1]
        if wanted <= {each.word[:6] for each in tokenize(text)} and any(traits(strip_date(text)))
    ]
    order = ", newest first" if len(quotes) > 1 else ""
    return "\n\n".join([f"From what I remember{order}:", *quotes]) if quotes else None


def quote_memories(
    question: Tokens, memories: Sequence[str], embed: Embed, *, names: Tokens, strictly: bool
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
    subject, floor = wanted & about[best], max(_MIN_RELEVANCE, scores[best] - 0.15)
    if subject and names and subject.isdisjoint(_topics(names)):  # Cola's supplier is not milk's.
        return None
    chosen: list[int] = []
    for at in reversed(range(len(scores))):
        # The coffee supplier is close in meaning to the milk supplier, and is no answer.
        matches = subject <= about[at] and scores[at] >= (_MIN_RELEVANCE if at < best else floor)
        follows = at + 1 in chosen
        if matches or (chosen and _corrects(newest_first[at], about[best], follows=follows)):
            chosen.insert(0, at)
    chosen = [at for at in chosen if not any(about[x] == about[at] for x in chosen if x < at)]
    if best in chosen[_MAX_QUOTES:]:
        chosen[_MAX_QUOTES - 1] = best
    quotes = [_quote(newest_first[at]) for at in chosen[:_MAX_QUOTES]]
    order = ", newest first" if len(quotes) > 1 else ""
    return "\n\n".join([f"From what I remember{order}:", *quotes])


def _corrects(memory: str, topics: set[str], *, follows: bool) -> bool:
    """ "We switched milk to Muller" names its subject. "We switched to Muller" must come next."""
    text = strip_date(memory)
    before_value = _VALUE.split(text, maxsplit=1)[0]
    named = _topics([each for each in tokenize(before_value) if not is_correction(each.word)])
    return is_correction(text) and (named <= topics if named else follows)


def _quote(memory: str) -> str:
    text = " ".join(memory[:_MAX_CHARACTERS].split())
    return f"> {escape(text)}{'…' * (len(memory) > _MAX_CHARACTERS)}"


def _date_prefix(memory: str) -> str:
    stamp = _DATE_PREFIX.match(memory)
    return stamp[0] if stamp else ""
