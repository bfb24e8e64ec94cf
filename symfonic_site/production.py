"""What SYMFONIC_ENV=production refuses to start with."""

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
    """End the process with every cause, unless the operator has overridden that.

    It raises SystemExit, since Celery would log any other exception and carry on.
    """
    if settings.SYMFONIC_ENV != "production":
        return
    causes = settings_problems(demo=demo)
    try:
        with direct_connection() as database:
            causes += database_problems(database)
    except CommandError as error:
        raise SystemExit(f"Refusing to start in production. {_describe(causes)}{error}") from None
    if causes and not settings.ALLOW_INSECURE_PROD:
        advice = "ALLOW_INSECURE_PROD=true starts regardless."
        raise SystemExit(f"Refusing to start in production. {_describe(causes)}{advice}")
    if causes:
        logger.critical(
            "ALLOW_INSECURE_PROD is letting an unsafe start go on. %s", _describe(causes)
        )


def _describe(causes: list[Problem]) -> str:
    return "".join(f"{cause.fault} {cause.fix} " for cause in causes)


def settings_problems(*, demo: bool) -> list[Problem]:
    causes = []
    if settings.DEBUG:
        causes.append(Problem("DEBUG is on.", "Unset it."))
    if check_secret_key(None):
        causes.append(Problem("SECRET_KEY is weak.", "Use 50 or more random characters."))
    if demo:
        causes.append(Problem("--demo prints a way to sign in.", "Leave it out."))
    return causes


def database_problems(database: psycopg.Connection[Any]) -> list[Problem]:
    causes = []
    if database.execute(ROLE_BYPASSES_SECURITY).fetchone():
        fault = "The role in DATABASE_URL bypasses row-level security."
        causes.append(Problem(fault, "Use an ordinary one."))
    generated = home() / "secrets" / "demo_password"
    table = [f'"{User._meta.db_table}"']
    migrated = database.execute("SELECT 1 WHERE to_regclass(%s) IS NOT NULL", table).fetchone()
    if generated.exists() and migrated:
        owners = User._default_manager.filter(**{USERNAME_FIELD: USERNAME}, is_active=True)
        owner = database.execute(*owners.values_list("password").query.sql_with_params()).fetchone()
        if owner and check_password(generated.read_text().strip(), owner[0]):
            fault = "The demo's owner still has the generated password."
            causes.append(Problem(fault, f"Run `changepassword {USERNAME}`."))
    return causes
