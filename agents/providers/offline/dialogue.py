"""Decides the reply to a person's message. It keeps no state: the conversation is read anew."""

from collections.abc import Sequence
from datetime import date

from agents.kernel.messages import AssistantMessage, Message, UserMessage
from agents.kernel.provider import ToolSpec
from agents.providers.offline import moods, reads, recall, writes
from agents.providers.offline.commands import Matcher
from agents.providers.offline.dates import UnclearError
from agents.providers.offline.examples import Ability
from agents.providers.offline.reads import Question
from agents.providers.offline.replies import Call, Reply, suggestion, what_i_can_do
from agents.providers.offline.router import Embed, Route, Router
from agents.providers.offline.tokens import Tokens, tokenize
from agents.providers.offline.vocabulary import Vocabulary

MOST_CHARACTERS = 400
_MOST_QUESTIONS = 4  # In a row, about one request.
_SURE = 0.35  # A route's score.
_ALIKE = 0.38  # A route's likeness, below which its score means nothing.
_NOTED = "Noted."


class Dialogue:
    """For one set of tools. Nothing in it changes once it is made, so threads may share it."""

    def __init__(self, tools: Sequence[ToolSpec], embed: Embed) -> None:
        self.embed = embed
        self.abilities = [Ability(tool) for tool in tools if tool.examples]
        self.vocabulary = Vocabulary(self.abilities)
        self.router = Router(self.abilities, self.vocabulary, embed)
        self.writes = writes.Writes(self.abilities, self.vocabulary)

    def reply(self, messages: Sequence[Message], depth: int = 0) -> Reply:
        """The reply to the last thing that the person typed."""
        typed = [at for at, m in enumerate(messages) if isinstance(m, UserMessage) and m.text]
        message = messages[typed[-1]] if typed else None
        if not isinstance(message, UserMessage):
            return Reply(what_i_can_do(self.abilities))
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
        return last and Call(reading[last.name], last.arguments)

    def _reply(self, message: UserMessage, asked: Reply, last: Call | None) -> Reply:
        text, today = message.text, _today(message)
        tokens = self.vocabulary.speller.mend(tokenize(text))
        if not tokens:
            return Reply(what_i_can_do(self.abilities))
        if asked.open_write and (
            reply := self.writes.answer(asked.open_write, text, tokens, today)
        ):
            return reply
        if kind := moods.small_talk(tokens):
            return Reply(self._small_talk(kind))
        if reply := self.writes.reply(text, tokens, today):
            return reply
        if moods.is_telling(tokens) and "?" not in text:
            return Reply(_NOTED)
        heart, _ = moods.without_courtesies(tokens)
        question = reads.take_apart(heart, today, self.router)
        if last := asked.open_read or last:
            if before := reads.earlier_period(tokens, last, today):
                return reads.call(last.ability, before, {}, last.arguments)
            answering = bool(asked.open_read) or heart[0] is not tokens[0]
            if reads.changes_only_values(question, last.ability, answering):
                return reads.call(last.ability, question, {}, last.arguments)
        if moods.is_statement(text, tokens):
            return Reply(_NOTED)
        return self._route(message, tokens, question, last)

    def _route(
        self, message: UserMessage, tokens: Tokens, question: Question, last: Call | None
    ) -> Reply:
        route = self._best(question)
        ability = route.ability if route.likeness >= _ALIKE and route.score >= _SURE else None
        memories = [each.text for each in message.context if each.kind == "memory"]
        remembered = bool(question.names) and route.likeness < 0.8 and not question.periods
        if ability and remembered and any(recall.covers(m, tokens) for m in self._facts(memories)):
            ability = None
        if ability and route.counter:
            return Reply(f"I cannot work that out. The nearest I can do is {suggestion(ability)}")
        if ability and ability.writes:
            return writes.unclear(ability)
        if ability:
            pins = route.pins | self._exact(ability, tokens, _today(message))
            earlier = last.arguments if last and reads.points_back(question) else {}
            return reads.call(ability, question, pins, earlier)
        if not moods.is_question(message.text, tokens) and len(tokens) > 3:
            return Reply(f"{_NOTED} If that was a request, ask “What can you do?”")
        if quoted := recall.quote(message.text, self._facts(memories), self.embed):
            return Reply(quoted)
        unsure = "I have no answer to that, and nothing that I remember bears on it."
        return Reply(f"{unsure} {what_i_can_do(self.abilities)}")

    def _best(self, question: Question) -> Route:
        """The best route, where a close one wins if only it can use what the question names."""

        def fit(route: Route) -> float:
            merit = route.score + route.likeness
            if route.ability is None or route.ability.writes:
                return merit
            texts = route.ability.of_kind("text")
            unused = question.names and not texts
            lacking = not question.names and any(each.required for each in texts)
            undated = question.periods and not route.ability.of_kind("date")
            return merit - 0.2 * (bool(unused) + bool(lacking) + bool(undated))

        return max(self.router.routes(question.rest, question.names), key=fit)

    def _exact(self, ability: Ability, tokens: Tokens, today: date | None) -> dict[str, object]:
        heart, _ = moods.without_courtesies(tokens)
        match = Matcher(heart, self.vocabulary, today).best([ability])
        return match.arguments if match else {}

    def _facts(self, memories: Sequence[str]) -> list[str]:
        """The memories that say something, and are not earlier questions or commands."""
        return [m for m in dict.fromkeys(memories) if recall.is_answer(m) and self._is_fact(m)]

    def _is_fact(self, memory: str) -> bool:
        text = recall.body(memory)
        tokens = self.vocabulary.speller.mend(tokenize(text))
        if moods.is_telling(tokens) or moods.is_statement(text, tokens):
            return True
        route = self._best(reads.take_apart(tokens, date.max, self.router))
        return route.ability is None or route.likeness < 0.6

    def _small_talk(self, kind: str) -> str:
        if kind == "help":
            return what_i_can_do(self.abilities)
        if kind == "greeting":
            first = f"Try {suggestion(self.abilities[0])}, or ask" if self.abilities else "Ask"
            return f"Hello. {first} what I can do."
        return {
            "thanks": "Glad to help.",
            "yes": "I have no question open. What would you like?",
            "no": "All right.",
        }[kind]


def _today(message: UserMessage) -> date | None:
    clock = next((each.text for each in message.context if each.kind == "clock"), None)
    return date.fromisoformat(clock[:10]) if clock else None
