"""Tells postage, fees and the like from goods, by what a line is called."""

import re

from store_copilot.names import folded

# A name that ends in one of these is a charge: "Card fee", but not "Postage Stamp Album".
_ENDINGS = re.compile(
    r"\b(?:postage|shipping|freight|fees?|surcharges?|charges|commission|discounts?|gratuity"
    r"|adjustments?|p ?& ?p)$"
)
# These also end the names of goods ("Baby Carriage", "PG Tips"), so few words may go with them.
_PHRASES = re.compile(
    r"(?:(?:standard|express|next|same|day|local|home|international|free|extra|bank|card|service"
    r"|bag|minimum|order|late|cash|postage|shipping|delivery|carriage|and|&) )*"
    r"(?:carriage|delivery|handling|packing|packaging|charge|costs?|tips?|rounding|vat|tax)"
    r"|manual(?: entry)?|custom amount|(?:adjust )?bad debt|(?:order )?refunds?"
)


def is_charge(name: str) -> bool:
    head = _head(name)
    return bool(_ENDINGS.search(head) or _PHRASES.fullmatch(head))


def is_discount(name: str) -> bool:
    return bool(re.search(r"\bdiscounts?$", _head(name)))


def _head(name: str) -> str:
    return re.split(r"[(:]| [-–] ", folded(name))[0].strip().replace("-", " ")
