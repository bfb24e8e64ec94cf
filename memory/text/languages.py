"""Tells German, Spanish and French from English, by their stop words."""

from functools import cache

from stop_words import get_stop_words

from memory.text.words import STOP_WORDS, fold_text, stem, units

LANGUAGES = {"de": "german", "es": "spanish", "fr": "french"}
MAX_WORDS = 200  # Of a text's start, which are enough to tell.


@cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(unit for word in get_stop_words(language) for unit in units(word))


def language_of(text: str) -> str | None:
    """ "en" or a key of `LANGUAGES`. None if the text is too short to tell, as a name alone is."""
    words = set(units(text[: 10 * MAX_WORDS])[:MAX_WORDS])
    english = len(words & STOP_WORDS)
    counts = {each: len(words & stop_words(each)) for each in LANGUAGES}
    best = max(counts, key=lambda each: counts[each])
    # "My son", "the war" and "pour it" each have a stop word of another language.
    own = len(words & stop_words(best) - STOP_WORDS) + (not text.isascii())
    if counts[best] > english and own >= 2:
        return best
    return "en" if english else None


def foreign_stem(word: str, language: str) -> str:
    """Marked with its language, so that the German stem of "Peter" does not match "pet"."""
    return f"{language}:{stem(fold_text(word), LANGUAGES[language])}"


def foreign_terms(text: str, language: str | None) -> list[str]:
    """What a text in another language is indexed by, beside its `terms`."""
    if language is None or language not in LANGUAGES:
        return []
    return [foreign_stem(x, language) for x in units(text) if x not in stop_words(language)]
