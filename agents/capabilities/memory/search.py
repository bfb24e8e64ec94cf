"""The tool with which a model searches memory: to count, to look by date, or to look again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from agents.kernel.errors import ToolError
from agents.kernel.tools import ToolOutput
from agents.tool_errors import as_tool_errors
from memory.prompt_text import prompt_text
from memory.recall.access_counts import count_accesses
from memory.recall.search import Recalled
from memory.recall.selection import MAX_RESULTS, Selector
from memory.store.episodes import ASSISTANT
from memory.text.citations import cite, quote_key
from memory.text.passages import TextSpan

PAGE_SIZE = 20
MIN_RESULTS = 5  # With fewer matches, the nearest others are added.
MAX_FILLERS = MAX_RESULTS // 3  # Of answers and bare questions, a retriever gives no more.
MAX_QUERY_LENGTH = 2000
WIDE_RESULTS, WIDE_MARGIN = 3, 600  # The best are quoted with this many characters either side.


@dataclass
class SearchTool:
    """The tool for one turn.

    Attributes:
        selector: Gives the turn's present options.
        background: What the first page also gives, where nothing is attached to the message.
        scores: Of what it has returned, by id.
    """

    selector: Callable[[], Selector]
    background: Callable[[], Sequence[Recalled]] = tuple
    scores: dict[str, float] = field(default_factory=dict)

    def search_memory(
        self, query: str = "", since: date | None = None, until: date | None = None, page: int = 1
    ) -> ToolOutput:
        """Search what the person told you before. With no query, the latest comes first."""
        if page < 1 or (since and until and until < since):
            raise ToolError("`page` starts at 1, and `until` cannot be before `since`.")
        selector = self.selector()
        found, is_capped = _find(selector, query.strip()[:MAX_QUERY_LENGTH], since, until)
        first = (page - 1) * PAGE_SIZE
        shown = found[first : first + PAGE_SIZE]
        count_accesses(selector.scope, [each for each in shown if query and each.relevant])
        lines = {}
        for place, each in enumerate((*shown, *(self.background() if page == 1 else ()))):
            is_wide = bool(query) and first + place < min(WIDE_RESULTS, len(shown))
            span = _widened(each) if is_wide else each.span
            key, text = (
                quote_key(each.memory.pk, span),
                prompt_text(selector.scope, each.memory, span),
            )
            lines[key] = "You answered: " * (each.memory.speaker == ASSISTANT) + cite(key, text)
            self.scores[str(each.memory.pk)] = each.score
        heading = _heading(found, first, len(shown), page, is_capped)
        return ToolOutput(
            "\n".join([heading, *lines.values()]), display=f"Memories found: {len(lines)}."
        )


def _find(
    selector: Selector, query: str, since: date | None, until: date | None
) -> tuple[list[Recalled], bool]:
    """The results, and whether a limit may have left matches out."""
    zone = selector.scope.tenant.zone
    start = datetime.combine(max(since, date(1000, 1, 1)), time(), zone) if since else None
    last = datetime.combine(min(until, date(9000, 1, 1)), time(), zone) if until else None
    end = last and last + timedelta(days=1)
    if not query:
        latest = selector.latest(start, end)
        return latest, len(latest) >= MAX_RESULTS
    with as_tool_errors():
        ranked = selector.ranked(query, since=start, until=end)
    matches = [each for each in ranked if each.relevant]
    others = [each for each in ranked if not each.relevant and not each.filler]
    return matches + others[: max(0, MIN_RESULTS - len(matches))], _is_capped(selector, ranked)


def _is_capped(selector: Selector, ranked: Sequence[Recalled]) -> bool:
    """A full ranking alone shows nothing, since the nearest memories fill it, matching or not."""
    skipped = len(selector.skip)  # They are dropped after the limits apply.
    is_full = len(ranked) + skipped >= MAX_RESULTS
    fillers = sum(x.relevant and (x.filler or x.memory.speaker == ASSISTANT) for x in ranked)
    matches_reach_end = any(each.relevant for each in ranked[-PAGE_SIZE:])
    return (is_full and matches_reach_end) or fillers + skipped >= MAX_FILLERS


def _widened(found: Recalled) -> TextSpan | None:
    """Whole words only."""
    if found.span is None:
        return None
    text, (start, end) = found.memory.content, found.span
    start = text.find(" ", start - WIDE_MARGIN, start) + 1 or start if start > WIDE_MARGIN else 0
    stop = end + WIDE_MARGIN
    return start, len(text) if stop >= len(text) else max(end, text.rfind(" ", end, stop))


def _heading(found: Sequence[Recalled], first: int, count: int, page: int, is_capped: bool) -> str:
    total = f"{len(found)}{' or more' * is_capped}"
    if not count and is_capped:
        return f"There are {total} results, but no more can be listed. Narrow the search."
    if not count:
        return f"There are only {total} results." if found else "Nothing was found."
    if not any(each.relevant for each in found):
        return "Nothing matches well. These are the nearest:"
    more = f" Call again with page {page + 1} for more." if found[first + count :] else ""
    return f"Results {first + 1} to {first + count} of {total}. Not all may apply.{more}"
