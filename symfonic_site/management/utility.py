"""Finds a command as Django does, and readies the services and tables that it needs."""

from contextlib import ExitStack

from django.core.management import BaseCommand, CommandError, ManagementUtility
from django.db import connections

from symfonic_site.schema import apply_pending_migrations
from symfonic_site.services import database_is_embedded, running_services

# `serve` starts the services itself, once it knows that its port is free.
NEED_NO_SERVICES = {"collectstatic", "diffsettings", "findstatic", "serve", "startapp"}
LEAVE_TABLES_ALONE = {
    "check",
    "dbshell",
    "makemigrations",
    "migrate",
    "optimizemigration",
    "showmigrations",
    "sqlmigrate",
    "squashmigrations",
}


class Utility(ManagementUtility):
    def __init__(self, argv: list[str], resources: ExitStack) -> None:
        super().__init__(argv)
        self.resources = resources

    def fetch_command(self, subcommand: str) -> BaseCommand:
        if self.settings_exception:
            raise self.settings_exception
        command = super().fetch_command(subcommand)
        if self.argv[1] == "help":
            return command
        # Parsed ahead, so that --help or a mistyped option starts nothing.
        try:
            command.create_parser(self.prog_name, subcommand).parse_args(self.argv[2:])
        except CommandError as error:
            raise CommandError(str(error).removeprefix("Error: ")) from error
        if subcommand not in NEED_NO_SERVICES:
            self.resources.enter_context(running_services())
            self.resources.callback(close_connections)
            if database_is_embedded() and subcommand not in LEAVE_TABLES_ALONE:
                apply_pending_migrations()
        return command


def close_connections() -> None:
    """Close connections and pools, which would otherwise complain when the database stops."""
    for connection in connections.all(initialized_only=True):
        connection.close()
        connection.close_pool()  # type: ignore[attr-defined]
