"""Plays one case in a sandbox, through the turns that anyone's messages take."""

import time
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from agents.domains import get_domain
from agents.evaluation.checks import Outcome, failures_of
from agents.kernel.agent import Agent
from agents.kernel.events import ToolResultEvent
from agents.models import WORKING, Run
from agents.runs import summary
from agents.runs.control import resume_run, start_run
from agents.runs.conversations import find_run
from agents.runs.log import read_events
from agents.suites import Case, CaseTurn
from agents.worker.extraction import extract_now
from agents.worker.runner import perform_run
from memory.completer import CompletionError
from memory.models import Kind
from memory.store.facts import Fact
from memory.store.queries import active_memories
from memory.store.writes import write_memories
from tenants.budgets import OverBudget
from tenants.errors import Invalid, Refusal
from tenants.models import Role
from tenants.people import get_or_create_person
from tenants.scope import Scope, scoped

POLL_SECONDS = 0.2


@dataclass
class Player:
    """Each case has people of its own. It stops at its first turn that fails.

    Attributes:
        has_written: Whether the sandbox's data may no longer be the suite's.
    """

    sandbox: Scope
    case: Case
    runs: dict[UUID, Run] = field(default_factory=dict)
    answer: str = ""
    has_written: bool = False
    _people: dict[str, Scope] = field(default_factory=dict)
    _latest: dict[str, summary.Run] = field(default_factory=dict)  # By person.

    def play(self) -> list[str]:
        """The failures."""
        turns = self.case.turns
        for number, turn in enumerate(turns, 1):
            try:
                if number == 1 and self.case.facts:
                    write_memories(self._person(turn), list(map(Fact, self.case.facts)))
                failures = failures_of(turn, self._take(turn, later=turns[number:]))
            except OverBudget:
                raise
            except Refusal as refusal:
                failures = [str(refusal)]
            except CompletionError as error:
                failures = [f"No facts could be read from the message: {error}"]
            if failures:
                return [f"Turn {number}: " * (len(turns) > 1) + each for each in failures]
        return []

    def _person(self, turn: CaseTurn) -> Scope:
        if turn.person not in self._people:
            self._people[turn.person] = new_person(self.sandbox, turn.person)
        return self._people[turn.person]

    def _take(self, turn: CaseTurn, later: list[CaseTurn]) -> Outcome:
        scope, earlier = self._person(turn), self._latest.get(turn.person)
        before = self._facts(scope)
        run = _perform(scope, self._start(scope, turn, earlier))
        if turn.learned or turn.closed or any(each.say for each in later):
            extract_now(run)
        self.runs[run.pk] = run = find_run(scope, run.pk)
        self._latest[turn.person] = result = summary.Run.of(run)
        is_resumed = earlier is not None and earlier.id == result.id
        done = (
            sum(x.result is not None for x in earlier.tool_calls) if earlier and is_resumed else 0
        )
        calls, tools = result.tool_calls[done:], agent_for(scope).tools
        self.has_written |= any(
            x.result is not None and not x.is_error and tools[x.name].effect != "read"
            for x in calls
        )
        asked = [result.pause.summary, *result.pause.options] if result.pause else []
        self.answer = "\n".join(filter(None, [result.text, *asked]))
        has_chart = any(isinstance(x, ToolResultEvent) and x.chart for x in read_events(run))
        after = self._facts(scope)
        return Outcome(scope, result, self.answer, calls, has_chart, tools, before, after)

    def _start(self, scope: Scope, turn: CaseTurn, earlier: summary.Run | None) -> Run:
        if turn.say:
            thread = (
                UUID(earlier.conversation_id) if earlier and not turn.new_conversation else None
            )
            return start_run(scope, message=turn.say, conversation_id=thread, wake_worker=False)
        if not (earlier and earlier.pause):
            raise Invalid("There is no pause to reply to.")
        reply = {"approved": turn.approve, "answer": turn.answer}
        return resume_run(scope, token=earlier.pause.token, wake_worker=False, **reply)  # type: ignore[arg-type]

    def _facts(self, scope: Scope) -> dict[object, str]:
        with scoped(scope):
            facts = list(active_memories(scope).filter(kind=Kind.FACT))
        return {fact.pk: fact.content for fact in facts}


def new_person(sandbox: Scope, name: str) -> Scope:
    person = get_or_create_person(sandbox, f"{name}-{uuid4().hex[:8]}")
    return Scope(sandbox.tenant_id, person.pk, Role.ADMIN)


def agent_for(scope: Scope) -> Agent:
    """To read its prompt and its tools."""
    return get_domain(scope.tenant.domain).agent(scope, conversation_id=uuid4(), run_id=uuid4())


def _perform(scope: Scope, run: Run) -> Run:
    """A worker may have taken the run, if this thread was held up."""
    perform_run(run.tenant_id, run.pk)
    while (run := find_run(scope, run.pk)).status in WORKING:
        time.sleep(POLL_SECONDS)
        perform_run(run.tenant_id, run.pk)
    return run
