import re
from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.management import CommandError

from agents.conversations import find_run
from agents.kernel import events as e
from agents.kernel.messages import Chart
from agents.models import Run, Status
from agents.runs.control import cancel_run, resume_run, start_run
from agents.runs.feed import wait_for_run
from agents.runs.summary import summarise_run
from agents.runs.worker import perform_run
from tenants.commands import ProductCommand
from tenants.errors import Refusal
from tenants.models import Role
from tenants.people import person_named
from tenants.provisioning import tenant_by_slug
from tenants.scope import Scope

BLOCKS = "▁▂▃▄▅▆▇█"
# A product's name or a model's reply must not drive the terminal.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Command(ProductCommand):
    help = "Say one thing to a tenant's agent, or chat with it. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("message", nargs="?", help="Without it, chat until Ctrl-D")
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--user", default="terminal", help="The user_id to chat as")
        parser.add_argument("--conversation", type=UUID, metavar="ID", help="Go on with this one")
        parser.add_argument("--json", action="store_true", help="Print the run; leave a pause open")

    def handle(self, *args: Any, **options: Any) -> None:
        tenant = Scope(tenant_by_slug(options["tenant"]).id)
        self.scope = Scope(tenant.tenant_id, person_named(tenant, options["user"]).pk, Role.ADMIN)
        self.conversation_id: UUID | None = options["conversation"]
        self.quiet: bool = options["json"]
        self.in_line = False
        if options["message"] is None:
            if self.quiet:
                raise CommandError("--json needs a message.")
            self.converse()
            return
        run = self.turn(options["message"])
        if self.quiet:
            self.write_json(summarise_run(run))
        if run.status == Status.FAILED:
            raise CommandError(run.error_message)

    def converse(self) -> None:
        offline = settings.SYMFONIC_MODEL == "offline"
        who = "No language model" if offline else settings.SYMFONIC_MODEL
        self.stderr.write(f"{who} is answering. Ctrl-D ends the chat.", style_func=str)
        while (message := _ask("\n> ")) is not None:
            try:
                if message.strip() and (error := self.turn(message).error_message):
                    self.stderr.write(error)
            except Refusal as refusal:
                self.stderr.write(str(refusal))

    def turn(self, message: str) -> Run:
        run = start_run(
            self.scope, message=message, conversation_id=self.conversation_id, wake_worker=False
        )
        self.conversation_id = run.conversation_id
        try:
            run = self.perform(run)
            while run.status == Status.PAUSED and not self.quiet:
                pause = summarise_run(run)["pause"]
                reply = self.reply_to(pause)
                run = resume_run(self.scope, token=pause["token"], wake_worker=False, **reply)
                run = self.perform(run)
        except KeyboardInterrupt:
            cancel_run(self.scope, run_id=run.pk)
            raise
        return run

    def perform(self, run: Run) -> Run:
        perform_run(run.tenant_id, run.pk, [] if self.quiet else [self.show])
        self.end_line()
        run = find_run(self.scope, run.pk)
        if run.status in (Status.QUEUED, Status.RUNNING):  # A server's worker took it over.
            run = wait_for_run(self.scope, run, timeout=settings.SYMFONIC_TURN_SECONDS)
        return run

    def reply_to(self, pause: dict[str, Any]) -> dict[str, Any]:
        self.write(f"{pause['summary']}\n")
        for change in pause["changes"]:
            before = "" if change["before"] is None else f"{change['before']} -> "
            self.write(f"  {change['label']}: {before}{change['after']}\n")
        if pause["kind"] == "approval":
            return {"approved": (_ask("Approve? [y/N] ") or "").strip().lower() in ("y", "yes")}
        answer = (_ask("> ") or "").strip()
        return {"answer": answer} if answer else {"approved": False}

    def show(self, event: object) -> None:
        if isinstance(event, e.TextDeltaEvent):
            self.write(event.text)
        elif isinstance(event, e.ToolResultEvent) and event.chart:
            self.write(_outline(event.chart))
        elif isinstance(event, e.MessageEndEvent):
            self.end_line()
        elif isinstance(event, e.MessageDiscardedEvent):
            self.end_line()
            self.stderr.write(event.reason)

    def write(self, text: str) -> None:
        self.stdout.write(CONTROLS.sub("", text), ending="")
        self.stdout.flush()
        self.in_line = not text.endswith("\n")

    def end_line(self) -> None:
        if self.in_line:
            self.write("\n")


def _outline(chart: Chart) -> str:
    top = max((value for series in chart.series for value in series.values), default=0)
    lines = [chart.title]
    for series in chart.series if top > 0 else ():
        heights = (round(max(value, 0) / top * (len(BLOCKS) - 1)) for value in series.values)
        lines.append(f"{chart.labels[0]} {''.join(BLOCKS[n] for n in heights)} {chart.labels[-1]}")
    return "\n".join(lines) + "\n"


def _ask(prompt: str) -> str | None:
    try:
        return input(prompt)
    except EOFError:
        return None
