"""Decides the reply to a person's message. It keeps no state: the conversation is read anew."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from agents.kernel.messages import AssistantMessage, Message, UserMessage
from agents.kernel.provider import ToolSpec
from agents.providers.offline import reads, recall, sentences, writes
from agents.providers.offline.choosing import CLOSE, choose
from agents.providers.offline.examples import Ability
from agents.providers.offline.matcher import Matcher
from agents.providers.offline.periods import UnclearError
from agents.providers.offline.questions import Question, take_apart
from agents.providers.offline.replies import Call, Reply, escape, suggestion, what_i_can_do
from agents.providers.offline.router import Embed, Route, Router
from agents.providers.offline.sentences import Tokens
from agents.providers.offline.vocabulary import Vocabulary

MOST_CHARACTERS = 400
_MOST_QUESTIONS = 4  # In a row, about one request.
_LEAD_IN = 4  # Words. Fewer before a comma may be a name.
_NOTED = "Noted."


class Dialogue:
    """For one set of tools. Nothing in it changes once it is made, so threads may share it."""

    def __init__(self, tools: Sequence[ToolSpec], embed: Embed) -> None:
        self.embed = embed
        self.abilities = [Ability(tool) for tool in tools if tool.examples]
        reading = [each for each in self.abilities if not each.writes]
        self.searches = [each for each in reading if all(x.free for x in each.examples)]
        self.vocabulary = Vocabulary(self.abilities)
        self.router = Router(self.abilities, self.vocabulary, embed)
        self.writes = writes.Writes(self.abilities, self.vocabulary)

    def reply(self, messages: Sequence[Message], depth: int = 0) -> Reply:
        """The reply to the last thing that the person typed."""
        typed = [at for at, m in enumerate(messages) if isinstance(m, UserMessage) and m.text]
        message = messages[typed[-1]] if typed else None
        if not isinstance(message, UserMessage):
            return Reply(what_i_can_do(self.abilities))
        if message.attachments:
            names = ", ".join(f"“{escape(file.name)}”" for file in message.attachments)
            return Reply(
                f"With no language model I cannot read {names}, so I have not acted on this "
                "message. You can ask in words, with nothing attached."
            )
        if len(message.text) > MOST_CHARACTERS:
            return Reply(
                f"With no language model I can act on at most {MOST_CHARACTERS} characters at a "
                "time. What would you like to ask, in one sentence?"
            )
        earlier = messages[: typed[-1]]
        try:
            return self._reply(message, self._asked(earlier, depth), self._last_read(earlier))
        except UnclearError as error:
            return Reply(str(error))

    def tokens(self, text: str) -> Tokens:
        return self.vocabulary.read(text, self.router.samples.surely_alike)

    def _asked(self, earlier: Sequence[Message], depth: int) -> Reply:
        """The question that this provider has just put, found by deciding that turn again."""
        last = earlier[-1] if earlier else None
        if depth < _MOST_QUESTIONS and isinstance(last, AssistantMessage) and "?" in last.text:
            reply = self.reply(earlier[:-1], depth + 1)
            if reply.text == last.text:
                return reply
        return Reply()

    def _last_read(self, earlier: Sequence[Message]) -> Call | None:
        reading = {each.name: each for each in self.abilities if not each.writes}
        calls = [c for m in earlier if isinstance(m, AssistantMessage) for c in m.tool_calls]
        last = next((call for call in reversed(calls) if call.name in reading), None)
        return Call(reading[last.name], last.arguments) if last else None

    def _reply(self, message: UserMessage, asked: Reply, last: Call | None) -> Reply:
        text, today, now = message.text, _today(message), _now(message)
        tokens = self.tokens(text)
        if not tokens:
            return Reply(what_i_can_do(self.abilities))
        if asked.open_write and (reply := self.writes.answer(asked.open_write, text, tokens, now)):
            return reply
        if kind := sentences.small_talk(tokens):
            return Reply(self._small_talk(kind))
        if reply := self.writes.reply(text, tokens, now):
            return reply
        if sentences.is_telling(tokens) and "?" not in text:
            return Reply(_NOTED)
        heart, _ = sentences.without_courtesies(tokens)
        match = Matcher(heart, self.vocabulary, now).best(self.searches)
        if match and match.commands and not match.missing:
            return Reply(calls=(Call(match.ability, match.arguments),))
        question = take_apart(heart, today, self.router, eager=True)
        if last := asked.open_read or last:
            if before := reads.earlier_period(tokens, last, today):
                return reads.call(last.ability, before, {}, last.arguments)
            answering = bool(asked.open_read) or heart[0] is not tokens[0]
            if reads.changes_only_values(question, last.ability, answering):
                return reads.call(last.ability, question, {}, last.arguments)
        return self._route(message, tokens, last)

    def _route(self, message: UserMessage, tokens: Tokens, last: Call | None) -> Reply:
        route, question = choose(tokens, _today(message), self.router)
        if sentences.is_statement(message.text, tokens):
            writing = route and route.ability and route.ability.writes
            return Reply(f"{_NOTED} Nothing has been changed." if writing else _NOTED)
        if route is None or route.ability is None:
            return self._without_a_tool(message, tokens)
        # A memory takes a likely tool's place only if it says just what was asked.
        doubtful = route.counter or question.guessed
        if doubtful or (route.likeness < CLOSE and not question.periods):
            quoted = recall.quote(tokens, self._facts(message), self.embed, strictly=not doubtful)
            if quoted and not route.ability.writes:
                return Reply(quoted)
        if route.counter:
            return Reply(f"I cannot do that. The nearest thing is {suggestion(route.ability)}")
        if route.ability.writes:
            return writes.unclear(route.ability)
        if len(question.names) > len(route.ability.named):
            question = self._without_lead_in(message, route, question)
        pins = route.pins | self._exact(route.ability, tokens, _now(message))
        earlier = last.arguments if last and reads.points_back(question) else {}
        return reads.call(route.ability, question, pins, earlier)

    def _without_lead_in(self, message: UserMessage, route: Route, whole: Question) -> Question:
        """In "the man from the bank asks, do we have tea?", only the question names anything."""
        lead, _, last = message.text.rpartition(",")
        tokens = self.tokens(last)
        if len(lead.split()) < _LEAD_IN or not tokens or not sentences.is_question("", tokens):
            return whole
        own, question = choose(tokens, _today(message), self.router)
        alone = own and own.ability == route.ability and question.periods == whole.periods
        return question if alone and question.names else whole

    def _without_a_tool(self, message: UserMessage, tokens: Tokens) -> Reply:
        if not sentences.is_question(message.text, tokens) and len(tokens) > 3:
            return Reply(f"{_NOTED} If that was a request, ask me what I can do.")
        if quoted := recall.quote(tokens, self._facts(message), self.embed, strictly=False):
            return Reply(quoted)
        for ability in self.abilities:
            if ability.catch_all:
                return Reply(calls=(Call(ability, {ability.catch_all: message.text}),))
        unsure = "I have no answer to that, and nothing that I remember bears on it."
        return Reply(f"{unsure} {self._invitation(3)}")

    def _invitation(self, count: int) -> str:
        tries = " or ".join(map(suggestion, self.abilities[:count]))
        return f"Try {tries}, or ask what I can do." if tries else "Ask what I can do."

    def _exact(self, ability: Ability, tokens: Tokens, now: datetime | None) -> dict[str, object]:
        """The values of an example that the sentence follows word for word."""
        heart, _ = sentences.without_courtesies(tokens)
        match = Matcher(heart, self.vocabulary, now).best([ability])
        return match.arguments if match else {}

    def _facts(self, message: UserMessage) -> list[str]:
        """The memories that say something, and are not earlier questions or commands."""
        memories = dict.fromkeys(each.text for each in message.context if each.kind == "memory")
        return [m for m in memories if recall.is_answer(m) and self._is_fact(m)]

    def _is_fact(self, memory: str) -> bool:
        text = recall.body(memory)
        tokens = self.tokens(text)
        match = self.writes.match(sentences.without_courtesies(tokens)[0], None)
        if match and match.commands and not sentences.is_telling(tokens):
            return False
        if sentences.is_telling(tokens) or sentences.is_statement(text, tokens):
            return True
        route, _ = choose(tokens, date.max, self.router)
        return route is None or route.likeness < 0.6

    def _small_talk(self, kind: str) -> str:
        if kind == "help":
            return what_i_can_do(self.abilities)
        if kind == "greeting":
            return f"Hello. {self._invitation(1)}"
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
