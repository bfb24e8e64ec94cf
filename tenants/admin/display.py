"""Formatting for the admin's list columns and templates: badges, money, times and people."""

import json
import re
from datetime import datetime
from decimal import Decimal
from difflib import ndiff
from typing import Any

from django.db.models import CharField, OuterRef, Prefetch, QuerySet, Value
from django.db.models.functions import Concat
from django.template import Library
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.text import capfirst

from tenants.models import Person
from tenants.people import KEY_PREFIX, MEMBER_PREFIX
from tenants.users import EMAIL_FIELD, USERNAME_FIELD, User

register = Library()

_BADGE_CLASSES = {
    **dict.fromkeys(
        ("approved", "completed", "ran", "recalled", "applied", "passed", "better", "up"), "success"
    ),
    **dict.fromkeys(("draft", "paused", "waiting", "partial", "unusual"), "warning"),
    **dict.fromkeys(("queued", "running"), "warning busy"),
    **dict.fromkeys(("rejected", "failed", "interrupted", "worse", "down"), "error"),
}
_MARKDOWN_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_DIFF_MARKS = {"+": "added", "-": "removed", " ": "same"}


def difference(old: list[str], new: list[str]) -> list[tuple[str, str]]:
    """Each line of the two, marked as added, removed or the same."""
    return [(_DIFF_MARKS[line[0]], line[2:]) for line in ndiff(old, new) if line[0] in _DIFF_MARKS]


def selection_box(pk: object, name: str) -> str:
    box = '<input type="checkbox" name="_selected_action" value="{}" aria-label="Select {}">'
    return format_html(box, pk, name)


@register.filter
def badge(status: str) -> str:
    return format_html(
        '<span class="badge {}">{}</span>', _BADGE_CLASSES.get(status, ""), capfirst(status)
    )


@register.filter
def usd(amount: Decimal | None) -> str:
    if amount is None:
        return "Unknown"
    if 0 < amount < Decimal("0.0001"):
        return "Under $0.0001"
    return f"${amount:,.4f}" if 0 < amount < 1 else f"${amount:,.2f}"


@register.filter
def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    return f"{seconds:.1f} s" if seconds < 120 else f"{seconds / 60:,.0f} min"


@register.filter
def when(moment: datetime) -> str:
    return dateformat.format(timezone.localtime(moment), "j M Y, H:i")


@register.filter
def counted(count: int, noun: str) -> str:
    """A count with its noun: 1 memory, 2 memories."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


@register.filter
def humanize(code: str) -> str:
    """A code as a label: `tool_error` becomes Tool error."""
    return str(capfirst(code.replace("_", " ")))


@register.filter
def plain_text(answer: str) -> str:
    """An agent's Markdown as plain text for a list row, without tables or bold markers."""
    lines = [line for line in answer.splitlines() if not line.startswith("|")]
    return _MARKDOWN_BOLD.sub(r"\1", "\n".join(lines)).strip() or answer


@register.filter
def plain_value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def with_usernames() -> QuerySet[Person]:
    name = Concat(Value(MEMBER_PREFIX), "pk", output_field=CharField())
    account = User._default_manager.alias(as_person=name).filter(as_person=OuterRef("external_id"))
    names = {"username": account.values(USERNAME_FIELD), "email": account.values(EMAIL_FIELD)}
    return Person.objects.annotate(**names)


def named(path: str) -> Any:
    """For `prefetch_related`: people with their usernames, so that `who` makes no query."""
    return Prefetch(path, with_usernames())


@register.filter
def who(person: Person | None) -> str:
    """A person's display name."""
    if person is None:
        return "Shared"
    name = person.external_id
    if name.startswith(MEMBER_PREFIX):
        if not hasattr(person, "username"):
            person = with_usernames().get(pk=person.pk)
        return vars(person)["username"] or "A former member"
    return "An API key" if name.startswith(KEY_PREFIX) else name
