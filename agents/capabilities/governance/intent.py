"""Classifies a message's intent as a question or a request to act, from word lists alone.

The word lists cover English, Spanish, Portuguese, French, German, Chinese and Japanese. A word that
asks in one of these languages and commands in another is left out.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from agents.capabilities.governance.decisions import INTENT_CLASSIFIED, Mode, check_mode
from agents.capabilities.governance.phrases import (
    check_phrases,
    find_phrases,
    fold_case,
    is_unspaced,
)
from agents.kernel.phases import Capability, Turn

Label = Literal["knowledge", "action", "ambiguous"]
# A longer message is likely to hold pasted text, whose verbs are not requests.
MAX_TEXT_LENGTH = 2000

_SENTENCE = re.compile(r"[^.!?;\n。！？]+[?？]?")
_WORD = re.compile(r"\w[\w'-]*")


def _phrase_list(text: str) -> tuple[str, ...]:
    """Longest first, so that a phrase is found before the word that it begins with."""
    phrases = (" ".join(fold_case(each).split()) for each in text.split(","))
    return tuple(sorted(phrases, key=lambda phrase: (-len(phrase), phrase)))


ACTIONS = _phrase_list(
    """add, append, approve, archive, assign, book, buy, cancel, change, create, decrease, delete,
    deploy, disable, edit, enable, execute, forget, increase, install, lower, mark, move, order,
    pay, publish, put, raise, reduce, refund, register, remember that, remind me to, remove, rename,
    replace, reset, restart, run, save, schedule, send, set, start, stop, subtract, update, upload,
    write, actualiza, actualizar, agrega, agregar, añade, añadir, borra, borrar, cambia, cambiar,
    cancela, cancelar, crea, crear, ejecuta, ejecutar, elimina, eliminar, envía, enviar, guarda,
    olvida, pon, quita, registra, registrar, adicione, adiciona, adicionar, altere, apague, apagar,
    atualize, atualizar, cancele, crie, criar, envie, esqueça, exclua, remova, remover, ajoute,
    ajoutez, ajouter, annule, annulez, annuler, crée, créez, créer, enregistre, envoie, envoyez,
    envoyer, mets, mettez, mettre, modifie, modifiez, modifier, oublie, supprime, supprimez,
    supprimer, aktualisiere, aktualisieren, ändere, ändern, entferne, entfernen, erstelle,
    erstellen, füge, hinzufügen, lösche, löschen, schicke, schicken, sende, senden, setze, setzen,
    speichere, speichern, vergiss, 添加, 增加, 删除, 刪除, 创建, 建立, 更新, 修改, 发送, 發送, 取消,
    设置, 保存, 追加して, 削除して, 作成して, 更新して, 変更して, 送信して, 送って, 登録して"""
)
QUESTIONS = _phrase_list(
    """what, when, where, which, who, whose, why, how, is, are, was, were, did, does, do i, do we,
    do you, have i, have we, has, chart, compare, describe, explain, find, list, plot, show,
    summarise, summarize, tell me, remind me what, remind me who, remind me how, qué, cuál, cuáles,
    cuándo, cuánto, cuánta, cuántos, cuántas, cómo, dónde, quién, por qué, dime, explica, muestra,
    muéstrame, o que, qual, quais, quando, quanto, quantos, quantas, onde, quem, explique, mostre,
    combien, comment, où, pourquoi, quand, quel, quelle, quels, quelles, qui, qu'est-ce, est-ce,
    montre, montre-moi, wann, warum, welche, welcher, welches, wer, wie, wo, erkläre, zeig, zeige,
    什么, 什麼, 多少, 哪, 怎么, 怎麼, 如何, 谁, 誰, 吗, 嗎, 何, なぜ, どこ, どの, どう, いくつ,
    いくら, ですか, 教えて"""
)
# What may come before the verb of a request.
COURTESIES = _phrase_list(
    """please, kindly, now, also, just, ok, okay, hi, hey, can you, could you, would you, will you,
    i want to, i want you to, i need to, i need you to, i'd like to, i would like to, let's,
    por favor, puedes, podrías, quiero, pode, você pode, quero, peux-tu, pouvez-vous, veuillez,
    s'il te plaît, s'il vous plaît, je veux, bitte, kannst du, können sie, ich möchte"""
)
CONJUNCTIONS = _phrase_list("and, then, but, luego, depois, et, puis, und, dann")
# An action that has one of these cannot be done without recall.
BACK_REFERENCES = _phrase_list(
    """usual, usually, again, same, last time, as before, as always, told you, i said, we agreed,
    favourite, favorite, de siempre, otra vez, de sempre, de novo, d'habitude, habituelle, habituel,
    wie immer, übliche, üblichen, wieder, 上次, 照旧, いつもの, 前回"""
)

_CLAUSE_END = re.compile(rf"[,:，、]|\b(?:{'|'.join(CONJUNCTIONS)})\b")


@dataclass(frozen=True)
class Intent:
    label: Label
    cues: tuple[str, ...] = ()  # From the lexicon, so that a record of them quotes nobody.


def classify(text: str, action_words: Collection[str] = ()) -> Intent:
    """A message with signs of both kinds, or of neither, is ambiguous."""
    if len(text) > MAX_TEXT_LENGTH:
        return Intent("ambiguous")
    actions = (*map(fold_case, action_words), *ACTIONS)
    signs = [sign for each in _SENTENCE.findall(fold_case(text)) for sign in _cues(each, actions)]
    if any(label == "action" for label, _ in signs):
        signs += [("knowledge", cue) for cue in find_phrases(BACK_REFERENCES, text)]
    labels = {label for label, _ in signs}
    cues = tuple(dict.fromkeys(cue for _, cue in signs))
    return Intent(labels.pop() if len(labels) == 1 else "ambiguous", cues)


def _cues(sentence: str, actions: Sequence[str]) -> Iterator[tuple[Label, str]]:
    requested = False
    if is_unspaced(sentence):
        yield from (("action", cue) for cue in actions if is_unspaced(cue) and cue in sentence)
        yield from (("knowledge", x) for x in QUESTIONS if is_unspaced(x) and x in sentence)
    for clause in _CLAUSE_END.split(sentence):
        words, polite = " ".join(_WORD.findall(clause)), False
        while courtesy := _leading_phrase(words, COURTESIES):
            words, polite = words[len(courtesy) + 1 :], True
        last = words.rpartition(" ")[2]
        if cue := _leading_phrase(words, QUESTIONS):
            yield "knowledge", cue
        elif cue := _leading_phrase(words, actions):
            requested |= polite
            yield "action", cue
        elif polite and last in actions and last.endswith("en"):  # German ends with the verb.
            requested = True
            yield "action", last
        elif polite and words:  # A request, with a verb that is not known here.
            requested = True
    if sentence.endswith(("?", "？")) and not requested:
        yield "knowledge", "?"


def _leading_phrase(words: str, phrases: Sequence[str]) -> str | None:
    return next((x for x in phrases if f"{words} ".startswith((f"{x} ", f"{x}'"))), None)


class IntentClassifier(Capability):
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
                INTENT_CLASSIFIED,
                label=intent.label,
                cues=list(intent.cues),
                mode=self.mode,
                skips_recall=self.mode == "enforce" and intent.label == "action",
            )
