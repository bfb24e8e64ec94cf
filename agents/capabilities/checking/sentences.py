"""Splits a streamed reply into parts, mostly sentences, that can be checked and shown alone."""

import re

_AFTER_AMOUNT = r"(?<=\d[.,]\d\d)|(?<=[$£€]\d)|(?<=[$£€]\d\d)"
_AFTER_WORD = r"(?<!\b\d)(?<!\b\d\d)(?<!\b\w\.\w)(?<!\bvs)(?<!\bMio)(?<!\bTsd)"
# A full stop ends nothing after a day ("3. Mai") or an abbreviation, nor before a figure. Each
# needs the next character, so a stream is cut exactly as its whole text is.
_END = re.compile(
    rf"(?:(?=\.)(?:{_AFTER_AMOUNT}|{_AFTER_WORD})\.|[!?])[*_)\"”]*[ \t]+"
    r"(?=[^\s\d$£€a-z(])|[。！？](?=\S)|\n\s*(?=\S)"
)
_ROW = re.compile(r"\s*\|")
_STRUCTURED = re.compile(r"\s*\{")
FENCE = "```"


def complete_parts(text: str) -> list[str]:
    """The complete parts. A table or code block is one: a model cannot continue from its half."""
    parts, start, searched, fences = list[str](), 0, 0, 0
    # Each line break of a long blank ending would be searched to its end.
    for end in _END.finditer(text, 0, len(text.rstrip())):
        if _STRUCTURED.match(text, start):  # So is a structured reply.
            break
        is_row = _ROW.match(text, max(start, text.rfind("\n", 0, end.start()) + 1))
        in_table = is_row and ("\n" not in end[0] or text[end.end()] == "|")
        fences, searched = fences + text.count(FENCE, searched, end.end()), end.end()
        if not in_table and not fences % 2:
            parts.append(text[start : end.end()])
            start = end.end()
    return parts


def split_parts(text: str) -> list[str]:
    parts = complete_parts(text)
    rest = text[sum(map(len, parts)) :]
    return [*parts, rest] if rest else parts
