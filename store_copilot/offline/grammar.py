"""The store's grammar: its phrases, and what turns their frames into calls."""

import re
from dataclasses import replace

from agents.providers.offline.grammar import Frame, Grammar, Step
from agents.providers.offline.sentences import Token
from store_copilot.offline import phrases
from store_copilot.offline.follow_ups import merge
from store_copilot.offline.frames import DAY_NAME, is_about_stock
from store_copilot.offline.readings import describe
from store_copilot.offline.sales_questions import is_about_sales, sales_calls
from store_copilot.offline.stock_questions import stock_calls

_BEFORE_ANY_SUCH_DAY = re.compile(
    r"an?|each|every|average|typical|normal|exc\w+|without|counting|including|worst|\w+est"
)
_BEFORE_A_GROUP = re.compile(r"by|per|each|every|which|what|worst|\w+est")
_BESIDE_A_RIVAL = {"v", "vs", "versus", "against", "and", "or", "than", "compared", "to", "with"}
_BEFORE_A_LENGTH = {"in", "for", "last", "over", "than", "to"}


def _rename(before: str, token: Token, after: str) -> Token:
    """A filter is named by "Sundays", "a Sunday" or "except Sunday". "Sunday" is one date."""
    word = token.word
    if word in ("a", "an") and after in ("hour", "day", "week", "month"):
        return token if before in _BEFORE_A_LENGTH else replace(token, word="per")
    if word == "weekday":
        is_filter = not _BEFORE_A_GROUP.fullmatch(before)
    elif word == "weekend" and before not in ("last", "this", "the"):
        is_filter = bool(
            {before, after} & _BESIDE_A_RIVAL or _BEFORE_ANY_SUCH_DAY.fullmatch(before)
        )
    else:
        is_filter = word.endswith("s") or bool(_BEFORE_ANY_SUCH_DAY.fullmatch(before))
    name = f"{word.removesuffix('s')}s"
    return (
        Token(name, name, token.gap, quoted=True)
        if DAY_NAME.fullmatch(word) and is_filter
        else token
    )


def _resolve(frame: Frame) -> list[Step]:
    # "Do we take cash?" and "How do I give a refund?" are about the shop's ways.
    is_open = (
        frame.periods or frame.times or frame.has("ask", "held", "state", "direction", "order")
    )
    if "how_to" in frame or ("yes_or_no" in frame and not is_open):
        return []
    if frame.get("ask") == "lookup" and "sold" in frame:  # "Tell me about the sales of tea."
        frame = replace(frame, values={k: v for k, v in frame.values.items() if k != "ask"})
    if is_about_stock(frame):
        return stock_calls(frame)
    if is_about_sales(frame):
        return sales_calls(frame)
    is_code = re.fullmatch(r"\S*\d\S*", " ".join(frame.all("include")))
    is_alone = frame.values.keys() == {"include"} and not frame.periods
    return [("product_lookup", {"product": is_code[0]})] if is_code and is_alone else []


GRAMMAR = Grammar(
    first=phrases.FIRST,
    phrases=phrases.PHRASES,
    fillers=phrases.FILLERS,
    samples=phrases.SAMPLES,
    rename=_rename,
    merge=merge,
    resolve=_resolve,
    describe=describe,
)
