"""Reads a structured reply, which a model may wrap in reasoning, prose or a code fence."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import ValidationError

T = TypeVar("T")

_THINK = re.compile(r"\s*<think(?:ing)?>", re.I)
_END_THINK = re.compile(r"</think(?:ing)?>", re.I)
_FENCE = re.compile(r"```(?:json)?(.*?)```[ \t]*$", re.DOTALL | re.MULTILINE | re.I)
_OPENING = re.compile(r"[{\[]")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*+"|(?P<opens>[{\[])|(?P<closes>[}\]])')


def parse_output(text: str, validate: Callable[[str], T]) -> T:
    """The one JSON value in a reply that `validate` accepts. Two that differ are an error."""
    try:
        return validate(text)
    except ValidationError as error:
        if error.errors()[0]["type"] != "json_invalid":
            raise
        fault = error
    answer = _without_reasoning(text)
    for candidates in ([answer], _FENCE.findall(answer), _bracketed(answer)):
        values = []
        for candidate in _only_json(candidates):
            try:
                values.append(validate(candidate))
            except ValidationError as error:
                fault = error
        if values and all(value == values[0] for value in values):
            return values[0]
    raise fault


def _without_reasoning(text: str) -> str:
    """Some chat templates put the opening tag in the prompt, and a cut reply has no closing one."""
    is_quoted = any(map(_END_THINK.search, _only_json(_bracketed(text))))
    if _THINK.match(text) or (_END_THINK.search(text) and not is_quoted):
        return "".join(_END_THINK.split(text, maxsplit=1)[1:])
    return text


def _only_json(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        with suppress(ValueError, RecursionError):
            json.loads(text)
            yield text


def _bracketed(text: str) -> Iterator[str]:
    """The outermost balanced brackets, since a part of a broken reply must not pass for it all."""
    end = 0
    while opening := _OPENING.search(text, end):
        depth = 0
        for token in _STRING_OR_BRACKET.finditer(text, opening.start()):
            depth += bool(token["opens"]) - bool(token["closes"])
            if depth == 0:
                break
        if depth:
            return
        end = token.end()
        yield text[opening.start() : end]
