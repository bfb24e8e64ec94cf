"""A performance's current state, for its page, the admin, the API and the terminal."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Case, Exists, OuterRef, QuerySet, Value, When

from agents.kernel.state import State
from agents.models import ACTIVE, Performance, Run, Status
from agents.playbooks import Beat, EngineState, Pattern, PerformedBeat, compile_score
from agents.playbooks.opening import Opening
from agents.playbooks.recordings import current_state, find_performance
from agents.runs.log import read_events
from tenants.scope import Scope, scoped


@dataclass(frozen=True)
class BeatProgress:
    beat: Beat
    played: PerformedBeat | None = None
    run: Run | None = None

    @property
    def instrument(self) -> str:
        return self.beat.voices[0].instrument

    @property
    def has_told_why(self) -> bool:
        """Its run's own ending gives the reason of its verdict."""
        return bool(self.run and self.run.status == Status.FAILED)


@dataclass(frozen=True)
class Progress:
    """`state` includes the answers given to an opening run so far, which are not yet recorded."""

    performance: Performance
    state: EngineState
    runs: list[Run]
    draft: Pattern | None = None

    @classmethod
    def find(cls, scope: Scope, performance_id: UUID) -> "Progress":
        with scoped(scope):
            # A run's end saves the row, so this lock keeps it, its steps and its runs in agreement.
            performance = find_performance(scope, performance_id, lock=True)
            runs = list(performance.runs.select_related("conversation").order_by("created_at"))
            state = current_state(performance)
            if runs[-1].beat is not None or runs[-1].status not in ACTIVE:
                return cls(performance, state, runs)
            opening = Opening.read(state, State(read_events(runs[-1])).messages)
        return cls(performance, opening.state, runs, opening.draft)

    @property
    def active(self) -> Run | None:
        return self.runs[-1] if self.runs[-1].status in ACTIVE else None

    @property
    def status(self) -> str:
        waits = self.runs[-1].status == Status.PAUSED
        return Status.PAUSED if waits else self.performance.status

    @property
    def name(self) -> str:
        pattern = self.draft or self.state.pattern
        return pattern.name if pattern else ""

    @property
    def context(self) -> list[tuple[str, str]]:
        return list(self.state.context.items())

    @property
    def outcome(self) -> str | None:
        """None before the go-gate, and if it was cut off between two beats."""
        played = self.state.performance
        return played.outcome if played and (self.active or self.state.kind == "done") else None

    @property
    def reason(self) -> str:
        """Why it ended short of its last beat, or failed there."""
        played = self.state.performance.played if self.state.performance else ()
        last = played[-1].verdict if played and not self.active else None
        cut = last.reason if last and (last.should_terminate or last.outcome == "failed") else ""
        return self.performance.reason or cut

    @property
    def waits_for(self) -> str | None:
        return self.state.pause.kind if self.active and self.state.pause else None

    @property
    def beats(self) -> list[BeatProgress]:
        """Before there is a score, those of the pattern in question, with blanks for context."""
        state, pattern = self.state, self.draft or self.state.pattern
        if pattern is None:
            return []
        blanks = dict.fromkeys(pattern.required_context, "…") | dict(state.context)
        score = state.score or compile_score(pattern, problem=state.problem, context=blanks)
        played = dict(enumerate(state.performance.played if state.performance else ()))
        runs = {run.beat: run for run in self.runs}
        return [BeatProgress(x, played.get(at), runs.get(at)) for at, x in enumerate(score.beats)]


def with_display_status(rows: QuerySet[Performance]) -> QuerySet[Performance]:
    """Annotates `display_status`: the status, or "paused" while a run waits for its person."""
    waits = Exists(Run.objects.filter(performance=OuterRef("pk"), status=Status.PAUSED))
    return rows.annotate(display_status=Case(When(waits, then=Value("paused")), default="status"))
