"""Decides the reply to a person's message. It has no state, and rereads the conversation."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime
from pkgutil import resolve_name
from zoneinfo import ZoneInfo

from agents.kernel.markdown import escape
from agents.kernel.messages import AssistantMessage, Message, ToolCall, ToolMessage, UserMessage
from agents.kernel.provider import ToolSpec
from agents.providers.offline import english, reads, recall, sentences, writes
from agents.providers.offline.examples import ParsedTool
from agents.providers.offline.grammar import Frame, Grammar, GrammarReader
from agents.providers.offline.matcher import Matcher
from agents.providers.offline.periods import ANY_DAY, NO_DATE, UnclearError
from agents.providers.offline.replies import Call, Reply, help_text, not_understood, suggestion
from agents.providers.offline.router import Embed, Route, Router, name_classifier
from agents.providers.offline.sentences import Tokens
from agents.providers.offline.vocabulary import Vocabulary
from memory.text.dates.words import ORDINALS
from memory.text.statements import traits

_MAX_CHARACTERS = 400
_MAX_QUESTIONS = 4  # In a row, about one request.
_MAX_FOLLOW_UPS = 8
_CLOSE_SIMILARITY = 0.75  # Of a sentence that is worded much as an example is.
_NOTED = "Noted."


class Dialogue:
    """For one set of tools. Nothing in it changes once it is made, so threads may share it."""

    def __init__(self, tools: Sequence[ToolSpec], embed: Embed) -> None:
        self.embed = embed
        self.tools = [ParsedTool(tool) for tool in tools if tool.examples]
        reading = [each for each in self.tools if not each.writes]
        self.searches = [each for each in reading if all(x.has_free_text for x in each.examples)]
        self.by_name = {each.name: each for each in self.tools}
        paths = dict.fromkeys(each.grammar for each in self.tools if each.grammar)
        grammars: dict[str, Grammar] = {path: resolve_name(path) for path in paths}
        words = [word for each in grammars.values() for word in each.words]
        samples = [name for each in grammars.values() for name in each.samples]
        self.vocabulary = Vocabulary([x for x in self.tools if not x.grammar], words, samples)
        self._is_surely_name = name_classifier(self.vocabulary, embed)
        self.readers = {
            path: GrammarReader(each, self._tokenize, self.vocabulary.is_name)
            for path, each in grammars.items()
        }
        self.router = Router([x for x in self.tools if not x.grammar], self.vocabulary, embed)
        self.writes = writes.WriteHandler(self.tools, self.vocabulary)

    def reply(self, messages: Sequence[Message], depth: int = 0) -> Reply:
        """The reply to the last thing that the person typed, or to the results of its calls."""
        typed = [at for at, m in enumerate(messages) if isinstance(m, UserMessage) and m.text]
        message = messages[typed[-1]] if typed else None
        if results := _results(messages[typed[-1] if typed else 0 :]):
            return self._show(results, message)
        if not isinstance(message, UserMessage):
            return Reply(help_text(self.tools))
        if message.attachments:
            names = ", ".join(f"“{escape(file.name)}”" for file in message.attachments)
            return Reply(
                f"With no language model I cannot read {names}, so I have not acted on this "
                "message. You can ask in words, with nothing attached."
            )
        if len(message.text) > _MAX_CHARACTERS:
            return Reply(
                f"With no language model I can act on at most {_MAX_CHARACTERS} characters at a "
                "time. What would you like to ask, in one sentence?"
            )
        earlier = messages[: typed[-1]]
        try:
            return self._reply(message, earlier, self._pending_question(earlier, depth))
        except UnclearError as error:
            return Reply(str(error))

    def _show(self, results: list[tuple[ToolCall, ToolMessage]], message: Message | None) -> Reply:
        """Each result, after the question as it was read."""
        parts = []
        for call, result in results:
            tool = self.by_name.get(call.name)
            reader = self.readers.get(tool.grammar) if tool else None
            text = result.display or escape(result.content)
            if reader and result.is_error and "?" not in text and isinstance(message, UserMessage):
                # Its words were no names after all, so it may be about something remembered.
                text = self._quote(message, self._tokenize(message.text), strictly=True) or text
            elif reader and not result.is_error:
                parts.append(f"*{escape(reader.grammar.describe((call.name, call.arguments)))}*")
            parts.append(text)
        return Reply("\n\n".join(parts))

    def _tokenize(self, text: str) -> Tokens:
        return self.vocabulary.tokenize(text, self._is_surely_name)

    def _pending_question(self, earlier: Sequence[Message], depth: int) -> Reply:
        """The question that this provider has just put, found by deciding that turn again."""
        last = earlier[-1] if earlier else None
        if depth < _MAX_QUESTIONS and isinstance(last, AssistantMessage) and "?" in last.text:
            reply = self.reply(earlier[:-1], depth + 1)
            if reply.text == last.text:
                return reply
        return Reply()

    def _last_read(self, earlier: Sequence[Message]) -> Call | None:
        reading = {each.name: each for each in self.tools if not each.writes}
        calls = [c for m in earlier if isinstance(m, AssistantMessage) for c in m.tool_calls]
        last = next((call for call in reversed(calls) if call.name in reading), None)
        return Call(reading[last.name], last.arguments) if last else None

    def _reply(self, message: UserMessage, earlier: Sequence[Message], asked: Reply) -> Reply:
        text, now = message.text, _now(message)
        tokens = self._tokenize(text)
        if not tokens:
            return Reply(help_text(self.tools))
        pending = asked.pending_write
        if pending and (reply := self.writes.answer(pending, text, tokens, now)):
            return reply
        if chosen := self._chosen(tokens, earlier):
            return chosen
        if listed := recall.list_memories(message.context):
            return Reply(listed)
        if kind := sentences.small_talk_kind(tokens):
            return Reply(self._small_talk(kind))
        if reply := self.writes.reply(text, tokens, now):
            return reply
        if sentences.is_note(tokens) and "?" not in text:
            return Reply(_NOTED)
        if not sentences.is_question(text, tokens):
            if any(traits(text)) and not sentences.is_statement(text, tokens):  # "Always say..."
                return Reply(_NOTED)
        elif quoted := recall.quote_traits(tokens, message.context):
            return Reply(quoted)
        core, _ = sentences.strip_courtesies(tokens)
        match = Matcher(core, self.vocabulary, now).best(self.searches)
        if match and match.commands and not match.missing:
            return Reply(calls=(Call(match.tool, match.arguments),))
        last = asked.pending_read or self._last_read(earlier)
        question = reads.parse_question(core, _today(message), self.vocabulary, last)
        answering = bool(asked.pending_read) or core[0] is not tokens[0]
        if (
            last
            and not last.tool.grammar
            and reads.changes_only_values(question, last.tool, answering)
        ):
            return reads.build_call(last.tool, question, {}, last.arguments)
        frame, route = None, self.router.route(question.rest)
        is_close = route and not route.tool.writes and route.similarity >= _CLOSE_SIMILARITY
        for reader in () if is_close else self.readers.values():
            frame = _read_in_turn(reader, message, earlier)
            if reply := self._answer_frame(reader.grammar, frame, message, tokens):
                return reply
        return self._follow_route(route, message, tokens, question, last, frame)

    def _chosen(self, tokens: Tokens, earlier: Sequence[Message]) -> Reply | None:
        """After a tool has asked which “cola” is meant: "the diet one", a name, or "the second"."""
        call, result = next(reversed(_results(earlier[-3:])), (None, None))
        shown = result.display or "" if result and result.is_error else ""
        if not (call and call.name in self.by_name and "?" in shown):
            return None
        vague = next((k for k, v in call.arguments.items() if f"“{escape(str(v))}”" in shown), None)
        said = [x for x in tokens if x.word not in english.ARTICLES | {"1", "please", "i", "meant"}]
        rows = [re.split(r" +\| +", line[2:]) for line in shown.splitlines() if line[:2] == "| "][
            2:
        ]
        if len(said) == 1 and said[0].word in ORDINALS:
            rows = rows[ORDINALS[said[0].word] - 1 :][:1]
        else:
            words = {token.word for token in said}
            rows = [
                x for x in rows if words <= {t.word for t in sentences.tokenize(" ".join(x[:2]))}
            ]
            rows = [x for x in rows if x[0].lower() == sentences.as_typed(said).lower()] or rows
        if not (vague and said and len(rows) == 1):
            return None
        code = re.sub(r"\\(.)", r"\1", rows[0][1])
        return Reply(calls=(Call(self.by_name[call.name], call.arguments | {vague: code}),))

    def _answer_frame(
        self, grammar: Grammar, frame: Frame, message: UserMessage, tokens: Tokens
    ) -> Reply | None:
        is_statement = sentences.is_statement(message.text, tokens) and not frame.follows
        if is_statement or (frame.unread and not frame.unclear):
            return None
        if frame.unclear and (not frame.values or _asks(grammar, frame)):
            return Reply(frame.unclear) if frame.values or "am or pm" in frame.unclear else None
        offered = replace(frame, tools=frozenset(self.by_name))
        steps = [] if frame.unclear else grammar.resolve(offered)
        if not steps or any(name not in self.by_name for name, _ in steps):
            return None
        if frame.periods and not _now(message):
            return Reply("I was not told today's date, so I cannot work out a period.")
        return Reply(calls=tuple(Call(self.by_name[name], given) for name, given in steps))

    def _follow_route(
        self,
        route: Route | None,
        message: UserMessage,
        tokens: Tokens,
        question: reads.Question,
        last: Call | None,
        frame: Frame | None,
    ) -> Reply:
        is_question = sentences.is_question(message.text, tokens)
        if sentences.is_statement(message.text, tokens):
            return Reply(
                f"{_NOTED} Nothing has been changed." if route and route.tool.writes else _NOTED
            )
        # The words that keep it from being one of a grammar's questions.
        is_near = frame and any(_asks(each.grammar, frame) for each in self.readers.values())
        unread = frame.unread if frame and is_near else ""
        if (
            route
            and route.tool.writes
            and not (unread and (is_question or route.similarity < _CLOSE_SIMILARITY))
        ):
            return writes.ask_for_command(route.tool)
        if route is None or route.tool.writes:
            return self._answer_without_tool(
                message, tokens, unread, is_dated=bool(question.periods)
            )
        # A memory takes a likely tool's place only if it says just what was asked.
        is_doubtful = route.similarity < _CLOSE_SIMILARITY and not question.periods
        is_negative = route.example.negative
        quoted = (is_negative or is_doubtful) and self._quote(
            message, tokens, strictly=not is_negative
        )
        if quoted:
            return Reply(quoted)
        if is_negative:
            return Reply(f"I cannot do that. The nearest thing is {suggestion(route.tool)}")
        core, _ = sentences.strip_courtesies(tokens)
        exact = Matcher(core, self.vocabulary, _now(message)).best([route.tool])
        pins = route.example.pins | (exact.arguments if exact else {})
        earlier = last.arguments if last and reads.refers_back(question) else {}
        return reads.build_call(route.tool, question, pins, earlier)

    def _answer_without_tool(
        self, message: UserMessage, tokens: Tokens, unread: str, *, is_dated: bool
    ) -> Reply:
        if unread and is_dated:
            return not_understood(unread)
        if not (unread or sentences.is_question(message.text, tokens)) and len(tokens) > 3:
            return Reply(f"{_NOTED} If that was a request, ask me what I can do.")
        # What was nearly a question for a tool, or is a command, needs more than a likeness.
        is_open = not unread and sentences.is_question(message.text, tokens)
        if quoted := self._quote(message, tokens, strictly=not (is_open or len(tokens) < 3)):
            return Reply(quoted)
        for tool in self.tools:
            if tool.catch_all:
                return Reply(calls=(Call(tool, {tool.catch_all: message.text}),))
        unsure = "I have no answer to that, and found nothing like it in what I remember."
        return not_understood(unread) if unread else Reply(f"{unsure} {self._suggestions(3)}")

    def _suggestions(self, count: int) -> str:
        tries = " or ".join(map(suggestion, self.tools[:count]))
        return f"Try {tries}, or ask what I can do." if tries else "Ask what I can do."

    def _quote(self, message: UserMessage, tokens: Tokens, *, strictly: bool) -> str | None:
        """Quote from the memories that say something, and not earlier questions or commands."""
        memories = dict.fromkeys(
            each.text for each in message.context if each.kind in ("profile", "memory")
        )
        facts = [m for m in memories if recall.is_informative(m) and self._is_fact(m)]
        names = [token for token in tokens if self.vocabulary.is_name(token)]
        return recall.quote_memories(tokens, facts, self.embed, names=names, strictly=strictly)

    def _is_fact(self, memory: str) -> bool:
        text = recall.strip_date(memory)
        tokens = self._tokenize(text)
        match = self.writes.match(sentences.strip_courtesies(tokens)[0], None)
        if match and match.commands and not sentences.is_note(tokens):
            return False
        if sentences.is_note(tokens) or sentences.is_statement(text, tokens):
            return True
        frames = ((x.grammar, x.read(text, ANY_DAY, None)) for x in self.readers.values())
        if any(_asks(grammar, frame) for grammar, frame in frames):
            return False
        route = self.router.route(reads.parse_question(tokens, ANY_DAY, self.vocabulary).rest)
        return route is None or route.similarity < 0.6

    def _small_talk(self, kind: str) -> str:
        if kind == "help":
            return help_text(self.tools)
        if kind == "greeting":
            return f"Hello. {self._suggestions(1)}"
        return {
            "thanks": "Glad to help.",
            "yes": "I have no question open. What would you like?",
            "no": "All right.",
        }[kind]


def _results(messages: Sequence[Message]) -> list[tuple[ToolCall, ToolMessage]]:
    calls = {c.id: c for m in messages if isinstance(m, AssistantMessage) for c in m.tool_calls}
    results = (m for m in messages if isinstance(m, ToolMessage))
    return [
        (calls.get(x.tool_call_id) or ToolCall(id="", name="", arguments={}), x) for x in results
    ]


def _asks(grammar: Grammar, frame: Frame) -> bool:
    """Whether what was read of it is a question of this grammar's, answerable or not."""
    try:
        return bool(grammar.resolve(frame))
    except UnclearError:
        return True


def _read_in_turn(reader: GrammarReader, message: UserMessage, earlier: Sequence[Message]) -> Frame:
    """A follow-up builds on the last question, unless that one was not understood."""
    today, frame = _today(message) or ANY_DAY, None
    for each in [x for x in earlier if isinstance(x, UserMessage) and x.text][-_MAX_FOLLOW_UPS:]:
        read = reader.read(each.text[:_MAX_CHARACTERS], _today(each) or today, frame)
        if _asks(reader.grammar, read):
            frame = None if read.unread and not read.unclear else read
    frame = reader.read(message.text, today, frame)
    return replace(frame, unclear=NO_DATE) if frame.periods and today == ANY_DAY else frame


def _today(message: UserMessage) -> date | None:
    now = _now(message)
    return now.date() if now else None


def _now(message: UserMessage) -> datetime | None:
    """From the clock's "2026-06-17 09:00, Wednesday, Europe/London"."""
    clock = next((each.text for each in message.context if each.kind == "clock"), None)
    if not clock:
        return None
    now = datetime.fromisoformat(clock.partition(",")[0])
    with suppress(KeyError, ValueError):
        return now.replace(tzinfo=ZoneInfo(clock.rpartition(", ")[2]))
    return now.replace(tzinfo=UTC)
