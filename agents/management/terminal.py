"""Performs runs in this process, shows them in a terminal, and asks there at a pause."""

import re
from typing import Any

from django.conf import settings

from agents.kernel import events as e
from agents.kernel.messages import Chart
from agents.models import WORKING, Run, Status
from agents.runs import summary
from agents.runs.control import cancel_run, resume_run
from agents.runs.conversations import find_run
from agents.runs.feed import wait_for_run
from agents.worker.runner import perform_run
from tenants.management.base import ProductCommand
from tenants.models import Role
from tenants.people import get_or_create_person
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope

BARS = "▁▂▃▄▅▆▇█"
# A product's name or a model's reply must not send escape codes to the terminal.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class TerminalCommand(ProductCommand):
    def sign_in(self, options: dict[str, Any]) -> None:
        tenant = Scope(tenant_by_slug(options["tenant"]).id)
        person = get_or_create_person(tenant, options["user"])
        role = Role.CUSTOMER if person.is_customer else Role.ADMIN
        self.scope = Scope(tenant.tenant_id, person.pk, role)
        self.quiet: bool = options["json"]
        self.mid_line = False

    def run_to_end(self, run: Run) -> Run:
        """Perform it, asking at each pause. When quiet, stop at the first pause."""
        try:
            run = self.perform(run)
            while run.status == Status.PAUSED and not self.quiet:
                pause = summary.Run.of(run).pause
                assert pause
                reply = self.reply_to(pause)
                run = resume_run(self.scope, token=pause.token, wake_worker=False, **reply)
                run = self.perform(run)
        except KeyboardInterrupt:
            cancel_run(self.scope, run_id=run.pk)
            raise
        return run

    def perform(self, run: Run) -> Run:
        perform_run(run.tenant_id, run.pk, [] if self.quiet else [self.show])
        self.end_line()
        run = find_run(self.scope, run.pk)
        if run.status in WORKING:  # A server's worker took it over.
            run = wait_for_run(self.scope, run, timeout=settings.SYMFONIC_TURN_SECONDS)
        return run

    def reply_to(self, pause: summary.Pause) -> dict[str, Any]:
        self.write(f"{pause.summary}\n")
        for change in pause.changes:
            before = "" if change.before is None else f"{change.before} -> "
            self.write(f"  {change.label}: {before}{change.after}\n")
        if pause.options:
            self.write(f"  ({' / '.join(pause.options)})\n")
        if pause.kind == "approval":
            return {"approved": (ask("Approve? [y/N] ") or "").strip().lower() in ("y", "yes")}
        answer = (ask("> ") or "").strip()
        return {"answer": answer} if answer else {"approved": False}

    def show(self, event: object) -> None:
        if isinstance(event, e.TextDeltaEvent):
            self.write(event.text)
        elif isinstance(event, e.ToolResultEvent) and event.chart:
            self.write(_sparklines(event.chart))
        elif isinstance(event, e.MessageEndEvent):
            self.end_line()
        elif isinstance(event, e.MessageDiscardedEvent):
            self.end_line()
            self.stderr.write(event.reason)

    def write(self, text: str) -> None:
        self.stdout.write(CONTROL_CHARACTERS.sub("", text), ending="")
        self.stdout.flush()
        self.mid_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self.mid_line:
            self.write("\n")


def _sparklines(chart: Chart) -> str:
    top = max((value for series in chart.series for value in series.values), default=0)
    lines = [chart.title]
    for series in chart.series if top > 0 else ():
        heights = (round(max(value, 0) / top * (len(BARS) - 1)) for value in series.values)
        lines.append(f"{chart.labels[0]} {''.join(BARS[n] for n in heights)} {chart.labels[-1]}")
    return "\n".join(lines) + "\n"


def ask(prompt: str) -> str | None:
    try:
        return input(prompt)
    except EOFError:
        return None
