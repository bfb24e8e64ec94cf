"""What SYMFONIC_ENV=production refuses to start with."""

import logging
from typing import Any

import psycopg
from django.conf import settings
from django.contrib.auth.hashers import check_password
from django.core.checks.security.base import check_secret_key
from django.core.management import CommandError

from symfonic_site.demo import USERNAME
from symfonic_site.home import home
from symfonic_site.schema import ROLE_BYPASSES_SECURITY, direct_connection
from tenants.users import USERNAME_FIELD, User

logger = logging.getLogger(__name__)


def refuse_unsafe_start(*, demo: bool = False) -> None:
    """End the process with every cause, unless the operator has overridden that.

    It raises SystemExit, since Celery would log any other exception and carry on.
    """
    if settings.SYMFONIC_ENV != "production":
        return
    causes = _unsafe_settings(demo=demo)
    try:
        with direct_connection() as database:
            causes += _unsafe_database(database)
    except CommandError as error:
        raise SystemExit(
            " ".join(["Refusing to start in production.", *causes, str(error)])
        ) from None
    if causes and not settings.ALLOW_INSECURE_PROD:
        advice = "ALLOW_INSECURE_PROD=true starts regardless."
        raise SystemExit(" ".join(["Refusing to start in production.", *causes, advice]))
    if causes:
        logger.critical(
            "ALLOW_INSECURE_PROD is letting an unsafe start go on. %s", " ".join(causes)
        )


def _unsafe_settings(*, demo: bool) -> list[str]:
    causes = []
    if settings.DEBUG:
        causes.append("DEBUG is on.")
    if check_secret_key(None):
        causes.append("SECRET_KEY is weak: use 50 or more random characters.")
    if demo:
        causes.append("--demo prints a way to sign in.")
    return causes


def _unsafe_database(database: psycopg.Connection[Any]) -> list[str]:
    causes = []
    if database.execute(ROLE_BYPASSES_SECURITY).fetchone():
        causes.append("The role in DATABASE_URL bypasses row-level security: use an ordinary one.")
    generated = home() / "secrets" / "demo_password"
    table = [f'"{User._meta.db_table}"']
    migrated = database.execute("SELECT 1 WHERE to_regclass(%s) IS NOT NULL", table).fetchone()
    if generated.exists() and migrated:
        owners = User._default_manager.filter(**{USERNAME_FIELD: USERNAME}, is_active=True)
        owner = database.execute(*owners.values_list("password").query.sql_with_params()).fetchone()
        if owner and check_password(generated.read_text().strip(), owner[0]):
            causes.append(
                "The demo's owner still has the generated password: "
                f"run `changepassword {USERNAME}`."
            )
    return causes
