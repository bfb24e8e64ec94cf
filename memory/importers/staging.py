"""Keeps a file's records on disk, so that all can be checked and sorted before any is written."""

import pickle
import sqlite3
from collections import Counter
from collections.abc import Iterator
from typing import Any


class Stage:
    def __init__(self) -> None:
        # With no name, the file is private to this process, and goes even if that is killed.
        self._rows = sqlite3.connect("")
        self._rows.execute("CREATE TABLE staged (section TEXT, rank REAL, value BLOB)")
        self._rows.execute("CREATE INDEX in_order ON staged (section, rank)")
        self.counts: Counter[str] = Counter()

    def add(self, section: str, value: object, *, rank: float = 0) -> None:
        self._rows.execute(
            "INSERT INTO staged VALUES (?, ?, ?)", (section, rank, pickle.dumps(value))
        )
        self.counts[section] += 1

    def each(self, section: str) -> Iterator[Any]:
        for batch in self.batches(section):
            yield from batch

    def batches(self, section: str, size: int = 200) -> Iterator[list[Any]]:
        """By rank, and then as they were added."""
        query = "SELECT value FROM staged WHERE section = ? ORDER BY rank, rowid"
        found = self._rows.execute(query, (section,))
        while rows := found.fetchmany(size):
            yield [pickle.loads(value) for (value,) in rows]

    def close(self) -> None:
        self._rows.close()
