from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from agents.api.schemas import playbooks as schemas
from agents.management.terminal import CONTROL_CHARACTERS, TerminalCommand
from agents.models import Performance, Status
from agents.playbooks.control import cancel_performance, start_performance
from agents.playbooks.library import find_playbook
from agents.playbooks.progress import Progress
from agents.playbooks.recordings import active_run
from agents.runs.summary import Pause


class Command(TerminalCommand):
    help = "Perform a playbook. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("playbook", nargs="?", help="Without it, one is proposed or drafted")
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--problem", default="")
        parser.add_argument("--context", action="append", default=[], metavar="KEY=VALUE")
        parser.add_argument("--go", action="store_true", help="Pass the go-gate without asking")
        parser.add_argument("--user", default="terminal", help="The user_id to act as")
        parser.add_argument("--json", action="store_true", help="Print it; leave a pause open")

    def handle(self, *args: Any, **options: Any) -> None:
        self.sign_in(options)
        if not (options["playbook"] or options["problem"]):
            raise CommandError("Name a playbook, or give a --problem.")
        if any("=" not in pair for pair in options["context"]):
            raise CommandError('Give --context as KEY=VALUE, such as period="last week".')
        performance = start_performance(
            self.scope,
            playbook=find_playbook(self.scope, name) if (name := options["playbook"]) else None,
            problem=options["problem"],
            context=dict(pair.split("=", 1) for pair in options["context"]),
            go=options["go"],
        )
        try:
            shown = self.follow(performance)
        except KeyboardInterrupt:
            cancel_performance(self.scope, performance_id=performance.pk)
            raise
        if self.quiet:
            self.write_json(schemas.Performance.of(shown).model_dump())
        elif shown.status != Status.FAILED:
            self.write(f"\n{shown.status.capitalize()}. {shown.reason}".rstrip() + "\n")
        if shown.status == Status.FAILED:
            raise CommandError(CONTROL_CHARACTERS.sub("", shown.reason) or "Its last beat failed.")

    def follow(self, performance: Performance) -> Progress:
        """A server's worker may take any of its runs, so beats are printed from the recording."""
        self.performance, printed = performance, 0
        while True:
            run = active_run(performance)
            waits = run is None or self.run_to_end(run).status == Status.PAUSED
            shown = Progress.find(self.scope, performance.pk)
            played = [each.played for each in shown.beats if each.played]
            for beat in () if self.quiet else played[printed:]:
                assert beat.verdict
                self.write(f"\n## {beat.step}: {beat.verdict.outcome}\n\n{beat.output}\n")
            printed = len(played)
            if waits:
                return shown

    def show(self, event: object) -> None:
        """Nothing is streamed: `follow` prints each beat whole."""

    def reply_to(self, pause: Pause) -> dict[str, Any]:
        draft = Progress.find(self.scope, self.performance.pk).draft
        for number, beat in enumerate(draft.beats if draft else (), 1):
            self.write(f"  {number}. {beat.step}: {beat.directive}\n")
        return super().reply_to(pause)
