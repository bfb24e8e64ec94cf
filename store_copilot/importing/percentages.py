"""Which cells of a workbook are shown as percentages. Calamine gives 10% as a plain 0.1."""

import re
from collections import defaultdict

_BUILT_IN = ("9", "10")  # The ids of the formats 0% and 0.00%.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # In 0"%" the sign is only text, and scales nothing.

Marks = dict[int, bytearray]  # By column, a 1 at each such row. Both count from 1.


class Percentages:
    """Is told of the workbook's tags and cells as they are parsed, with the styles first."""

    def __init__(self) -> None:
        self.styles: set[str] = set()
        self._formats = set(_BUILT_IN)
        self._section, self._count = "", 0
        self._links: dict[str, str] = {}
        self._targets: dict[str, str] = {}
        self._marks: dict[str, Marks] = defaultdict(lambda: defaultdict(bytearray))

    def see(self, part: str, tag: str, attributes: dict[str, str]) -> None:
        given = attributes.get
        if tag in ("numFmts", "cellXfs", "cellStyleXfs", "dxfs"):
            self._section = tag
        elif (self._section, tag) == ("numFmts", "numFmt"):
            is_percent = "%" in _LITERAL.sub("", given("formatCode", ""))
            (self._formats.add if is_percent else self._formats.discard)(given("numFmtId", ""))
        elif (self._section, tag) == ("cellXfs", "xf"):
            if given("numFmtId") in self._formats:
                self.styles.add(str(self._count))
            self._count += 1
        elif tag == "sheet":
            link = next((value for name, value in attributes.items() if name.endswith(":id")), "")
            self._links[given("name", "")] = link
        elif tag == "Relationship" and part.lower() == "xl/_rels/workbook.xml.rels":
            target = given("Target", "").lower().lstrip("/").removeprefix("xl/")
            self._targets[given("Id", "")] = f"xl/{target}"

    def mark(self, part: str, row: int, column: int) -> None:
        if row > 0 and column > 0:
            rows = self._marks[part.lower()][column]
            rows.extend(bytes(max(row + 1 - len(rows), 0)))
            rows[row] = 1

    def of_sheet(self, name: str) -> Marks:
        return self._marks.get(self._targets.get(self._links.get(name, ""), ""), {})
