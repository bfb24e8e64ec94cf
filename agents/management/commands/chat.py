from argparse import ArgumentParser
from typing import Any
from uuid import UUID

from django.core.management import CommandError

from agents.gateway.connections import is_offline, model_of
from agents.management.terminal import TerminalCommand, ask
from agents.models import Run, Status
from agents.runs.control import start_run
from agents.runs.summary import summarise_run
from tenants.errors import Refusal


class Command(TerminalCommand):
    help = "Say one thing to a tenant's agent, or chat with it. It needs no running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("message", nargs="?", help="Without it, chat until Ctrl-D")
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--user", default="terminal", help="The user_id to chat as")
        parser.add_argument("--conversation", type=UUID, metavar="ID", help="Go on with this one")
        parser.add_argument("--json", action="store_true", help="Print the run; leave a pause open")

    def handle(self, *args: Any, **options: Any) -> None:
        self.sign_in(options)
        self.conversation_id: UUID | None = options["conversation"]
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
        who = "No language model" if is_offline(self.scope) else model_of(self.scope)
        self.stderr.write(f"{who} is answering. Ctrl-D ends the chat.", style_func=str)
        while (message := ask("\n> ")) is not None:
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
        return self.run_to_end(run)
