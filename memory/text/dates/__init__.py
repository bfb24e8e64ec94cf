"""English dates, with no Django. The words are in `words`, and the arithmetic in `periods`.

Three readers are built on them, since one phrase can mean three things. "This Friday" is this
week's in a memory (`mentions`), the latest in a question about figures (`past`), and the next in a
reminder (`future`).
"""

from memory.text.dates.mentions import named_dates, told_dates
from memory.text.dates.periods import Span
from memory.text.dates.words import MONTHS, WEEKDAYS

__all__ = ["MONTHS", "WEEKDAYS", "Span", "named_dates", "told_dates"]
