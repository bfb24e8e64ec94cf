"""`{{ text|markdown }}`: HTML that runs nothing and loads nothing, whoever wrote the text."""

from itertools import pairwise

import nh3
from django.template import Library
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

register = Library()

_MAX_PADDING_CELLS = 20_000
_CLEANER = nh3.Cleaner(
    tags={
        *("p", "br", "hr", "em", "strong", "s", "a", "code", "pre", "blockquote", "ul", "ol", "li"),
        *("h1", "h2", "h3", "h4", "h5", "h6", "div", "table", "thead", "tbody", "tr", "th", "td"),
    },
    attributes={"a": {"href"}, "ol": {"start"}},
    allowed_classes={"div": {"table-scroll"}, "th": {"number"}, "td": {"number", "word"}},
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https", "mailto"},
)


def _apply_csp(state: StateCore) -> None:
    """The content security policy allows neither a style attribute nor a remote image."""
    for token in state.tokens:
        if token.attrs.pop("style", None) == "text-align:right":
            token.attrSet("class", "number")
        if token.children:
            token.children = [part for child in token.children for part in _without_image(child)]


def _keep_codes_whole(state: StateCore) -> None:
    """A narrow table would otherwise break a SKU or a date at its hyphen."""
    for cell, content in pairwise(state.tokens):
        if cell.type == "td_open" and "-" in content.content and " " not in content.content:
            cell.attrs.setdefault("class", "word")


def _without_image(token: Token) -> list[Token]:
    if token.type != "image":
        return [token]
    return [
        Token("link_open", "a", 1, attrs={"href": token.attrs["src"]}),
        Token("text", "", 0, content=token.content or "image"),
        Token("link_close", "a", -1),
    ]


def _parser(*disabled: str) -> MarkdownIt:
    # Autolinks would drop the angle brackets that someone typed, and references a whole line.
    parser = MarkdownIt("js-default", {"breaks": True})
    parser.disable(["autolink", "reference", *disabled])
    parser.core.ruler.push("fit_to_policy", _apply_csp)
    parser.core.ruler.push("keep_codes_whole", _keep_codes_whole)
    parser.add_render_rule("table_open", lambda *_: '<div class="table-scroll"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


_MARKDOWN, _WITHOUT_TABLES = _parser(), _parser("table")


def _has_oversized_table(text: str) -> bool:
    """Each short row of a table is filled up, so one message could ask for a million cells."""
    lines = text.splitlines() or [""]
    return max(line.count("|") for line in lines) * len(lines) > len(text) + _MAX_PADDING_CELLS


@register.filter
def markdown(text: str) -> SafeString:
    parser = _WITHOUT_TABLES if _has_oversized_table(text) else _MARKDOWN
    return mark_safe(_CLEANER.clean(parser.render(text)))
