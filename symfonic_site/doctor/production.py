"""Checks of production safety: what prevents a start, and what only deserves a warning."""

import os
from collections.abc import Iterator

from django.conf import settings
from django.core.checks import Tags, run_checks

from symfonic_site.database.setup import direct_connection
from symfonic_site.doctor.findings import Result, Status
from symfonic_site.logs import log_format
from symfonic_site.production import Problem, database_problems, settings_problems
from symfonic_site.services.embedded import database_is_embedded

MIN_TOKEN_LENGTH = 20


def production_settings() -> Iterator[Result]:
    found = [*map(_as_result, settings_problems(demo=False))]
    if settings.SYMFONIC_ENV != "production":
        yield Result("ok", "SYMFONIC_ENV is development, which is for this machine alone.")
        yield from found
        return
    found += [Result("warning", *advice) for advice in _warnings()]
    if not found:
        # Django's own findings repeat those above, and so wait until those are fixed.
        for issue in run_checks(tags=[Tags.security], include_deployment_checks=True):
            found.append(Result("warning", issue.msg, issue.hint or "See `check --deploy`."))
    yield from found or [Result("ok", "The production settings are safe.")]


def inspect_accounts() -> Iterator[Result]:
    if settings.SYMFONIC_ENV == "production":
        with direct_connection() as direct:
            yield from map(_as_result, database_problems(direct))


def _as_result(problem: Problem) -> Result:
    status: Status = "failed" if settings.SYMFONIC_ENV == "production" else "warning"
    return Result(status, problem.fault, problem.fix)


def _warnings() -> Iterator[tuple[str, str]]:
    if settings.ALLOW_INSECURE_PROD:
        yield "ALLOW_INSECURE_PROD lets an unsafe start go on.", "Unset it."
    if "*" in settings.ALLOWED_HOSTS or not os.environ.get("ALLOWED_HOSTS"):
        yield "ALLOWED_HOSTS names no public host, or admits any.", "Set it to your host's name."
    if not os.environ.get("SECRET_KEY") and not database_is_embedded():
        fix = "Set SECRET_KEY for every process, to the value in the home's secrets/secret_key."
        yield "SECRET_KEY comes from this home, so another machine would have another.", fix
    if log_format(os.environ) != "json":
        yield "Plain logs may quote people's words.", "Unset SYMFONIC_LOG_FORMAT."
    if 0 < len(settings.SYMFONIC_METRICS_TOKEN) < MIN_TOKEN_LENGTH:
        fix = f"Use {MIN_TOKEN_LENGTH} or more random characters."
        yield "SYMFONIC_METRICS_TOKEN could be guessed.", fix
