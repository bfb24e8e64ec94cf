"""One cell of a file: its text, and why it may be of no use."""

import re
from functools import lru_cache
from unicodedata import normalize

from store_copilot.models import SKU_LENGTH
from store_copilot.names import folded, one_line
from tenants.errors import Invalid

_ROUNDED_CODE = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
# What keeps a spreadsheet from taking a code for a number: ="0012" or '0012.
_GUARDED_CODE = re.compile(r"""="(.*)"|'(\d.*)""")
_WHOLE_CODE = re.compile(r"(\d+)[.,]0")  # As a program that took it for a number writes it.
_NO_VARIANT = {"", "regular", "default title"}


class Typed(str):
    """A number that a workbook holds as one. Its mark is a point, whatever the text cells use."""

    __slots__ = ()


class Unreadable(ValueError):
    """The message leaves the cell out: in a row that has slipped, it may be a customer's."""

    def __init__(self, name: str, cell: str, fault: str) -> None:
        super().__init__(f"The {name} {fault}")
        self.with_cell = f"The {name} {cell[:50]!r} {fault}"


@lru_cache(maxsize=2**15)  # Also so that the lines of a file share one copy of each text.
def text_of(cell: str, name: str, limit: int) -> str:
    try:
        return one_line(normalize("NFC", cell), name=name, limit=limit) if cell else ""
    except Invalid as error:
        raise ValueError(str(error)) from None


def sku_of(cell: str) -> str:
    if _ROUNDED_CODE.fullmatch(cell):
        raise ValueError("A spreadsheet has rounded the SKU. Export it as text.")
    if guarded := _GUARDED_CODE.fullmatch(cell):
        cell = (guarded[1] or guarded[2] or "").strip()
    return code_of(cell, "SKU", SKU_LENGTH)


def code_of(cell: str, name: str, limit: int) -> str:
    whole = _WHOLE_CODE.fullmatch(cell)
    return text_of(whole[1] if whole else cell, name, limit)


@lru_cache(maxsize=2**10)
def keyword(cell: str) -> str:
    """For comparing with a word that a till uses, such as "refund"."""
    return folded(cell).rstrip(".")


def full_name(name: str, *variants: str) -> str:
    """Such as "Tee - Large / Red", alike in a till's sales and in its catalogue."""
    named = " / ".join(each for each in variants if each and keyword(each) not in _NO_VARIANT)
    return f"{name} - {named}" if name and named else name
