"""Finds a command as Django does, and prepares the services and tables that it needs."""

from contextlib import ExitStack
from difflib import get_close_matches
from importlib.metadata import version

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, ManagementUtility, get_commands

from symfonic_site.database.setup import (
    apply_pending_migrations,
    check_database,
    close_connections,
    pending_migrations,
)
from symfonic_site.management.commands import doctor
from symfonic_site.services.embedded import database_is_embedded, running_services

# Some start the services themselves, as `serve` does once it knows that its port is free.
NEED_NO_SERVICES = {
    "backup",
    "collectstatic",
    "diffsettings",
    "doctor",
    "fetch_model",
    "findstatic",
    "restore",
    "serve",
    "startapp",
    "startdomain",
}
NEED_NO_CONNECTION = {"check", "makemigrations"}
NEED_NO_TABLES = {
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

    def execute(self) -> None:
        if self.argv[1:] in (["version"], ["--version"]):
            print(version("symfonic-site"))  # Django would give its own.
            return
        try:
            super().execute()
        except (ImproperlyConfigured, ImportError) as error:
            # Some variables are read only as the apps load.
            if self.argv[1:2] != ["doctor"] or apps.ready:
                raise
            doctor.Command(error).run_from_argv(self.argv)

    def fetch_command(self, subcommand: str) -> BaseCommand:
        if self.settings_exception and subcommand == "doctor":
            return doctor.Command(self.settings_exception)
        if self.settings_exception:
            raise self.settings_exception
        if subcommand not in get_commands():
            similar = get_close_matches(subcommand, get_commands(), n=1)
            hint = f"Did you mean {similar[0]}?" if similar else "--help lists them."
            raise CommandError(f"There is no command {subcommand!r}. {hint}")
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
            _prepare_database(subcommand)
        return command


def _prepare_database(subcommand: str) -> None:
    needs_tables = subcommand not in NEED_NO_TABLES
    if database_is_embedded():
        if needs_tables:
            apply_pending_migrations()
    elif subcommand not in NEED_NO_CONNECTION:
        check_database()
        # Other machines may be using this database, so its operator decides when it changes.
        if needs_tables and pending_migrations():
            raise CommandError("The database's tables are out of date. Run `migrate` first.")
