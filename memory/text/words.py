"""Splits text of any script into the terms that keyword search matches."""

import unicodedata
from functools import cache, lru_cache
from itertools import pairwise

import regex
from anyascii import anyascii
from py_rust_stemmers import SnowballStemmer

_STOP = """a about above after again against all am an and any are as at be because been before
    being below between both but by can could d did do does doing don down during each few for from
    further had has have having he her here hers herself him himself his how i if in into is it its
    itself just ll m me more most my myself no nor not now of off on once only or other our ours
    ourselves out over own re s same she should so some such t than that the their theirs them
    themselves then there these they this those through to too under until up ve very was we were
    what when where which while who whom why will with would you your yours yourself yourselves"""
STOP_WORDS = frozenset(_STOP.split())
MAX_NAME_UNITS = 4  # A name is looked up by this many of its first words.

# Korean has spaces, but joins its particles to the word.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_RUN = regex.compile(rf"(?V1)({_UNSPACED}+)|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+|\p{{So}}")
_LETTER = regex.compile(r"\P{M}\p{M}*")
_HAN = regex.compile(r"\p{Han}")
# Accents and vowel points are often left out. The marks of Thai or Hindi are part of the spelling.
_IGNORED = regex.compile(
    r"(?V1)[[\p{Cf}--\u200b]\p{Variation_Selector}\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]"
)
_PARTICLES = regex.compile(r"[\p{Hiragana}的了是我你他她它们吗呢么什谁哪这那在有和个怎何私]+")
# Letters such as ø, ł and đ, whose marks Unicode does not take apart.
_MARKED_LATIN = regex.compile(r"(?V1)[\p{Latin}--\p{ASCII}]")
_stemmer = cache(SnowballStemmer)


def fold_text(text: str) -> str:
    """Lower case, without accents or invisible characters."""
    if text.isascii():
        return text.lower()
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", _MARKED_LATIN.sub(lambda x: anyascii(x[0]).lower(), plain))


def terms(text: str) -> list[str]:
    """Stems of words. Without spaces: each two letters, and each Chinese character."""
    found: list[str] = []
    for run in _RUN.finditer(fold_text(text)):
        if run[1]:
            letters = _LETTER.findall(run[0])
            found += [first + second for first, second in pairwise(letters)]
            found += letters if len(letters) == 1 else _HAN.findall(run[0])
        elif run[0] not in STOP_WORDS:
            found.append(stem(run[0]))
    return found


def units(text: str) -> list[str]:
    """Words as they are spelt, or single letters where there are no spaces."""
    runs = _RUN.finditer(fold_text(text))
    return [unit for run in runs for unit in (_LETTER.findall(run[0]) if run[1] else [run[0]])]


def is_particle(term: str) -> bool:
    """Chinese and Japanese particles, which match anything, and may yet be part of a word."""
    return bool(_PARTICLES.fullmatch(term))


@lru_cache(maxsize=50_000)
def stem(word: str, language: str = "english") -> str:
    """A longer run of letters is known by its start, since a passage may end inside it."""
    return str(_stemmer(language).stem_word(word)) if len(word) < 40 else word[:100]
