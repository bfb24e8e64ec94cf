"""The owner's choices for reading a file, as a form, a request or a command line gives them."""

from collections.abc import Iterable, Mapping
from typing import Any

from store_copilot.importing.columns import FIELDS
from tenants.errors import Invalid
from tenants.text import storable

ALLOWED = {
    "date_order": ("dmy", "mdy", "ymd"),
    "decimal": ("point", "comma"),
    "kind": tuple(FIELDS),
}
OPTIONS = ("encoding", "sheet", *ALLOWED)
LONGEST = 500


def checked_choices(given: Mapping[str, Any], pairs: Iterable[str] = ()) -> dict[str, Any]:
    """The options that have a value. Each of `pairs` is FIELD=HEADING."""
    choices: dict[str, Any] = {name: given[name] for name in OPTIONS if given.get(name)}
    for name, value in choices.items():
        if name in ALLOWED and value not in ALLOWED[name]:
            raise Invalid(f"{name}: Choose one of {', '.join(ALLOWED[name])}.")
        _check_text(name, value)
    known = dict.fromkeys(field for fields in FIELDS.values() for field in fields)
    for pair in pairs:
        _check_text("map", pair)
        field, _, heading = pair.partition("=")
        if field not in known or not heading:
            raise Invalid(f"map: Write FIELD=HEADING, not {pair!r}. Fields: {', '.join(known)}.")
        if choices.setdefault("mapping", {}).setdefault(field, heading) != heading:
            raise Invalid(f"map: The field {field} is given twice.")
    return choices


def _check_text(name: str, text: str) -> None:
    if len(text) > LONGEST or text != storable(text):
        raise Invalid(f"{name}: It must be plain text of {LONGEST} characters at most.")
