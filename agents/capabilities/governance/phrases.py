"""Finds words in a person's text, in any script. Letter case is ignored, and accents are not."""

import re
import unicodedata
from collections.abc import Collection

# Chinese and Japanese put no space between words.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"


def fold_case(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold()).replace("’", "'")


def is_unspaced(text: str) -> bool:
    return bool(re.search(f"[{_UNSPACED}]", text))


def find_phrases(phrases: Collection[str], text: str) -> list[str]:
    """The phrases that the text has as whole words."""
    text = fold_case(text)
    possible = (x for x in phrases if all(word in text for word in fold_case(x).split()))
    return [phrase for phrase in possible if re.search(_whole_word_pattern(phrase), text)]


def check_phrases(name: str, phrases: Collection[str]) -> None:
    """One string would be read letter by letter, and a blank one is found everywhere."""
    if isinstance(phrases, str) or not all(phrase.strip() for phrase in phrases):
        raise ValueError(f"{name} must be a list of words, not {phrases!r}.")


def _whole_word_pattern(phrase: str) -> str:
    pattern = r"\s+".join(map(re.escape, fold_case(phrase).split()))
    return pattern if is_unspaced(phrase) else rf"(?<!{_LETTER}){pattern}(?!{_LETTER})"
