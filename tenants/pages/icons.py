"""`{% icon "name" %}`: a decorative symbol from static/icons.svg."""

from django.template import Library
from django.templatetags.static import static
from django.utils.html import format_html

register = Library()


@register.simple_tag
def icon(name: str) -> str:
    markup = '<svg class="icon icon-{0}" aria-hidden="true"><use href="{1}#{0}"></use></svg>'
    return format_html(markup, name, static("icons.svg"))
