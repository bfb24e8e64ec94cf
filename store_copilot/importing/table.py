"""A CSV file as numbered rows under a header."""

import csv
import io
from collections.abc import Callable, Iterator
from itertools import islice

from tenants.errors import Invalid, TooLarge

MOST_BYTES = 100 * 1024 * 1024
_HEADER_WITHIN = 30

Row = tuple[int, list[str]]  # The line on which it starts, and its cells.


def read_table(
    content: bytes, *, encoding: str, header_score: Callable[[list[str]], int]
) -> tuple[list[str], Iterator[Row]]:
    """The header, and the rows below it that are not empty.

    The header is the row near the top that scores highest, under whichever separator suits it.
    """
    if len(content) > MOST_BYTES:
        raise TooLarge(f"The file is over the limit of {MOST_BYTES // 2**20} MB. Split it by date.")
    text = _decoded(content, encoding)
    top = "".join(islice(io.StringIO(text[:100_000], newline=""), _HEADER_WITHIN))
    candidates = [
        (header_score(cells), -line, len(cells), separator, cells)
        for separator in ",;\t|"
        for line, cells in _rows(top, separator, strict=False)
    ]
    if not candidates:
        raise Invalid("The file is empty.")
    _, negated_line, _, separator, header = max(candidates)
    return header, (row for row in _rows(text, separator, strict=True) if row[0] > -negated_line)


def _decoded(content: bytes, encoding: str) -> str:
    advice = "Save it as CSV UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16."
    try:
        text = content.decode(encoding)
    except LookupError:
        raise Invalid(f"{encoding!r} is not an encoding. Try cp1252 or utf-16.") from None
    except UnicodeError:
        raise Invalid(f"The file is not {encoding} text. {advice}") from None
    if "\0" in text:
        raise Invalid(f"The file is not {encoding} text. {advice}")
    return text.removeprefix("\ufeff")


def _rows(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise Invalid(f"Line {line} is not valid CSV ({error}). Check its quotes.") from None
