import os
from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management import CommandError

from agents.evaluation.control import find_evaluation, start_evaluation
from agents.evaluation.reports import Report
from agents.evaluation.runner import perform_evaluation
from agents.gateway.usage import cost_text
from agents.models import CaseResult, Status
from agents.providers.factory import OFFLINE, full_name
from agents.suites import Suite
from tenants.admin.display import duration, usd
from tenants.management.base import ProductCommand
from tenants.provisioning import tenant_by_slug
from tenants.schemas import Json
from tenants.scope import Scope


class Command(ProductCommand):
    help = "Run a suite of cases through real turns, on throw-away data. Exits with 1 if one fails."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "suite", nargs="?", default="", help="A name or a TOML file. Default: the domain's own."
        )
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--model", default="", help="Default: the tenant's")
        parser.add_argument("--instruction", default="", help="A prompt block to try")
        parser.add_argument("--against", type=UUID, metavar="ID", help="An earlier evaluation")
        parser.add_argument("--case", action="append", default=[], metavar="NAME", help="Only this")
        parser.add_argument(
            "--held-out", action=BooleanOptionalAction, help="Only those cases, or only the others"
        )
        parser.add_argument("--json", action="store_true", help="Print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        scope, suite = Scope(tenant_by_slug(options["tenant"]).pk), options["suite"]
        earlier = options["against"] and Report.of(find_evaluation(scope, options["against"]))
        evaluation = start_evaluation(
            scope,
            suite=Suite(Path(suite)) if Path(suite).suffix or os.sep in suite else suite,
            model=_full_name(scope, options["model"].strip()),
            instruction=options["instruction"],
            held_out=options["held_out"],
            names=options["case"],
            wake_worker=False,
        )
        perform_evaluation(evaluation, (lambda _: None) if options["json"] else self._print_case)
        report = Report.of(evaluation)
        changes = {name: x for name, _, _, x in report.beside(earlier)} if earlier else {}
        if options["json"]:
            self.write_json(_as_json(report, changes))
        else:
            self._print_totals(report, changes)
        if evaluation.status != Status.COMPLETED:
            raise CommandError(f"The evaluation did not finish. {evaluation.error}".strip())
        if report.failed:
            raise CommandError(f"{report.failed} of {len(report.results)} cases failed.")

    def _print_case(self, result: CaseResult) -> None:
        verdict = "passed" if result.passed else "FAILED"
        self.stdout.write(f"{verdict}  {result.name} ({duration(result.seconds)})")
        for failure in result.failures:
            self.stdout.write(f"        {failure}")
        self.stdout.flush()

    def _print_totals(self, report: Report, changes: Mapping[str, str]) -> None:
        self.stdout.write(
            f"\n{report.passed} passed and {report.failed} failed with {report.evaluation.model}, "
            f"in {duration(report.seconds)}. Cost: {usd(report.cost_usd)}."
        )
        for change in ("better", "worse") if changes else ():
            names = [name for name, each in changes.items() if each == change]
            self.stdout.write(f"{change.title()} than before: {'; '.join(names) or 'none'}")
        self.stdout.write(f"Evaluation {report.evaluation.pk}. The admin has its traces.")


def _full_name(scope: Scope, model: str) -> str:
    """A model of the provider that the tenant has connected gets the tenant's own key."""
    provider, _, name = model.partition(":")
    if not model or model == OFFLINE or (name and scope.tenant.model.startswith(f"{provider}:")):
        return model
    try:
        return full_name(model, os.environ, "--model")
    except ValueError as error:
        raise CommandError(str(error)) from None


def _as_json(report: Report, changes: Mapping[str, str]) -> Json:
    cases = [
        {
            **{name: getattr(x, name) for name in ("name", "passed", "failures", "answer")},
            "held_out": x.definition.get("held_out", False),
            "seconds": round(x.seconds, 2),
            "cost_usd": cost_text(x.cost_usd),
            **({"change": changes[x.name]} if changes else {}),
        }
        for x in report.results
    ]
    about = {name: getattr(report.evaluation, name) for name in ("id", "suite", "model", "status")}
    totals = {"seconds": round(report.seconds, 2), "cost_usd": cost_text(report.cost_usd)}
    return about | {"passed": report.passed, "failed": report.failed, **totals, "cases": cases}
