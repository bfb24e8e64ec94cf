"""Finds products and categories by SKU, name or approximate words."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import pairwise

from rapidfuzz.distance import OSA

from store_copilot.analytics.stock import products_of
from store_copilot.models import Product
from store_copilot.names import folded
from tenants.scope import Scope, scoped

Words = Sequence[str]

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_STOP_WORDS = {"a", "an", "and", "the", "of", "our", "my"}
_PACKAGING = re.compile(
    r"^(?:bag|bar|bottle|box|can|carton|case|jar|loaf|loaves|pack|packet|tin|tub|unit)e?s? of "
)


def find_products(scope: Scope, text: str, *, charges: bool = False) -> list[Product]:
    """Every product that fits by the strictest rule that any fits. It never chooses between them.

    The rules, in order: the SKU, the name, whole words, the starts of words, and typos.
    """
    products = Product.objects.filter(tenant=scope.tenant_id)
    products = products if charges else products.filter(is_charge=False)
    with scoped(scope):
        if by_sku := list(products.filter(sku_key=folded(text))):
            return by_sku
        rows = list(products.values_list("pk", "sku", "name"))
        return list(products.filter(pk__in=_match(text, rows)).order_by("name", "sku"))


def categories_of(scope: Scope) -> list[str]:
    products = products_of(scope).exclude(category="")
    with scoped(scope):
        return sorted(products.values_list("category", flat=True).distinct())


def find_categories(scope: Scope, text: str) -> list[str]:
    names = categories_of(scope)
    return [names[at] for at in _match(text, [(at, "", name) for at, name in enumerate(names)])]


def find_suppliers(scope: Scope, text: str) -> list[str]:
    with scoped(scope):
        rows = products_of(scope).exclude(supplier="").values_list("supplier", flat=True)
        names = sorted(rows.distinct())
    return [names[at] for at in _match(text, [(at, "", name) for at, name in enumerate(names)])]


def kinds_of(text: str, products: Sequence[Product]) -> Sequence[Product]:
    """Those that are the thing named, if any is: Oat Milk 1L is milk, and Milk Chocolate is not."""
    wanted = _words(text)[-1:]
    heads = ((x, _words(re.split(r"\s\d| - ", x.name)[0])[-1:]) for x in products)
    return [product for product, head in heads if head == wanted] or products


def exact_category(scope: Scope, text: str) -> str | None:
    """The shop's own spelling of a category that is named in full."""
    return next((name for name in categories_of(scope) if folded(name) == folded(text)), None)


def _match(text: str, rows: Sequence[tuple[int, str, str]]) -> list[int]:
    text = folded(text)
    if exact := [
        key for key, sku, name in rows if text in (folded(name), folded(f"{name} ({sku})"))
    ]:
        return exact
    if code := "".join(_WORD.findall(text)):
        unpunctuated = [key for key, sku, _ in rows if "".join(_WORD.findall(folded(sku))) == code]
        if unpunctuated:
            return unpunctuated
    names = [(key, _words(name)) for key, _, name in rows]
    for asked in filter(None, (_words(text), _words(_PACKAGING.sub("", text)))):
        for rule in _RULES:
            if found := [key for key, name in names if rule(asked, name)]:
                return found
    return []


def _words(text: str) -> Words:
    letters = unicodedata.normalize("NFKD", folded(text))
    plain = "".join(
        each for each in letters if not unicodedata.combining(each) and each not in "'’"
    )
    return [_stem(word) for word in _WORD.findall(plain) if word not in _STOP_WORDS]


def _stem(word: str) -> str:
    """The same for a word and its plural: "berries" and "berry" both give "berri"."""
    word = re.sub(r"(?<=..[^s])s$", "", word)
    word = re.sub(r"(?:(?<=[osxzi])|(?<=[cs]h))e$", "", word) if len(word) > 3 else word
    return re.sub(r"(?<=.[al])ve$", "f", re.sub(r"(?<=.[^aeiou])y$", "i", word))


def _same_words(asked: Words, name: Words) -> bool:
    return "".join(asked) == "".join(name)


def _whole_words(asked: Words, name: Words) -> bool:
    # "Cake stand" and "cakestand" are one thing, whichever side has the space.
    pairs = [first + second for first, second in pairwise(name)]
    spellings = {*name, *(pair for pair in pairs if pair.isalpha())}
    joined = [
        [*asked[:at], asked[at] + asked[at + 1], *asked[at + 2 :]]
        for at in range(len(asked) - 1)
        if (asked[at] + asked[at + 1]).isalpha()
    ]
    return any(spellings.issuperset(words) for words in (asked, *joined))


def _word_starts(asked: Words, name: Words) -> bool:
    return all(any(_starts(word, other) for other in name) for word in asked)


def _typos(asked: Words, name: Words) -> bool:
    return all(
        any(_starts(word, other) or _is_typo(word, other) for other in name) for word in asked
    )


def _starts(word: str, other: str) -> bool:
    return word == other or (len(word) >= 3 and word.isalpha() and other.startswith(word))


def _is_typo(word: str, other: str) -> bool:
    # Another number is another size, and another first letter is usually another word.
    if min(len(word), len(other)) < 4 or not word.isalpha() or word[0] != other[0]:
        return False
    return OSA.distance(word, other) <= (2 if max(len(word), len(other)) >= 7 else 1)


_RULES: Sequence[Callable[[Words, Words], bool]] = (_same_words, _whole_words, _word_starts, _typos)
