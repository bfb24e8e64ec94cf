"""Normalises and validates SKUs, names and categories."""

import re
import unicodedata
from collections.abc import Container

from django.utils.text import slugify

from tenants.errors import Invalid
from tenants.text import clean_text

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def one_line(text: str, *, name: str, limit: int) -> str:
    """With single spaces and nothing that a terminal would act on, or `Invalid`."""
    text = clean_text(" ".join(text.split()), name=name, limit=limit)
    if found := _CONTROL.search(text):
        raise Invalid(f"The {name} holds the control character U+{ord(found[0]):04X}.")
    return text


def new_sku(name: str, taken: Container[str]) -> str:
    """A readable SKU made from a name, whose folded form is not in `taken`."""
    stem = slugify(name, allow_unicode=True).upper()[:24].strip("-_") or "ITEM"
    sku, number = stem, 1
    while folded(sku) in taken:
        number += 1
        sku = f"{stem}-{number}"
    return sku
