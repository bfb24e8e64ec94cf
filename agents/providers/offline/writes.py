"""Decides whether a message commands a write. Anything short of that gets a question."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

from agents.kernel.markdown import escape
from agents.providers.offline import english, sentences
from agents.providers.offline.examples import ParsedTool, slots
from agents.providers.offline.matcher import Match, Matcher
from agents.providers.offline.replies import Call, Reply, describe_match, suggestion
from agents.providers.offline.sentences import Tokens, as_words
from agents.providers.offline.vocabulary import Vocabulary

_ASKS_PERMISSION = re.compile("(can|could|shall) (i|we)")
_NO_DAY = re.compile("every (week|month|year)")


class WriteHandler:
    def __init__(self, tools: Sequence[ParsedTool], vocabulary: Vocabulary) -> None:
        self.tools = [each for each in tools if each.writes]
        self.vocabulary = vocabulary

    def reply(self, text: str, tokens: Tokens, now: datetime | None) -> Reply | None:
        """A call, a question about one, or None if the message is about no write."""
        core, request = sentences.strip_courtesies(tokens)
        asking = "?" in text and not request and not re.search("(can|could) you", as_words(tokens))
        if len(core) > 2 and _ASKS_PERMISSION.fullmatch(as_words(core[:2])):
            core, asking = core[2:], True
        match = self.match(core, now)
        if match is None:
            several = [] if asking else self._match_several(core, now)
            if several:
                return Reply(calls=tuple(map(_call, several)))
            # "Remind me on the 31st of never" must not pass for a remark that was noted.
            words = [token.word for token in core]
            begun = [
                x
                for x in self.tools
                if x.examples[0].has_free_text and x.first_example.lower().split()[:2] == words[:2]
            ]
            asks = asking or english.QUESTION_WORDS & {*words[2:4]}
            return ask_for_command(begun[0]) if begun and not asks else None
        if match.commands and not asking and _may_be_two_names(match, text):
            return Reply(
                "Is that one name? If it is, put it in quotation marks. If not, give each its own "
                "command. Nothing has been changed."
            )
        if match.commands and not asking:
            return _call_or_ask(match)
        if _is_complete(match) and (match.commands or not asking):
            question = f"Nothing has been changed. Shall I {describe_match(match)}?"
            return Reply(question if asking else f"Noted. {question}", pending_write=match)
        return None

    def answer(self, match: Match, text: str, tokens: Tokens, now: datetime | None) -> Reply | None:
        """Continue a write that was asked about, if this message is the answer."""
        if not match.missing:
            return _call_or_ask(match) if sentences.small_talk_kind(tokens) == "yes" else None
        if "?" in text or sentences.small_talk_kind(tokens):
            return None
        core, _ = sentences.strip_courtesies(tokens)
        filled = Matcher(core, self.vocabulary, now).answer(match)
        return _call_or_ask(filled) if filled else None

    def match(self, tokens: Tokens, now: datetime | None) -> Match | None:
        return Matcher(tokens, self.vocabulary, now).best(self.tools)

    def _match_several(self, tokens: Tokens, now: datetime | None) -> list[Match]:
        """Commands in a list, each whole or sharing the first one's verb: "add 2 X and 3 Y"."""
        verbs = {tokens[0].word} | self.vocabulary.frequent
        parts = [[tokens[0]]]
        for before, token in pairwise(tokens):
            opens = token.number is not None or token.word in verbs
            opens = opens and token.word not in ("and", "then")
            if opens and (token.after_pause or before.word in ("and", "then")):
                while parts[-1] and parts[-1][-1].word in ("and", "then"):
                    parts[-1].pop()
                parts.append([token])
            else:
                parts[-1].append(token)
        matches, verb = [], []
        for part in parts:
            if part and part[0].number is None:
                verb = part[:1] if len(part) > 1 and part[1].number is not None else []
            elif part and not part[0].signed:
                part = verb + part
            match = self.match(part, now) if part and len(parts) > 1 else None
            if not (match and match.commands and _is_complete(match)):
                return []
            matches.append(match)
        return matches


def ask_for_command(tool: ParsedTool) -> Reply:
    return Reply(
        "Nothing has been changed. What exactly should I do? I make a change only on a plain "
        f"command with exact values, such as {suggestion(tool)}."
    )


def _may_be_two_names(match: Match, text: str) -> bool:
    """Whether a name is like "cola and milk", and unlike "Salt and Vinegar Crisps"."""
    free = {s.name for each in match.tool.examples for s in slots(each.pattern) if s.verbatim}
    for name, value in match.values.items():
        words = str(value).split()
        titled = len(words) > 3 and not any(w.islower() and w.isalpha() for w in {*words} - {"and"})
        quoted = re.search(f"[\"'“‘]{re.escape(str(value))}", text)
        if "and" in words and name not in free and not titled and not quoted:
            return True
    return False


def _is_complete(match: Match) -> bool:
    """It has what is required, and as many values as the tool's first example."""
    usual = {slot.name for slot in slots(match.tool.examples[0].pattern)}
    return not match.missing and len(match.values) >= len(usual)


def _call_or_ask(match: Match) -> Reply:
    if _is_complete(match):
        return Reply(calls=(_call(match),))
    if not match.missing:
        return ask_for_command(match.tool)
    wanted = match.missing[0]
    if wanted.kind == "moment" and match.day and not _NO_DAY.fullmatch(match.day):
        return Reply("At what time? Say it as “9am” or “17:30”.", pending_write=match)
    if wanted.kind == "moment":
        question = "When exactly? Say it as “tomorrow at 9am” or “in 20 minutes”."
        return Reply(question, pending_write=match)
    question = "How many?" if wanted.kind == "integer" else f"What is the {escape(wanted.label)}?"
    return Reply(f"{question} Then I can {describe_match(match)}.", pending_write=match)


def _call(match: Match) -> Call:
    return Call(match.tool, match.arguments)
