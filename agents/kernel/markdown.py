"""Keeps text as text in a tool's display."""

import re


def escape(text: str) -> str:
    """Text on one line, which Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|~&#!]|^[-+=]|(?<=^\d)[.)])", r"\\\1", " ".join(text.split()))
