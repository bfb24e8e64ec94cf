"""An evaluation's totals, and its cases beside those of another."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, Self

from agents.models import CaseResult, Evaluation
from tenants.scope import Scope, scoped

Change = Literal["better", "worse", "same", "not compared"]


@dataclass(frozen=True)
class Report:
    evaluation: Evaluation
    results: list[CaseResult]

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        with scoped(Scope(evaluation.tenant_id)):
            evaluation.refresh_from_db()
            return cls(evaluation, list(evaluation.results.defer("trace").order_by("position")))

    @property
    def passed(self) -> int:
        return sum(each.passed is True for each in self.results)

    @property
    def failed(self) -> int:
        return sum(each.passed is False for each in self.results)

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.results)

    @property
    def tokens(self) -> int:
        return sum(each.input_tokens + each.output_tokens for each in self.results)

    @property
    def cost_usd(self) -> Decimal | None:
        costs = [each.cost_usd for each in self.results if each.cost_usd is not None]
        return sum(costs, Decimal(0)) if len(costs) == len(self.results) else None

    def beside(
        self, earlier: "Report"
    ) -> list[tuple[str, CaseResult | None, CaseResult | None, Change]]:
        """For each case of either: its name, its earlier and its own result, and the change."""
        before, now = ({x.name: x for x in each.results} for each in (earlier, self))
        return [
            (x, before.get(x), now.get(x), _change(before.get(x), now.get(x))) for x in now | before
        ]


def _change(before: CaseResult | None, now: CaseResult | None) -> Change:
    if not (before and now) or None in (before.passed, now.passed):
        return "not compared"
    return "same" if before.passed == now.passed else "better" if now.passed else "worse"
