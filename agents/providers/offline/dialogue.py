"""Decides the reply to a person's message. It has no state, and rereads the conversation."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from agents.kernel.messages import AssistantMessage, Message, UserMessage
from agents.kernel.provider import ToolSpec
from agents.providers.offline import reads, recall, sentences, writes
from agents.providers.offline.examples import ParsedTool
from agents.providers.offline.matcher import Matcher
from agents.providers.offline.periods import UnclearError
from agents.providers.offline.reads import CLOSE_SIMILARITY, Question, choose_route, parse_question
from agents.providers.offline.replies import Call, Reply, escape, help_text, suggestion
from agents.providers.offline.router import Embed, Route, Router
from agents.providers.offline.sentences import Tokens
from agents.providers.offline.vocabulary import Vocabulary
from memory.text.statements import traits

_MAX_CHARACTERS = 400
_MAX_QUESTIONS = 4  # In a row, about one request.
_MIN_LEAD_IN_WORDS = 4  # Fewer before a comma may be a name.
_NOTED = "Noted."


class Dialogue:
    """For one set of tools. Nothing in it changes once it is made, so threads may share it."""

    def __init__(self, tools: Sequence[ToolSpec], embed: Embed) -> None:
        self.embed = embed
        self.tools = [ParsedTool(tool) for tool in tools if tool.examples]
        reading = [each for each in self.tools if not each.writes]
        self.searches = [each for each in reading if all(x.has_free_text for x in each.examples)]
        self.vocabulary = Vocabulary(self.tools)
        self.router = Router(self.tools, self.vocabulary, embed)
        self.writes = writes.WriteHandler(self.tools, self.vocabulary)

    def reply(self, messages: Sequence[Message], depth: int = 0) -> Reply:
        """The reply to the last thing that the person typed."""
        typed = [at for at, m in enumerate(messages) if isinstance(m, UserMessage) and m.text]
        message = messages[typed[-1]] if typed else None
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
            asked = self._pending_question(earlier, depth)
            return self._reply(message, asked, self._last_read(earlier))
        except UnclearError as error:
            return Reply(str(error))

    def _tokenize(self, text: str) -> Tokens:
        return self.vocabulary.tokenize(text, self.router.name_classifier.is_surely_name)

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

    def _reply(self, message: UserMessage, asked: Reply, last: Call | None) -> Reply:
        text, today, now = message.text, _today(message), _now(message)
        tokens = self._tokenize(text)
        if not tokens:
            return Reply(help_text(self.tools))
        pending = asked.pending_write
        if pending and (reply := self.writes.answer(pending, text, tokens, now)):
            return reply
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
        question = parse_question(core, today, self.router, eager=True)
        if last := asked.pending_read or last:
            if before := reads.read_earlier_period(tokens, last, today):
                return reads.build_call(last.tool, before, {}, last.arguments)
            answering = bool(asked.pending_read) or core[0] is not tokens[0]
            if reads.changes_only_values(question, last.tool, answering):
                return reads.build_call(last.tool, question, {}, last.arguments)
        return self._route(message, tokens, last)

    def _route(self, message: UserMessage, tokens: Tokens, last: Call | None) -> Reply:
        route, question = choose_route(tokens, _today(message), self.router)
        if sentences.is_statement(message.text, tokens):
            writing = route and route.tool and route.tool.writes
            return Reply(f"{_NOTED} Nothing has been changed." if writing else _NOTED)
        if route is None or route.tool is None:
            return self._answer_without_tool(message, tokens)
        # A memory takes a likely tool's place only if it says just what was asked.
        doubtful = route.negative or question.guessed
        if doubtful or (route.similarity < CLOSE_SIMILARITY and not question.periods):
            quoted = self._quote(message, tokens, strictly=not doubtful)
            if quoted and not route.tool.writes:
                return Reply(quoted)
        if route.negative:
            return Reply(f"I cannot do that. The nearest thing is {suggestion(route.tool)}")
        if route.tool.writes:
            return writes.ask_for_command(route.tool)
        if len(question.names) > len(route.tool.name_parameters):
            question = self._without_lead_in(message, route, question)
        pins = route.pins | self._exact_arguments(route.tool, tokens, _now(message))
        earlier = last.arguments if last and reads.refers_back(question) else {}
        return reads.build_call(route.tool, question, pins, earlier)

    def _without_lead_in(self, message: UserMessage, route: Route, whole: Question) -> Question:
        """In "the man from the bank asks, do we have tea?", only the question names anything."""
        lead, _, last = message.text.rpartition(",")
        tokens = self._tokenize(last)
        is_question = tokens and sentences.is_question("", tokens)
        if len(lead.split()) < _MIN_LEAD_IN_WORDS or not is_question:
            return whole
        own, question = choose_route(tokens, _today(message), self.router)
        alone = own and own.tool == route.tool and question.periods == whole.periods
        return question if alone and question.names else whole

    def _answer_without_tool(self, message: UserMessage, tokens: Tokens) -> Reply:
        if not sentences.is_question(message.text, tokens) and len(tokens) > 3:
            return Reply(f"{_NOTED} If that was a request, ask me what I can do.")
        if quoted := self._quote(message, tokens, strictly=False):
            return Reply(quoted)
        for tool in self.tools:
            if tool.catch_all:
                return Reply(calls=(Call(tool, {tool.catch_all: message.text}),))
        unsure = "I have no answer to that, and found nothing like it in what I remember."
        return Reply(f"{unsure} {self._suggestions(3)}")

    def _suggestions(self, count: int) -> str:
        tries = " or ".join(map(suggestion, self.tools[:count]))
        return f"Try {tries}, or ask what I can do." if tries else "Ask what I can do."

    def _exact_arguments(
        self, tool: ParsedTool, tokens: Tokens, now: datetime | None
    ) -> dict[str, object]:
        """The values of an example that the sentence follows word for word."""
        core, _ = sentences.strip_courtesies(tokens)
        match = Matcher(core, self.vocabulary, now).best([tool])
        return match.arguments if match else {}

    def _quote(self, message: UserMessage, tokens: Tokens, *, strictly: bool) -> str | None:
        """Quote from the memories that say something, and not earlier questions or commands."""
        memories = dict.fromkeys(
            each.text for each in message.context if each.kind in ("profile", "memory")
        )
        facts = [m for m in memories if recall.is_informative(m) and self._is_fact(m)]
        return recall.quote_memories(tokens, facts, self.embed, strictly=strictly)

    def _is_fact(self, memory: str) -> bool:
        text = recall.strip_date(memory)
        tokens = self._tokenize(text)
        match = self.writes.match(sentences.strip_courtesies(tokens)[0], None)
        if match and match.commands and not sentences.is_note(tokens):
            return False
        if sentences.is_note(tokens) or sentences.is_statement(text, tokens):
            return True
        route, _ = choose_route(tokens, date.max, self.router)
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
