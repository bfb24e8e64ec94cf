"""The forms of a page, as a browser would send them."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    action: str
    fields: dict = field(default_factory=dict)
    required: dict = field(default_factory=dict)  # The type of each field that must be filled in.

    def send(self, client, **changes):
        return client.post(self.action, self.fields | changes)


class _Reader(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path, self.forms, self.links = path, [], []
        self.form = self.select = self.area = None

    def handle_starttag(self, tag, pairs):
        attrs = dict(pairs)
        name, kind = attrs.get("name"), attrs.get("type", "text")
        if tag == "a":
            self.links.append(attrs["href"])
        elif tag == "form" and attrs.get("method") == "post":
            self.form, self.has_button = Form(attrs.get("action") or self.path), False
            self.forms.append(self.form)
        elif self.form is None:
            return
        elif tag == "option" and (self.select not in self.form.fields or "selected" in attrs):
            self.form.fields[self.select] = attrs.get("value", "")
        elif tag == "button" and kind != "button" and not self.has_button:
            self.has_button = True
            self.form.fields |= {name: attrs.get("value", "")} if name else {}
        elif tag == "select":
            self.select = name
        elif tag in ("input", "textarea") and name:
            self._add_field(tag, name, kind, attrs)

    def _add_field(self, tag, name, kind, attrs):
        if kind not in ("checkbox", "radio") or "checked" in attrs:
            self.form.fields[name] = attrs.get("value", "on" if kind == "checkbox" else "")
        self.form.required |= {name: kind} if "required" in attrs else {}
        self.area = name if tag == "textarea" else None

    def handle_data(self, data):
        if self.area:
            self.form.fields[self.area] += data.lstrip("\n")

    def handle_endtag(self, tag):
        self.area = None
        if tag == "form":
            self.form = None


def read_page(client, path):
    """With `forms` and `links`."""
    reader = _Reader(path)
    reader.feed(client.get(path, follow=True).text)
    return reader


def form_with(client, path, name):
    return next(form for form in read_page(client, path).forms if name in form.fields)
