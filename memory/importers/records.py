"""Streams records from JSON, JSON Lines or OpenMemory's zip, one at a time."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NoReturn

import ijson  # type: ignore[import-untyped, unused-ignore]

from memory.files.archives import ARCHIVE_ERRORS, open_archive
from memory.files.uploads import MEGABYTE
from memory.importers.third_party_schemas import Conversation, detect_schema
from tenants.errors import Invalid, TooLarge

FILE_LIMIT, RECORD_LIMIT, DEPTH_LIMIT = 1000 * MEGABYTE, 10 * MEGABYTE, 64
RECORDS = "records"  # The section of all that is not from one of our exports.
WRAPPERS = "wrappers"  # The other fields of an object that holds lists of records.
LISTS = {"results": RECORDS, "memories": RECORDS, "items": RECORDS}
LISTS |= {"relations": "relations", "accounts": "accounts"}
TABLES = {"tenants_tenant", "tenants_person"} | {
    f"memory_{name}"
    for name in ("memory", "link", "source", "skillversion", "schedule", "document")
}
IN_ARCHIVE = "memories.json"  # OpenMemory's.
_DEPTH = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


@dataclass(frozen=True)
class Record:
    section: str
    place: str  # For a message, such as "Line 12, record 3".
    fields: dict[str, Any]
    within: int  # The number of its outermost object, which its wrapper has too.


def read_records(path: Path, progress: Callable[[int, int], None]) -> Iterator[Record]:
    try:
        with ExitStack() as opened:
            file: IO[bytes] = opened.enter_context(path.open("rb"))
            size = path.stat().st_size
            if path.suffix.lower() == ".zip":
                archive = opened.enter_context(open_archive(file))
                if IN_ARCHIVE not in archive.namelist():
                    raise Invalid(f"The archive has no {IN_ARCHIVE}. Unpack it, and name a file.")
                file = opened.enter_context(archive.open(IN_ARCHIVE))
                size = archive.getinfo(IN_ARCHIVE).file_size
            if size > FILE_LIMIT:
                raise TooLarge(f"The file is over {FILE_LIMIT // MEGABYTE:,} MB. Split it.")
            yield from _Parser(file, lambda done: progress(min(done, size), size)).records()
    except (OSError, UnicodeError, *ARCHIVE_ERRORS) as error:
        cause = getattr(error, "strerror", None) or str(error) or "it is cut short"
        raise Invalid(f"{path} cannot be read: {cause}.") from error


class _Parser:
    def __init__(self, file: Any, progress: Callable[[int], None]) -> None:
        self.text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]))
        self.progress = progress
        self.line = self.objects = self.count = self.length = self.record_began = 0
        self.at_line_start, self.is_blank = True, True
        self.events = ijson.basic_parse(self, multiple_values=True, use_float=True)

    def read(self, size: int) -> bytes:
        """For ijson, a line at a time, so that a fault can be placed."""
        piece = self.text.readline(size) if size else ""  # It begins by asking for nothing.
        if piece:
            self.line += self.at_line_start
            self.at_line_start = piece.endswith("\n")
            self.is_blank = self.is_blank and piece.isspace()
        self.length += len(piece)
        if self.length - self.record_began > RECORD_LIMIT:
            raise TooLarge(f"Line {self.line:,}: a record is over {RECORD_LIMIT // MEGABYTE} MB.")
        self.progress(self.length)
        return piece.encode()

    def records(self) -> Iterator[Record]:
        try:
            for event, _ in self.events:
                if event == "start_map":
                    yield from self._object()
                elif event == "start_array":
                    for inner, _ in self._until("end_array"):
                        if inner != "start_map":
                            self._refuse()
                        yield from self._object()
                else:
                    self._refuse()
        except UnicodeError:
            raise Invalid("The file is not UTF-8 text. Save it as UTF-8.") from None
        except ijson.JSONError as error:
            if self.is_blank:
                raise Invalid("The file is empty.") from None
            # The later lines of its message quote the file, secrets and all.
            said = error.args[0]
            cause = (said.decode(errors="replace") if isinstance(said, bytes) else said).split("\n")
            raise Invalid(f"Line {self.line:,} is not JSON ({cause[0].strip('. ')}).") from None

    def _object(self) -> Iterator[Record]:
        """It wraps lists of records, or is one, or both."""
        fields: dict[str, Any] = {}
        wraps, line = False, self.line
        self.objects += 1
        for _, key in self._until("end_map"):
            event, value = next(self.events)
            if key in LISTS and event == "start_array" and _may_wrap(fields):
                wraps = True
                yield from self._list(LISTS[key])
            elif key == "tables" and event == "start_map" and _may_wrap(fields):
                wraps = True
                yield from self._tables()
            else:
                fields[key] = self._value(event, value)
        if wraps:
            yield self._record(WRAPPERS, fields, line)
        if not wraps or detect_schema(fields):
            yield self._record(RECORDS, fields, line)

    def _tables(self) -> Iterator[Record]:
        for _, name in self._until("end_map"):
            if next(self.events)[0] != "start_array":
                self._refuse()
            if name in TABLES:
                yield from self._list(name)
                continue
            depth = 1
            while depth:
                depth += _DEPTH.get(next(self.events)[0], 0)
                self.record_began = self.length

    def _list(self, section: str) -> Iterator[Record]:
        for event, value in self._until("end_array"):
            if event != "start_map":
                self._refuse()
            line = self.line
            yield self._record(section, self._value(event, value), line)

    def _record(self, section: str, fields: dict[str, Any], line: int) -> Record:
        self.record_began = self.length
        self.count += section == RECORDS
        within = f"record {self.count:,}" if section == RECORDS else section
        return Record(section, f"Line {line:,}, {within}", fields, self.objects)

    def _value(self, event: str, value: Any) -> Any:
        builder, depth = ijson.ObjectBuilder(), 0
        while True:
            builder.event(event, value)
            depth += _DEPTH.get(event, 0)
            if depth > DEPTH_LIMIT:
                raise Invalid(f"Line {self.line:,} is nested more than {DEPTH_LIMIT} levels deep.")
            if not depth:
                return builder.value
            event, value = next(self.events)

    def _until(self, end: str) -> Iterator[tuple[str, Any]]:
        while (pair := next(self.events))[0] != end:
            yield pair

    def _refuse(self) -> NoReturn:
        raise Invalid(f"Line {self.line:,}: a memory or a message must be a JSON object.")


def _may_wrap(fields: dict[str, Any]) -> bool:
    """False for a message or a memory, whose own `results`, say, are no list of records."""
    return detect_schema(fields) in (None, Conversation)
