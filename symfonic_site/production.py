"""The safety checks that SYMFONIC_ENV=production runs before a process starts."""

import logging
from dataclasses import dataclass
from typing import Any

import psycopg
from django.conf import settings
from django.contrib.auth.hashers import check_password
from django.core.checks.security.base import check_secret_key
from django.core.management import CommandError

from symfonic_site.database.setup import ROLE_BYPASSES_SECURITY, direct_connection
from symfonic_site.demo import USERNAME
from symfonic_site.home import home
from tenants.users import USERNAME_FIELD, User

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    fault: str
    fix: str


def refuse_unsafe_start(*, demo: bool = False) -> None:
    """End the process with every problem, unless the operator has overridden that.

    It raises SystemExit, since Celery would log any other exception and carry on.
    """
    if settings.SYMFONIC_ENV != "production":
        return
    problems = settings_problems(demo=demo)
    try:
        with direct_connection() as database:
            problems += database_problems(database)
    except CommandError as error:
        raise SystemExit(f"Refusing to start in production. {_describe(problems)}{error}") from None
    if problems and not settings.ALLOW_INSECURE_PROD:
        advice = "ALLOW_INSECURE_PROD=true starts regardless."
        raise SystemExit(f"Refusing to start in production. {_describe(problems)}{advice}")
    if problems:
        logger.critical(
            "ALLOW_INSECURE_PROD is letting an unsafe start go on. %s", _describe(problems)
        )


def _describe(problems: list[Problem]) -> str:
    return "".join(f"{problem.fault} {problem.fix} " for problem in problems)


def settings_problems(*, demo: bool) -> list[Problem]:
    problems = []
    if settings.DEBUG:
        problems.append(Problem("DEBUG is on.", "Unset it."))
    if check_secret_key(None):
        problems.append(Problem("SECRET_KEY is weak.", "Use 50 or more random characters."))
    if demo:
        problems.append(Problem("--demo prints a way to sign in.", "Leave it out."))
    return problems


def database_problems(database: psycopg.Connection[Any]) -> list[Problem]:
    problems = []
    if database.execute(ROLE_BYPASSES_SECURITY).fetchone():
        fault = "The role in DATABASE_URL bypasses row-level security."
        problems.append(Problem(fault, "Use an ordinary one."))
    generated = home() / "secrets" / "demo_password"
    table = [f'"{User._meta.db_table}"']
    migrated = database.execute("SELECT 1 WHERE to_regclass(%s) IS NOT NULL", table).fetchone()
    if generated.exists() and migrated:
        owners = User._default_manager.filter(**{USERNAME_FIELD: USERNAME}, is_active=True)
        owner = database.execute(*owners.values_list("password").query.sql_with_params()).fetchone()
        if owner and check_password(generated.read_text().strip(), owner[0]):
            fault = "The demo's owner still has the generated password."
            problems.append(Problem(fault, f"Run `changepassword {USERNAME}`."))
    return problems
