"""What production refuses to start with, and what it starts with but should not."""

import os
from collections.abc import Iterator

from django.conf import settings
from django.core.checks import Tags, run_checks

from symfonic_site.database.setup import direct_connection
from symfonic_site.doctor.findings import Status, Verdict
from symfonic_site.logs import log_format
from symfonic_site.production import Cause, unsafe_database, unsafe_settings
from symfonic_site.services.embedded import database_is_embedded

SHORTEST_TOKEN = 20


def production_settings() -> Iterator[Verdict]:
    found = [*map(_refusal, unsafe_settings(demo=False))]
    if settings.SYMFONIC_ENV != "production":
        yield Verdict("ok", "SYMFONIC_ENV is development, which is for this machine alone.")
        yield from found
        return
    found += [Verdict("warning", *advice) for advice in _advice()]
    if not found:
        # Django's own findings repeat those above, and so wait until they are mended.
        for issue in run_checks(tags=[Tags.security], include_deployment_checks=True):
            found.append(Verdict("warning", issue.msg, issue.hint or "See `check --deploy`."))
    yield from found or [Verdict("ok", "The production settings are safe.")]


def production_accounts() -> Iterator[Verdict]:
    if settings.SYMFONIC_ENV == "production":
        with direct_connection() as direct:
            yield from map(_refusal, unsafe_database(direct))


def _refusal(cause: Cause) -> Verdict:
    status: Status = "failed" if settings.SYMFONIC_ENV == "production" else "warning"
    return Verdict(status, cause.fault, cause.fix)


def _advice() -> Iterator[tuple[str, str]]:
    if settings.ALLOW_INSECURE_PROD:
        yield "ALLOW_INSECURE_PROD lets an unsafe start go on.", "Unset it."
    if "*" in settings.ALLOWED_HOSTS or not os.environ.get("ALLOWED_HOSTS"):
        yield "ALLOWED_HOSTS names no public host, or admits any.", "Set it to your host's name."
    if not os.environ.get("SECRET_KEY") and not database_is_embedded():
        fix = "Set SECRET_KEY for every process, to the value in the home's secrets/secret_key."
        yield "SECRET_KEY comes from this home, so another machine would have another.", fix
    if log_format(os.environ) != "json":
        yield "Plain logs may quote people's words.", "Unset SYMFONIC_LOG_FORMAT."
    if 0 < len(settings.SYMFONIC_METRICS_TOKEN) < SHORTEST_TOKEN:
        fix = f"Use {SHORTEST_TOKEN} or more random characters."
        yield "SYMFONIC_METRICS_TOKEN could be guessed.", fix
