"""Redacts secrets. It runs on each incoming message, and on every write and read of memory."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import ENVIRONMENT_VARIABLE, settings

from memory.text.credentials import Span, is_credential_key, secret_spans

PLACEHOLDER = "[secret]"
BUILT_IN = "default"
MAX_PASSES = 8

_PLACEHOLDERS = re.compile(re.escape(PLACEHOLDER))


@dataclass(frozen=True)
class Patterns:
    built_in: bool = True
    own: tuple[re.Pattern[str], ...] = ()


def parse_patterns(environment: Mapping[str, str], name: str) -> Patterns:
    """A variable's JSON list of regular expressions, where `default` names the built-in ones."""
    try:
        listed = json.loads(environment.get(name) or f'["{BUILT_IN}"]')
    except ValueError as error:
        raise ValueError(f"{name} is not JSON: {error}") from error
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        raise ValueError(f"{name} must be a JSON list of regular expressions.")
    own = tuple(_compile_pattern(each, name) for each in listed if each != BUILT_IN)
    return Patterns(BUILT_IN in listed, own)


def scrub_text(text: str) -> str:
    """The text with `[secret]` in place of each secret. Scrubbing it again changes nothing."""
    for _ in range(MAX_PASSES):
        # Taking one secret out can uncover another that touched it.
        scrubbed = _scrub_once(text)
        if scrubbed == text:
            return text
        text = scrubbed
    return PLACEHOLDER


def scrub_data(value: Any) -> Any:
    """JSON without its credential-shaped keys, at any depth, and with its texts scrubbed."""
    if isinstance(value, str):
        return scrub_text(value)
    if isinstance(value, dict):
        return {
            scrub_data(key): scrub_data(item)
            for key, item in value.items()
            # A flag such as `"secret": true` gives nothing away.
            if item is None or isinstance(item, bool) or not _is_credential(str(key))
        }
    if isinstance(value, list | tuple):
        return [scrub_data(item) for item in value]
    return value


def _compile_pattern(pattern: str, name: str) -> re.Pattern[str]:
    try:
        compiled = re.compile(pattern, re.IGNORECASE)
    except (re.error, OverflowError) as error:
        raise ValueError(f"{name}: {pattern!r} is not a regular expression: {error}") from error
    if compiled.search(""):
        raise ValueError(f"{name}: {pattern!r} matches the empty text, so it matches everywhere.")
    return compiled


def _configured_patterns(setting: str) -> Patterns:
    """The built-in patterns for a bare `Agent`, which runs with no Django settings or others'."""
    if settings.configured or os.environ.get(ENVIRONMENT_VARIABLE):
        return getattr(settings, setting, Patterns())
    return Patterns()


def _is_credential(key: str) -> bool:
    patterns = _configured_patterns("SYMFONIC_SECRET_FIELDS")
    # The key is judged as it will be kept too, or a second scrub could drop what the first kept.
    return any(
        (patterns.built_in and is_credential_key(name)) or any(p.search(name) for p in patterns.own)
        for name in {key, scrub_text(key)}
    )


def _spans(text: str) -> Iterator[Span]:
    patterns = _configured_patterns("SYMFONIC_SECRET_PATTERNS")
    if patterns.built_in:
        yield from secret_spans(text)
    for pattern in patterns.own:
        group = "secret" if "secret" in pattern.groupindex else 0
        yield from (found.span(group) for found in pattern.finditer(text) if found[group])


def _scrub_once(text: str) -> str:
    spans = list(_spans(text))
    if not spans:
        return text
    # A match inside a placeholder merges with it, and so changes nothing.
    spans += [found.span() for found in _PLACEHOLDERS.finditer(text)]
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], PLACEHOLDER]
        done = max(done, end)
    return "".join([*pieces, text[done:]])
