"""Reads what an answer says each figure is of, from its clause, its table or what came before."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import pairwise

from agents.capabilities.checking import cues
from agents.capabilities.checking.bindings import Keys
from agents.capabilities.checking.clauses import MAX_MENTIONS, REACH, Sentence
from agents.capabilities.checking.mentions import DIMENSIONS, WHOLE, Dimension, Mention
from agents.capabilities.checking.numerals import WINDOW


class Strength(IntEnum):
    """How surely a mention is about a figure."""

    HINT = 0  # It can confirm the figure, but not contradict it.
    CARRIED = 1  # It was said of an earlier figure, or in an earlier sentence or the question.
    LEADING = 2  # It leads up to the figure, or heads its list.
    OWN = 3  # It is in the figure's own clause, or heads its row or column.


@dataclass(frozen=True)
class Said:
    mentions: tuple[Mention, ...] = ()
    strength: Strength = Strength.HINT


@dataclass(frozen=True)
class Claim:
    """What the text says of one figure.

    Attributes:
        form: "change", "share" or "average", where the words beside the figure say so.
        clause: Its folded clause, and `context` that with its sentence, headings and question.
        is_baseline: It is what another figure is set against, as in "up from £90".
        is_start: It is what something rose or fell from.
        is_plain: Its clause has no word that could name something unknown.
        has_unknown_name: Its clause or row has a capitalised word that no result has.
        picks_part: Its sentence has words such as "best day", for part of a period.
    """

    said: dict[Dimension, Said]
    form: str
    clause: str
    sentence: str
    context: str
    is_baseline: bool
    is_start: bool
    is_plain: bool
    has_unknown_name: bool
    picks_part: bool


@dataclass(frozen=True)
class Topic:
    """What earlier text was about, and the end of that text."""

    said: dict[Dimension, Said] = field(default_factory=dict)
    text: str = ""

    def after(self, sentence: Sentence, strength: Strength) -> "Topic":
        named = {x: tuple(y for y in sentence.topics(x) if not y.is_reference) for x in DIMENSIONS}
        own = {dimension: Said(found, strength) for dimension, found in named.items() if found}
        return Topic(self.said | own, f"{self.text} {sentence.text}"[-REACH:])

    def weakened(self) -> "Topic":
        said = {
            x: Said(y.mentions, min(y.strength, Strength.CARRIED)) for x, y in self.said.items()
        }
        return replace(self, said=said)


@dataclass
class Attribution:
    """Works out the claim about one figure of a sentence."""

    sentence: Sentence
    index: int
    topic: Topic
    keys: Keys
    heads: Sequence[Sentence] = ()  # In a table, the column's heading and then the row's labels.

    def __post_init__(self) -> None:
        text, figures = self.sentence.text, self.sentence.figures
        self.figure = figure = figures[self.index]
        self.first, self.last = max(0, figure.start - REACH), figure.end + REACH
        self.start, self.end = self.sentence.clause_at(figure.start)
        self.previous = figures[self.index - 1] if self.index else None
        self.next = figures[self.index + 1] if figures[self.index + 1 : self.index + 2] else None
        self.before = text[max(0, figure.start - WINDOW) : figure.start]
        self.after = text[figure.end : figure.end + WINDOW]
        self.lead = self.first  # Where the words that lead up to this clause start.
        if self.previous:
            self.lead = min(self.sentence.clause_at(self.previous.start)[1], self.start)
            self.start = max(self.start, self.previous.end)
        self.end = min(self.end, self.next.start) if self.next else self.end
        span = cues.FROM_TO.search(text, max(0, figure.start - 8), self.last)
        starts_span = bool(span and text.find("#", span.start()) == figure.start)
        self.is_baseline = starts_span or bool(cues.BASELINE.search(self.before))
        self.is_plain = self.sentence.is_plain(self.start, self.end)

    def claim(self, previous: Claim | None = None) -> Claim:
        said = {each: self._said(each) for each in DIMENSIONS}
        if previous and self._is_paired() and not self._within("measure", self.lead, self.end):
            said["measure"] = previous.said["measure"]
        text, heads = self.sentence.text, " ".join(each.text[:REACH] for each in self.heads)
        sentence = f"{heads} {text[self.first : self.last]}"
        return Claim(
            said,
            self._form(),
            f"{heads} {text[min(self.lead, self.start) : self.end]}",
            sentence,
            f"{self.topic.text} {sentence}",
            self.is_baseline,
            self.is_baseline
            and bool(cues.FROM.search(self.before))
            and not self._within("measure", self.figure.end, self.end),
            self.is_plain and not self.heads and self.sentence.is_plain(self.first, self.start),
            self.sentence.has_unknown_name(self.start, self.end)
            or any(each.has_unknown_name(0, REACH) for each in self.heads[1:2]),
            self.sentence.picks_part(self.first, self.end if self.next else self.last)
            or any(each.picks_part(0, REACH) for each in self.heads),
        )

    def _is_paired(self) -> bool:
        """As in "from 70 to 74", and "£90 against £80"."""
        first, text = self.previous, self.sentence.text
        if not first or first.kind != self.figure.kind or self.figure.start - first.end > 60:
            return False
        gap = first.end, self.figure.start
        return bool(cues.PAIR_GAP.fullmatch(text, *gap)) and self.sentence.is_plain(
            self.figure.end, self.end
        )

    def _form(self) -> str:
        if self.figure.kind == "percent" and (
            cues.SHARE_BEFORE.search(self.before) or cues.SHARE_AFTER.match(self.after)
        ):
            return "share"
        if cues.CHANGE_BEFORE.search(self.before) or cues.CHANGE_AFTER.match(self.after):
            return "change"
        if cues.AVERAGE_BEFORE.search(self.before) or cues.AVERAGE_AFTER.match(self.after):
            return "average"
        heading = self.heads[0].text if self.heads and len(self.sentence.figures) == 1 else ""
        forms = [form for form, words in cues.HEADING_FORMS.items() if words.search(heading)]
        return forms[0] if len(forms) == 1 else ""

    def _said(self, dimension: Dimension) -> Said:
        if listed := self._in_list(dimension):
            return listed
        own = [x for x in self._within(dimension, self.start, self.end) if not self._leads_next(x)]
        if dimension == "measure":
            own = self._own_measures(own)
            if not own and self.sentence.within(dimension, self.figure.end, self.figure.end + 2):
                return Said()  # "A £40 order" is neither a count of orders nor the topic.
        elif dimension == "subject" and cues.OUT_OF.search(self.before):
            whole = Mention(dimension, self.figure.start, self.figure.start, frozenset([WHOLE]))
            return Said((*own, whole), Strength.HINT if own else Strength.OWN)
        elif self.after.lstrip().startswith("(") and not own:
            start, end = self.sentence.clause_at(self.figure.end + self.after.index("("))
            if self.sentence.is_plain(start, end) and "#" not in self.sentence.text[start:end]:
                own = self._within(dimension, start, end)
        if dimension == "period" and own and not self.previous:
            leading = self._within(dimension, self.lead, self.start)
            own += [x for x in leading if any(y.weekday is not None for y in x.meanings)]
        if any(self._is_sure(each) for each in own):
            if all(each.is_loose for each in own):
                return Said(tuple(own), Strength.CARRIED)
            is_near = dimension != "measure" or any(map(self._is_near, own))
            return Said(tuple(own), Strength.OWN if is_near else Strength.LEADING)
        outer = self._outside_clause(dimension)
        if own and not outer.mentions and any(each.is_reference for each in own):
            return Said(tuple(own))
        return Said((*own, *outer.mentions), outer.strength if outer.mentions else Strength.CARRIED)

    def _leads_next(self, mention: Mention) -> bool:
        """In "the 17 you have cover 7 days", "cover" is said of 7."""
        text, end = self.sentence.text, self.figure.end
        if (
            not self.next
            or mention.start < end
            or cues.NOUN_GAP.fullmatch(text, end, mention.start)
        ):
            return False
        return self.next.start - mention.end == 1

    def _is_near(self, mention: Mention) -> bool:
        """Whether only words that name nothing stand between it and the figure."""
        figure = self.figure
        return self.sentence.is_plain(
            min(mention.end, figure.end), max(mention.start, figure.start)
        )

    def _is_sure(self, mention: Mention) -> bool:
        """In "ahead of Tea with 41", 41 is Tea's only if what is ahead has had its figure."""
        if mention.meanings == {WHOLE}:
            text = self.sentence.text
            word = cues.EVERYTHING.search(text, mention.start, mention.end)
            is_everything = (word or mention.start < 4) and not cues.SHARE_AFTER.match(self.after)
            named = self._within("subject", self.lead, self.end)
            is_alone = all(each.meanings == {WHOLE} for each in named)
            is_alone = is_alone and not cues.PRONOUN.search(text, self.first, self.end)
            return bool(is_everything) and is_alone and self._is_near(mention)
        if not mention.is_reference:
            return True
        if mention.start > self.figure.start:
            return False
        owns = self.sentence.text[mention.end : self.figure.start].strip() in ("'s", "'")
        return owns or bool(self.previous and self.previous.kind == self.figure.kind)

    def _outside_clause(self, dimension: Dimension) -> Said:
        if headed := self._in_heads(dimension):
            return Said(tuple(headed), Strength.OWN)
        if self.is_baseline and dimension == "period":
            return Said()
        carried = self.topic.said.get(dimension, Said())
        known = [each for each in carried.mentions if self._applies(each)]
        leading = self._within(dimension, self.lead, self.start)
        if self.previous and self.sentence.text[self.lead : self.lead + 1] == "(":
            closed = self.sentence.text.find(")", self.lead, self.start)
            leading = [each for each in leading if each.start > closed]
        if any(self._is_sure(each) for each in leading):
            is_label = self.sentence.is_plain(leading[0].start, self.figure.start) and not (
                self.is_baseline
                or any(each.is_reference for each in leading)
                or cues.NEW_MATTER.match(self.sentence.text, self.start)
            )
            is_loose = all(each.is_loose for each in leading)
            if dimension == "measure" and (self.previous or is_loose):
                return Said(tuple(leading), Strength.CARRIED)
            return Said(tuple(leading), Strength.OWN if is_label else Strength.LEADING)
        earlier = self._within(dimension, self.first, self.lead)
        if sure := [each for each in earlier if not each.is_reference]:
            last, text = self._last_clause(sure), self.sentence.text
            if all(text.rfind("(", 0, x.start) > text.rfind(")", 0, x.start) for x in sure) and (
                ")" in text[sure[-1].end : self.figure.start]
            ):
                return Said((*sure, *known))  # What brackets say ends with them.
            # Of "6 with a level of 10, and 28", it is unknown which measure goes on.
            if dimension == "measure" and self.sentence.figures[0].end + 2 < last[0].start:
                return Said(tuple(sure))
            return Said((*last, *leading), Strength.CARRIED)
        trailing = self._trailing(dimension)
        found = (*earlier, *leading, *trailing, *known)
        pronoun = cues.PRONOUN.search(self.sentence.text, self.first, self.end)
        known_to = (self.first, pronoun.start()) if pronoun else (self.lead, self.end)
        goes_on = self.sentence.is_plain(*known_to)
        goes_on = goes_on and all(x.is_plain(0, REACH) for x in self.heads[:2])
        if known and not (goes_on or dimension == "period"):
            return Said(found)
        if self.is_baseline or not (
            known or any(not x.is_reference and self._is_near(x) for x in trailing)
        ):
            return Said(found, Strength.CARRIED if known else Strength.HINT)
        return Said(found, carried.strength if known and not trailing else Strength.CARRIED)

    def _last_clause(self, earlier: list[Mention]) -> list[Mention]:
        """What was named last, and for a period what was named first as well."""
        start = self.sentence.clause_at(earlier[-1].start)[0]
        last = [each for each in earlier if each.start >= start]
        is_aside = ")" in self.sentence.text[earlier[-1].end : self.figure.start]
        is_aside = is_aside and self.sentence.text[start] == "("
        return earlier if is_aside or last[0].meanings == {WHOLE} else last

    def _trailing(self, dimension: Dimension) -> list[Mention]:
        """As in "£90, on Friday", or "90 units and £120 in May"."""
        if not self.next:
            return self._within(dimension, self.end, self.last)
        rest = self.sentence.text[self.end : self.last]
        between = self._within(dimension, self.end, self.sentence.clause_at(self.next.start)[0])
        if dimension == "period" and not (cues.CHANGE.search(rest) or cues.AGAINST.search(rest)):
            return [*between, *self._within(dimension, self.next.end, self.last)]
        # In "tea (3), cola (6)", the name after a figure is the next one's.
        is_label = self.next.before.rstrip(" *").endswith(("(", ":"))
        return [] if is_label or dimension == "measure" else between

    def _in_heads(self, dimension: Dimension) -> list[Mention]:
        each = [[x for x in head.topics(dimension) if self._applies(x)] for head in self.heads]
        if dimension == "measure":
            first = next((found for found in each if found), [])
            return first if self.sentence.figures[1:2] else _narrowed(first)
        mentions = [mention for found in each for mention in found]
        return [each for each in mentions if each.meanings] or mentions

    def _in_list(self, dimension: Dimension) -> Said | None:
        """In "Tea and Cola sold 17 and 86", each figure goes with the name in the same place."""
        figures, text = self.sentence.figures, self.sentence.text

        def is_listed(at: int) -> bool:
            if not 0 < at < len(figures) or abs(at - self.index) > MAX_MENTIONS:
                return False
            a, b = figures[at - 1], figures[at]
            if cues.RESPECTIVELY.search(text, a.end, self.last):
                return b.start - a.end < 20 and bool(cues.LIST_GAP.search(text, a.end, b.start))
            return a.kind == b.kind and bool(cues.LIST_GAP.fullmatch(text, a.end, b.start))

        low = high = self.index
        while is_listed(low):
            low -= 1
        while is_listed(high + 1):
            high += 1
        if low == high:
            return None
        start = figures[low - 1].end if low else self.first
        end = figures[high + 1].start if high + 1 < len(figures) else self.last
        if (closed := text.find(")", figures[high].end, end)) >= 0:
            end = closed
        sides = ((start, figures[low].start), (figures[high].end, end), (self.first, start))
        for side in sides:
            found = [x for x in self.sentence.within(dimension, *side) if x.meanings != {WHOLE}]
            if dimension == "measure":
                pairs = [
                    x
                    for x in pairwise(found)
                    if cues.LIST_GAP.fullmatch(text, x[0].end, x[1].start)
                ]
                found = list(dict.fromkeys(each for pair in pairs for each in pair))
            if len(found) == high - low + 1 and not found[0].is_reference:
                return Said((found[self.index - low],), Strength.OWN)
            if len(found) > 1:
                return Said(tuple(found), Strength.CARRIED)
        is_contrast = cues.AGAINST.search(text, figures[low].end, figures[high].start)
        named = self._within(dimension, start, end)
        if is_contrast and any(each.is_reference for each in named):
            return Said(tuple(named))
        return None

    def _own_measures(self, own: list[Mention]) -> list[Mention]:
        """The noun after a figure is its own, and the noun after the one before is not."""
        text = self.sentence.text
        if self.previous:
            own = [x for x in own if not cues.NOUN_GAP.fullmatch(text, self.previous.end, x.start)]
        nouns = [x for x in own if x.start >= self.figure.end]
        nouns = [x for x in nouns if cues.NOUN_GAP.fullmatch(text, self.figure.end, x.start)][:1]
        if not own:
            return []
        if nouns and (
            verbs := [x for x in own if cues.PASSIVE.fullmatch(text, nouns[0].end, x.start)]
        ):
            return _narrowed([*nouns, *verbs])  # "20 sales were refunded".
        near = [x for x in own if x.start < self.figure.start or self._is_near(x)]
        wider = [*near, *self._in_heads("measure")]
        is_second = self.index == 1 and self.sentence.figures[0].kind != self.figure.kind
        if (not self.previous or is_second) and self.figure.kind != "percent":
            wider += self._within("measure", self.first, self.start)
        return _narrowed(nouns or own, wider)

    def _within(self, dimension: Dimension, start: int, end: int) -> list[Mention]:
        return [each for each in self.sentence.within(dimension, start, end) if self._applies(each)]

    def _applies(self, mention: Mention) -> bool:
        """Money is no count of orders, though a percentage may be of anything."""
        if mention.dimension != "measure" or self.figure.kind == "percent":
            return True
        kinds = {self.keys.category_of(each) for each in mention.meanings}
        if self.figure.kind == "money":
            return bool(kinds & {"money", "any"})
        return bool(self.heads) or bool(kinds & {"count", "any"})


def _narrowed(mentions: list[Mention], wider: Sequence[Mention] = ()) -> list[Mention]:
    """The word "units" may mean sales or stock, and beside "left" it means stock."""
    found = []
    for each in mentions:
        meanings = each.meanings
        for other in wider or mentions:
            meanings = meanings & other.meanings or meanings
        found.append(replace(each, meanings=meanings))
    return found
