"""Links each checked figure of an answer to where it came from."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2s
from typing import Any

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from agents.pages.markdown import markdown

# Private-use characters mark a figure on its way through Markdown and the sanitiser.
_MARK = re.compile("\ue000[0-9]*\ue001|[\ue000-\ue002]")
_MARKED = re.compile("\ue000([0-9]+)\ue001([^\ue000-\ue002]*)\ue002")
_LINK_OR_TAG = re.compile(r"(<a\b.*?</a>|<[^>]*>)", re.DOTALL)
_SOURCE_TITLES = {"person": "From your own words", "instructions": "From the agent’s instructions"}


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    href: str
    title: str

    @classmethod
    def of(cls, reported: dict[str, Any]) -> "Figure":
        source = reported["source"]
        href, title = "", _SOURCE_TITLES.get(source["kind"], "")
        if source["kind"] == "memory":
            href, title = reverse("memory-detail", args=[source["ref"]]), "From a memory"
        elif source["kind"] == "tool":
            field = source["path"].rpartition(".")[2]
            href = f"#{tool_call_anchor(source['ref'])}"
            title = f"From {': '.join(filter(None, [source['tool'], field]))}".replace("_", " ")
        return cls(reported["start"], reported["end"], href, title)


def tool_call_anchor(call_id: str) -> str:
    return f"call-{blake2s(call_id.encode(), digest_size=6).hexdigest()}"


def link_figures(text: str, figures: Sequence[Figure]) -> SafeString:
    text = re.sub("[\ue000-\ue002]", "\ufffd", text)
    key = str(secrets.randbelow(10**12))  # Markdown makes such characters of `&#xe000;` too.
    for place, each in reversed(list(enumerate(figures))):
        figure = f"\ue000{key}{place}\ue001{text[each.start : each.end]}\ue002"
        text = text[: each.start] + figure + text[each.end :]

    def link(found: re.Match[str]) -> str:
        if not found[1].startswith(key):
            return found[2]
        figure, words = figures[int(found[1].removeprefix(key))], mark_safe(found[2])
        if not figure.href:
            return format_html('<span class="figure" title="{}">{}</span>', figure.title, words)
        tag = '<a class="figure" href="{}" title="{}">{}</a>'
        return format_html(tag, figure.href, figure.title, words)

    pieces = enumerate(_LINK_OR_TAG.split(markdown(text)))
    html = "".join(piece if place % 2 else _MARKED.sub(link, piece) for place, piece in pieces)
    return mark_safe(_MARK.sub("", html))
