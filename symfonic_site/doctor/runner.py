"""Runs each inspection whose prerequisites hold, and says which it could not run."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

from symfonic_site.database.setup import close_connections
from symfonic_site.doctor import data, models, production, services, tables
from symfonic_site.doctor.findings import Finding, Result
from symfonic_site.services.embedded import database_is_embedded, running_services
from symfonic_site.services.errors import ServiceError
from symfonic_site.services.postgres import Postgres
from symfonic_site.services.programs import must_fetch_programs

Inspection = Callable[[], Iterator[Result]]
_MEND = "Mend that cause, and run `doctor` again."

# Its check, what it looks at, the checks that it needs to have passed, and the inspection.
INSPECTIONS: list[tuple[str, str, list[str], Inspection]] = [
    ("database", "The database", [], services.inspect_database),
    ("broker", "The broker", [], services.inspect_broker),
    ("disk", "The disk", [], services.inspect_disk),
    ("migrations", "The migrations", ["database"], tables.inspect_migrations),
    ("row_security", "The role and the tables", ["database"], tables.row_security),
    ("workers", "The workers and beat", ["broker"], services.workers),
    ("embedding", "The embedding model", [], models.embedding),
    ("embedding", "The stored vectors", ["database", "migrations"], data.vectors),
    ("keys", "The providers' keys", [], models.keys),
    ("keys", "The self-hosted model", [], models.self_hosted_model),
    ("keys", "Sealed data", ["database", "migrations"], data.inspect_encryption),
    ("prices", "The prices", [], models.prices),
    ("production", "The production settings", [], production.production_settings),
    ("production", "The accounts", ["database"], production.inspect_accounts),
]


def run_inspections() -> list[Finding]:
    findings: list[Finding] = [("settings", Result("ok", "The variables can be read."))]
    with ExitStack() as running:
        try:
            if _can_start_without_making_anything():
                running.enter_context(running_services())
        except ServiceError as error:
            findings.append(("database", Result("failed", str(error), _MEND)))
        running.callback(close_connections)
        for check, subject, needs, inspect in INSPECTIONS:
            failed = [name for name, each in findings if name in needs and each.status == "failed"]
            results = [_skipped(subject, failed[0])] if failed else _results(subject, inspect)
            findings += [(check, result) for result in results]
    return findings


def _can_start_without_making_anything() -> bool:
    has_database = not database_is_embedded() or Postgres().folder.exists()
    return has_database and not must_fetch_programs()


def _skipped(subject: str, by: str) -> Result:
    message = f"{subject} could not be inspected without the {by}."
    return Result("not_inspected", message, f"Mend the {by} first.")


def _results(subject: str, inspect: Inspection) -> Iterator[Result]:
    try:
        yield from inspect()
    except Exception as error:  # One fault must not hide the other findings, nor look healthy.
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
        yield Result("failed", f"{subject} could not be inspected to the end. {cause}", _MEND)
