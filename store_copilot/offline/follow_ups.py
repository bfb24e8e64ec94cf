"""Joins a follow-up, such as "and the worst?", to the question before it."""

from dataclasses import replace

from agents.providers.offline.grammar import Frame
from store_copilot.offline.frames import FILTERS, GROUPS, MEASURES, is_about_stock

_RANKING = {"order", "limit", "busy"}
_COMPARISON = {"compare", "direction", "falling", "change", "last_year"}


def merge(earlier: Frame | None, new: Frame) -> Frame:
    """What a follow-up says takes the place of its own kind, and the rest stands."""
    if earlier is None or not _is_follow_up(new):
        return new
    if new.unread:
        return replace(new, values=earlier.values | new.values) if new.follows else new
    if _asks_about_the_answer(earlier, new):
        return replace(new, values=earlier.values | new.values, unread="that")
    is_stock = is_about_stock(new) or (is_about_stock(earlier) and "sold" not in new)
    if "ask" in new or is_stock != is_about_stock(earlier):
        kept = {key: earlier.all(key) for key in FILTERS if key in earlier}
        kept = kept if new.has("pronoun") or "ask" not in new else {}
        periods = new.periods or ([] if is_stock else earlier.periods)
        return replace(new, values=kept | new.values, periods=periods)
    values = {k: v for k, v in earlier.values.items() if k not in _outdated(earlier, new)}
    adds = "also" in new or ("compare" in new and not new.periods)
    named = {name for key in FILTERS for name in new.all(key)}
    for key in FILTERS:
        # A name that is left out now is included no longer, and the other way round.
        stays = [x for x in values.pop(key, ()) if x not in named and (adds or key not in new)]
        values |= {key: names} if (names := stays + new.all(key)) else {}
    values |= {key: given for key, given in new.values.items() if key not in FILTERS}
    periods = new.periods or ([] if "ever" in new or new.unclear else earlier.periods)
    if "implied_period" in new and earlier.periods:
        first, other = new.periods[0].start, new.periods[-1].start
        is_year_ago = (first.year - 1, first.month, first.day) == (
            other.year,
            other.month,
            other.day,
        )
        periods = earlier.periods[:1] + ([] if is_year_ago else new.periods[-1:])
        values |= {"last_year": ["yes"]} if is_year_ago else {}
    times = [*earlier.times, *new.times] if adds else new.times or earlier.times
    return replace(new, values=values, periods=periods, times=times, follows=True)


def _is_follow_up(frame: Frame) -> bool:
    if not (frame.values or frame.periods or frame.times):
        return False
    if frame.follows or frame.has("pronoun", "winner"):
        return True
    has_subject = frame.has("include", "things", "measure", "money", "group")
    if "count" in frame and not has_subject:  # "How many are left?"
        return True
    if frame.has("group", "things", "when") and "order" in frame:  # "Which day was best?"
        return frame.has("group") and frame.has("past") and not frame.periods
    if frame.has("sold", "measure") and not frame.has("ask", "held", "state", "sellers", "how"):
        is_bare = frame.has("measure") and not frame.has(
            "which", "much", "count", "include", "order"
        )
        return is_bare and not (frame.periods or frame.has("group", "chart"))  # "By units."
    if "implied_period" in frame:  # "Compared with January?"
        return not frame.has("how", "include")
    return not (
        frame.has("ask", "held", "state", "sellers", "how", "much", "count") or frame.periods[1:]
    )


def _asks_about_the_answer(earlier: Frame, new: Frame) -> bool:
    """After a ranking, "it" or "that day" is what came first, which only the answer knows."""
    if not (earlier.has("order", "state") and new.has("pronoun", "winner")):
        return False
    groups = new.all("group") or ["product"] * new.has("things", "sellers")
    regroups = bool(groups) and "group" in earlier and groups != earlier.all("group")
    leaves_sales = is_about_stock(new) != is_about_stock(earlier) and new.has(
        "held", "ask", "measure"
    )
    return new.has("winner", "much", "count", "ask") or regroups or leaves_sales


def _outdated(earlier: Frame, new: Frame) -> set[str]:
    keys = {"pronoun", "winner", "also", "past", "implied_period", "yes_or_no"}
    if new.has("measure", "money", "count", "worth", "per_order"):
        keys |= MEASURES
    if new.has("group", "sellers", "when", "trend") or (new.has("things") and new.has("order")):
        keys |= GROUPS | _COMPARISON | {"average"}
        keys |= _RANKING if new.has("split", "trend") else set()
    if new.periods or "ever" in new:
        keys |= {"ever"} | (_COMPARISON if earlier.periods[1:] else set())
    if "order" in new and "group" in earlier:
        keys |= {"chart", "split"}
    return keys
