"""Tells a question from a request to act, by its words alone."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from agents.capabilities.governance import lexicon
from agents.capabilities.governance.decisions import CLASSIFIED, Mode, check_mode
from agents.capabilities.governance.words import check_phrases, folded, is_unspaced, mentioned
from agents.kernel.phases import Capability, Turn

Label = Literal["knowledge", "action", "ambiguous"]
TEXT_LIMIT = 2000  # A longer message is likely to hold pasted text, whose verbs are not requests.

_SENTENCE = re.compile(r"[^.!?;\n。！？]+[?？]?")
_CLAUSE_END = re.compile(rf"[,:，、]|\b(?:{'|'.join(lexicon.JOINS)})\b")
_WORD = re.compile(r"\w[\w'-]*")


@dataclass(frozen=True)
class Intent:
    label: Label
    cues: tuple[str, ...] = ()  # From the lexicon, so that a record of them quotes nobody.


def classify(text: str, action_words: Collection[str] = ()) -> Intent:
    """A message with signs of both kinds, or of neither, is ambiguous."""
    if len(text) > TEXT_LIMIT:
        return Intent("ambiguous")
    actions = (*map(folded, action_words), *lexicon.ACTIONS)
    signs = [sign for each in _SENTENCE.findall(folded(text)) for sign in _signs(each, actions)]
    if any(label == "action" for label, _ in signs):
        signs += [("knowledge", cue) for cue in mentioned(lexicon.ALLUSIONS, text)]
    labels = {label for label, _ in signs}
    cues = tuple(dict.fromkeys(cue for _, cue in signs))
    return Intent(labels.pop() if len(labels) == 1 else "ambiguous", cues)


def _signs(sentence: str, actions: Sequence[str]) -> Iterator[tuple[Label, str]]:
    requested = False
    if is_unspaced(sentence):
        yield from (("action", cue) for cue in actions if is_unspaced(cue) and cue in sentence)
        yield from (("knowledge", x) for x in lexicon.QUESTIONS if is_unspaced(x) and x in sentence)
    for clause in _CLAUSE_END.split(sentence):
        words, polite = " ".join(_WORD.findall(clause)), False
        while courtesy := _opening(words, lexicon.COURTESIES):
            words, polite = words[len(courtesy) + 1 :], True
        last = words.rpartition(" ")[2]
        if cue := _opening(words, lexicon.QUESTIONS):
            yield "knowledge", cue
        elif cue := _opening(words, actions):
            requested |= polite
            yield "action", cue
        elif polite and last in actions and last.endswith("en"):  # German ends with the verb.
            requested = True
            yield "action", last
        elif polite and words:  # A request, with a verb that is not known here.
            requested = True
    if sentence.endswith(("?", "？")) and not requested:
        yield "knowledge", "?"


def _opening(words: str, phrases: Sequence[str]) -> str | None:
    return next((x for x in phrases if f"{words} ".startswith((f"{x} ", f"{x}'"))), None)


class Classifying(Capability):
    """Memory reads `skips_recall` from the report. Skills do not, so they apply on every turn."""

    def __init__(self, mode: Mode, action_words: Collection[str] = ()) -> None:
        check_mode(mode)
        check_phrases("action_words", action_words)
        self.mode = mode
        self.action_words = action_words

    def assemble_prompt(self, turn: Turn) -> None:
        if self.mode != "off":
            intent = classify(turn.text, self.action_words)
            turn.report(
                CLASSIFIED,
                label=intent.label,
                cues=list(intent.cues),
                mode=self.mode,
                skips_recall=self.mode == "enforce" and intent.label == "action",
            )
