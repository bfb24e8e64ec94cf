"""`{% icon "name" %}`: a decorative symbol from static/icons.svg."""

import re
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template import Library
from django.templatetags.static import static
from django.utils.html import format_html

register = Library()


@register.simple_tag
def icon(name: str, otherwise: str = "") -> str:
    if otherwise and name not in _icon_names():
        name = otherwise
    markup = '<svg class="icon icon-{0}" aria-hidden="true"><use href="{1}#{0}"></use></svg>'
    return format_html(markup, name, static("icons.svg"))


@cache
def _icon_names() -> frozenset[str]:
    sprite = Path(str(finders.find("icons.svg"))).read_text()
    return frozenset(re.findall(r'<symbol id="([^"]+)"', sprite))
