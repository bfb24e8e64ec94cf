"""Tells commands, questions, statements and small talk apart, by their form alone."""

import re
from itertools import pairwise

from agents.providers.offline import english
from agents.providers.offline.tokens import Tokens, spoken

_HELLO = "hi|hello|hey|hiya|howdy|yo|good (?:morning|afternoon|evening)|morning|evening|afternoon"
_THANKS = "thanks?(?: you)?(?: a lot| so much| very much)?|many thanks|cheers|ta|thx|ty"
_FINE = "ok|okay|great|cool|nice(?: 1)?|perfect|brilliant|lovely|awesome|good|got it|right|alright"
_ASIDE = f"{_HELLO}|{_THANKS}|{_FINE}|please|mate|so|and|also|now|just|oh|um|actually|quickly|then"
_REQUEST = (
    "(?:can|could|would|will) you|(?:i|we) (?:want|need|would like)(?: you)? to|need to|let us"
    "|go ahead and|kindly|do me a favou?r and"
)
_OPENING = re.compile(f"(?:(?:{_ASIDE}|(?P<request>{_REQUEST})) )*")
_CLOSING = re.compile(f"(?: (?:{_THANKS}|please|for me|for us|mate|right now|now|asap))*$")
_SMALL_TALK = {
    "greeting": f"(?:{_HELLO})(?: there| again| mate)?(?: how are you)?|how are you",
    "thanks": f"(?:(?:{_THANKS}|{_FINE}|that is|that helps|mate|all|bye|goodbye|see you) ?)+",
    "yes": "(?:(?:yes|yeah|yep|yup|y|sure|please|do it|go ahead|confirm|thanks) ?)+",
    "no": "(?:(?:no|nope|nah|cancel|stop|never mind|nevermind|forget it|leave it|thanks) ?)+",
    "help": f"(?:(?:{_HELLO}) )?(?:help(?: me)?(?: please)?|(?:who|what) are you|how does this work"
    "|what (?:else |things )?(?:can|do) (?:you|i) (?:do|ask|say|help)(?: (?:you|me|with|for|here))*"
    "|(?:how )?can you help(?: me)?|what are (?:my options|your \\w+))",
}
_TELLING = re.compile(
    r"(?:remember|note|fyi|keep in mind|bear in mind|do not forget|for the record|make a note)\b"
    r"(?! (?:who|what|when|where|which|how)\b)"
)
_WISH = re.compile(
    r"\b(?:(?:i|we) (?:\w+ )?(?:want|need|would|wonder|wondering)|(?:show|tell|give|get) (?:me|us)"
    r"|asking|wants to know|let (?:me|us)"
    r"|(?:can|could|would) (?:you|i|we)|(?:do|did|have) (?:i|we))\b"
)
_SEEKING = {"any", "anything", "show", "list", "check", "look", "find", "give", "tell", "remind"}
_VERBS = (english.AUXILIARIES - {"may", "can"}) | english.TELLING_VERBS


def small_talk(tokens: Tokens) -> str | None:
    text = spoken(tokens)
    return next((kind for kind, form in _SMALL_TALK.items() if re.fullmatch(form, text)), None)


def without_courtesies(tokens: Tokens) -> tuple[Tokens, bool]:
    """The heart of a sentence, and whether it was put as a request, such as "could you"."""
    text = " ".join("?" if token.quoted else token.word for token in tokens)
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text)
    assert opening
    assert closing
    heart = tokens[len(opening[0].split()) : len(tokens) - len(closing[0].split())]
    return heart or tokens, bool(opening["request"]) or "please" in closing[0]


def is_telling(tokens: Tokens) -> bool:
    """Whether the sentence begins as "remember that" does."""
    return bool(_TELLING.match(spoken(without_courtesies(tokens)[0])))


def is_question(text: str, tokens: Tokens) -> bool:
    heart, request = without_courtesies(tokens)
    if "?" in text or request or _WISH.search(spoken(tokens)):
        return True
    openers = [token.word for at, token in enumerate(heart) if at == 0 or token.after_pause]
    asking = any(token.word in english.ASKING - {"when", "who", "where"} for token in heart)
    return asking or bool({*openers} & (english.ASKING | english.AUXILIARIES | _SEEKING))


def is_statement(text: str, tokens: Tokens) -> bool:
    """Whether the sentence has a subject and a verb, and asks nothing."""
    if not tokens or is_question(text, tokens):
        return False
    words = [token.word for token in without_courtesies(tokens)[0]]
    verbs = (word in _VERBS and before != "that" for before, word in pairwise(words[:-1]))
    return words[0] in ("i", "we", "they", "he", "she") or any(verbs)
