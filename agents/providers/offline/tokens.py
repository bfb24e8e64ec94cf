"""A sentence as words and numbers, each of which remembers how it was typed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from agents.providers.offline.english import AUXILIARIES, BULK, GRAMMAR, SHORT_FORMS
from memory.text.dates.words import CARDINALS

_TOKEN = re.compile(
    r"""
      (?P<quoted> "[^"]+" | (?<!\w)'[^']+'(?!\w) )
    | \d{4}[-/]\d\d?(?:[-/]\d\d?)?\b | \d\d?[-/.]\d\d?[-/.]\d{2,4}\b | \d\d?/\d+\b
    | (?: (?P<sign> (?<![\w.])[-+] | \+ ) | x(?=\d) )? (?P<symbol> [£$€]\ ? )?
      (?P<digits> (?: \d{1,3}(?:,\d{3})+ | \d+ ) (?:\.\d+)? | (?<![\w.])\.\d+ )
      (?P<suffix> [p€¢x] )? (?! [\w%] | [.,]\d )
    | (?!top-)[a-z]+-\d[\w-]* | \d+[.,]\d\w*%? | \w+(?:'\w+)?%? | [&@=]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ENDINGS = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would", "'m": "am"}
_SYMBOLS = {"&": "and", "@": "at", "=": "to"}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 1000}
_POUNDS = {"pound", "pounds", "quid", "dollar", "dollars", "buck", "bucks", "euro", "euros"}
_PENCE = {"p", "pence", "cent", "cents"}


@dataclass(frozen=True)
class Token:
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
    text = unicodedata.normalize("NFC", text).translate(str.maketrans("‘’“”−", "''\"\"-"))
    tokens = list(_split(text))
    for join in (_number_in_words, _multiple, _money):
        joined: list[Token] = []
        while tokens:
            length, token = join(tokens) or (1, tokens[0])
            joined.append(token)
            tokens = tokens[length:]
        tokens = joined
    return tokens


def typed(tokens: Tokens) -> str:
    """The tokens as they were typed."""
    return " ".join("".join(t.gap * bool(i) + t.text for i, t in enumerate(tokens)).split())


def spoken(tokens: Tokens) -> str:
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
            head, *rest = _spelt_out(word).split()
            opens = first or bool(re.search(r"[.?!]", gap))
            capital = mixed_case and not opens and raw[0].isupper() and head != "i"
            yield Token(head, raw, gap, capital=capital)
            yield from (Token(more, "", "") for more in rest)


def _spelt_out(word: str) -> str:
    if word in SHORT_FORMS or word in _SYMBOLS:
        return SHORT_FORMS.get(word) or _SYMBOLS[word]
    for ending, meaning in _ENDINGS.items():
        if word.endswith(ending) and word.removesuffix(ending) in GRAMMAR | AUXILIARIES:
            return f"{word.removesuffix(ending)} {meaning}"
    stem = word.removesuffix("'s")
    return f"{stem} is" if stem != word and stem in GRAMMAR else stem


def _joined(tokens: Tokens, value: Decimal | int, money: bool = False) -> tuple[int, Token]:
    number = Decimal(value)
    token = replace(tokens[0], word=str(number), text=typed(tokens), number=number, money=money)
    return len(tokens), token


def _phrase(tokens: Tokens, most: int) -> list[str]:
    """The next few words, up to any punctuation, padded with empty ones."""
    words: list[str] = []
    for token in tokens[:most]:
        if token.quoted or (words and token.after_pause):
            break
        words.append(token.word)
    return words + [""] * (most + 2 - len(words))


def _number_in_words(tokens: Tokens) -> tuple[int, Token] | None:
    words = _phrase(tokens, 8)
    for half in (["half", "a", "dozen"], ["a", "half", "dozen"], ["half", "dozen"]):
        if words[: len(half)] == half:
            return _joined(tokens[: len(half)], 6)
    value, at = _below_hundred(words, 0)
    if not at and words[1] in SCALES and (words[0] == "a" or tokens[0].whole):
        value, at = tokens[0].whole or 1, 1
    if words[at] in SCALES:
        value, at = (value if at else 1) * SCALES[words[at]], at + 1
        more, end = _below_hundred(words, at + (words[at] == "and"))
        if more and words[at - 1] != "dozen" and words[end] not in SCALES:
            value, at = value + more, end
    return _joined(tokens[:at], value) if at else None


def _below_hundred(words: list[str], at: int) -> tuple[int, int]:
    if words[at] not in CARDINALS:
        return 0, at
    value, units = CARDINALS[words[at]], CARDINALS.get(words[at + 1], 0)
    return (value + units, at + 2) if value >= 20 and 0 < units < 10 else (value, at + 1)


def _multiple(tokens: Tokens) -> tuple[int, Token] | None:
    """Two cases of 24."""
    words = _phrase(tokens, 4)
    if words[1] in BULK and words[2] == "of" and words[3] and tokens[0].whole and tokens[3].whole:
        return _joined(tokens[:4], tokens[0].whole * tokens[3].whole)
    return None


def _money(tokens: Tokens) -> tuple[int, Token] | None:
    words, number = _phrase(tokens, 4), tokens[0].number
    if number is None:
        return None
    if words[1] in _PENCE:
        return _joined(tokens[:2], number.scaleb(-2), money=True)
    if words[1] not in _POUNDS:
        return None
    # Two pounds fifty.
    if words[2].isdigit() and len(words[2]) == 2:
        length = 4 if words[3] in _PENCE else 3
        return _joined(tokens[:length], number + Decimal(words[2]).scaleb(-2), money=True)
    return _joined(tokens[:2], number, money=True)
