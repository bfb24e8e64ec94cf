"""Splits a message into tokens, and tells questions, statements and small talk apart by form."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

from agents.providers.offline import english
from memory.text.dates.words import CARDINALS

_TOKEN = re.compile(
    r"""
      (?P<quoted> "[^"]+" | (?<!\w)'[^']+'(?!\w) )
    | \d{4}[-/]\d\d?(?:[-/]\d\d?)?\b | \d\d?[-/.]\d\d?[-/.]\d{2,4}\b | \d\d?/\d+\b
    | (?: (?P<sign> (?<![\w.])[-+] | \+ ) | x(?=\d) )? (?P<symbol> [£$€]\ ? )?
      (?P<digits> (?: \d{1,3}(?:,\d{3})+ | \d+ ) (?:\.\d+)? | (?<![\w.])\.\d+ )
      (?P<suffix> [p€¢x] )? (?! [\w%] | [.,]\d )
    | w/o\b | (?!top-)[a-z]+-\d[\w-]* | \d+[.,]\d\w*%? | \w+(?:'\w+)?%? | [&@=%]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CLITICS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am"}
_SYMBOLS = {"&": "and", "@": "at", "=": "to", "%": "percent"}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_POUNDS = {"pound", "pounds", "quid", "dollar", "dollars", "buck", "bucks", "euro", "euros"}
_PENCE = {"p", "pence", "cent", "cents"}

_HELLO = "hi|hello|hey|hiya|howdy|yo|good (?:morning|afternoon|evening)|morning|evening|afternoon"
_THANKS = "thanks?(?: you)?(?: a lot| so much| very much)?|many thanks|cheers|ta|thx|ty"
_APPROVAL = (
    "ok|okay|great|cool|nice(?: 1)?|perfect|brilliant|lovely|awesome|good|got it|right|alright"
)
_FILLER = (
    f"{_HELLO}|{_THANKS}|{_APPROVAL}|please|mate|so|and|also|now|just|oh|um|actually|quickly|then"
)
_REQUEST = (
    "(?:can|could|would|will) you|(?:i|we) (?:want|need|would like)(?: you)? to|need to|let us"
    "|go ahead and|kindly|do me a favou?r and"
)
_OPENING = re.compile(f"(?:(?:{_FILLER}|(?P<request>{_REQUEST})) )*")
_CLOSING = re.compile(f"(?: (?:{_THANKS}|please|for me|for us|mate|right now|now|asap))*$")
_SMALL_TALK = {
    "greeting": f"(?:{_HELLO})(?: there| again| mate)?(?: how are you)?|how are you",
    "thanks": f"(?:(?:{_THANKS}|{_APPROVAL}|that is|that helps|mate|all|bye|goodbye|see you) ?)+",
    "yes": "(?:(?:yes|yeah|yep|yup|y|sure|please|do it|go ahead|confirm|thanks) ?)+",
    "no": "(?:(?:no|nope|nah|cancel|stop|never mind|nevermind|forget it|leave it|thanks) ?)+",
    "help": f"(?:(?:{_HELLO}) )?(?:help(?: me)?(?: please)?|(?:who|what) are you|how does this work"
    "|what (?:else |things )?(?:can|do) (?:you|i) (?:do|ask|say|help)(?: (?:you|me|with|for|here))*"
    "|(?:how )?can you help(?: me)?|what are (?:my options|your \\w+))",
}
_NOTE = re.compile(
    r"(?:remember|note|fyi|keep in mind|bear in mind|do not forget|for the record|make a note)\b"
    r"(?! (?:who|what|when|where|which|how)\b)"
)
_INDIRECT_QUESTION = re.compile(
    r"\b(?:(?:i|we) (?:\w+ )?(?:want|need|would|wonder|wondering)|(?:show|tell|give|get) (?:me|us)"
    r"|asking|wants to know|let (?:me|us)"
    r"|(?:can|could|would) (?:you|i|we)|(?:do|did|have) (?:i|we))\b"
)
_QUESTION_OPENERS = english.QUESTION_WORDS | english.AUXILIARIES
_QUESTION_OPENERS |= english.word_set("any anything show list check look find give tell remind")
_FINITE_VERBS = (english.AUXILIARIES - {"may", "can"}) | english.STATEMENT_VERBS


@dataclass(frozen=True)
class Token:
    """A word or a number, with how it was typed."""

    word: str  # In lower case and spelt out; a number's digits.
    text: str  # As typed.
    gap: str = " "  # What was typed before it.
    number: Decimal | None = None
    money: bool = False
    signed: bool = False
    quoted: bool = False
    capital: bool = False  # Capitalised by choice, as a name is.

    @property
    def whole(self) -> int | None:
        if self.number is None or self.money or "." in self.word:
            return None
        return int(self.number)

    @property
    def after_pause(self) -> bool:
        return bool(re.search(r"[,;:.!?()\n—–]|\s-\s", self.gap))


Tokens = Sequence[Token]


def tokenize(text: str) -> list[Token]:
    """Short forms are expanded, and a number in several words becomes one token."""
    text = unicodedata.normalize("NFC", text).translate(str.maketrans("‘’“”−", "''\"\"-"))
    tokens = list(_split(text))
    for join in (_join_number_words, _join_multiple, _join_money):
        joined: list[Token] = []
        while tokens:
            length, token = join(tokens) or (1, tokens[0])
            joined.append(token)
            tokens = tokens[length:]
        tokens = joined
    return tokens


def as_typed(tokens: Tokens) -> str:
    return " ".join("".join(t.gap * bool(i) + t.text for i, t in enumerate(tokens)).split())


def as_words(tokens: Tokens) -> str:
    """Normalised, for matching: in lower case, spelt out, and with single spaces."""
    return " ".join(token.word for token in tokens)


def _split(text: str) -> Iterator[Token]:
    end, mixed_case = 0, any(word.islower() for word in text.split())
    for found in _TOKEN.finditer(text):
        raw, word = found[0], found[0].lower()
        gap, first, end = text[end : found.start()], end == 0, found.end()
        if found["quoted"]:
            yield Token(word[1:-1], raw[1:-1], gap, quoted=True)
        elif found["digits"]:
            number = Decimal((found["sign"] or "") + found["digits"].replace(",", ""))
            suffix = (found["suffix"] or "").lower().replace("x", "")
            number = number.scaleb(-2) if suffix in ("p", "¢") else number
            money, signed = bool(found["symbol"] or suffix), bool(found["sign"])
            yield Token(str(number), raw, gap, number, money, signed)
        else:
            head, *rest = _expand(word).split()
            opens = first or bool(re.search(r"[.?!]", gap))
            capital = mixed_case and not opens and raw[0].isupper() and head != "i"
            yield Token(head, raw, gap, capital=capital)
            yield from (Token(more, "", "") for more in rest)


def _expand(word: str) -> str:
    if word in english.SHORT_FORMS or word in _SYMBOLS:
        return english.SHORT_FORMS.get(word) or _SYMBOLS[word]
    for ending, meaning in _CLITICS.items():
        if word.endswith(ending) and word.removesuffix(ending) in english.STOP_WORDS:
            return f"{word.removesuffix(ending)} {meaning}"
    stem = word.removesuffix("'s")
    return f"{stem} is" if stem != word and stem in english.STOP_WORDS else stem


def _number_token(tokens: Tokens, value: Decimal | int, money: bool = False) -> tuple[int, Token]:
    number = Decimal(value)
    token = replace(tokens[0], word=str(number), text=as_typed(tokens), number=number, money=money)
    return len(tokens), token


def _lookahead(tokens: Tokens, count: int) -> list[str]:
    """The next few words, up to any punctuation, padded with empty ones."""
    words: list[str] = []
    for token in tokens[:count]:
        if token.quoted or (words and token.after_pause):
            break
        words.append(token.word)
    return words + [""] * (count + 2 - len(words))


def _join_number_words(tokens: Tokens) -> tuple[int, Token] | None:
    words = _lookahead(tokens, 8)
    for half in (["half", "a", "dozen"], ["a", "half", "dozen"], ["half", "dozen"]):
        if words[: len(half)] == half:
            return _number_token(tokens[: len(half)], 6)
    value, at = _below_hundred(words, 0)
    if not at and words[1] in SCALES and (words[0] == "a" or tokens[0].whole):
        value, at = tokens[0].whole or 1, 1
    if words[at] in SCALES:
        value, at = (value if at else 1) * SCALES[words[at]], at + 1
        more, end = _below_hundred(words, at + (words[at] == "and"))
        if more and words[at - 1] != "dozen" and words[end] not in SCALES:
            value, at = value + more, end
    return _number_token(tokens[:at], value) if at else None


def _below_hundred(words: list[str], at: int) -> tuple[int, int]:
    if words[at] not in CARDINALS:
        return 0, at
    value, units = CARDINALS[words[at]], CARDINALS.get(words[at + 1], 0)
    return (value + units, at + 2) if value >= 20 and 0 < units < 10 else (value, at + 1)


def _join_multiple(tokens: Tokens) -> tuple[int, Token] | None:
    """Two cases of 24."""
    words = _lookahead(tokens, 4)
    if (
        words[1] in english.BULK_UNITS
        and words[2] == "of"
        and words[3]
        and tokens[0].whole
        and tokens[3].whole
    ):
        return _number_token(tokens[:4], tokens[0].whole * tokens[3].whole)
    return None


def _join_money(tokens: Tokens) -> tuple[int, Token] | None:
    words, number = _lookahead(tokens, 4), tokens[0].number
    if number is None:
        return None
    if words[1] in _PENCE:
        return _number_token(tokens[:2], number.scaleb(-2), money=True)
    if words[1] not in _POUNDS:
        return None
    # Two pounds fifty.
    if words[2].isdigit() and len(words[2]) == 2:
        length = 4 if words[3] in _PENCE else 3
        return _number_token(tokens[:length], number + Decimal(words[2]).scaleb(-2), money=True)
    return _number_token(tokens[:2], number, money=True)


def small_talk_kind(tokens: Tokens) -> str | None:
    text = as_words(tokens)
    return next((kind for kind, form in _SMALL_TALK.items() if re.fullmatch(form, text)), None)


def strip_courtesies(tokens: Tokens) -> tuple[Tokens, bool]:
    """The sentence without greetings and thanks, and whether it is a request ("could you")."""
    text = " ".join("?" if token.quoted else token.word for token in tokens)
    opening = _OPENING.match(text)
    closing = _CLOSING.search(text)
    assert opening
    assert closing
    core = tokens[len(opening[0].split()) : len(tokens) - len(closing[0].split())]
    return core or tokens, bool(opening["request"]) or "please" in closing[0]


def is_note(tokens: Tokens) -> bool:
    """Whether the sentence begins as "remember that" does."""
    return bool(_NOTE.match(as_words(strip_courtesies(tokens)[0])))


def is_question(text: str, tokens: Tokens) -> bool:
    core, request = strip_courtesies(tokens)
    if "?" in text or request or _INDIRECT_QUESTION.search(as_words(tokens)):
        return True
    openers = [token.word for at, token in enumerate(core) if at == 0 or token.after_pause]
    asking = any(token.word in english.QUESTION_WORDS - {"when", "who", "where"} for token in core)
    return asking or bool({*openers} & _QUESTION_OPENERS)


def is_statement(text: str, tokens: Tokens) -> bool:
    """Whether the sentence has a subject and a verb, and asks nothing."""
    if not tokens or is_question(text, tokens):
        return False
    words = [token.word for token in strip_courtesies(tokens)[0]]
    verbs = (word in _FINITE_VERBS and before != "that" for before, word in pairwise(words[:-1]))
    return words[0] in ("i", "we", "they", "he", "she") or any(verbs)
