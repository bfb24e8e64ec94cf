"""The results of checks. It imports no Django, so broken settings can be reported too."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "warning", "failed", "not_inspected"]

CHECKS = (
    "settings",
    "database",
    "broker",
    "disk",
    "migrations",
    "row_security",
    "workers",
    "embedding",
    "keys",
    "prices",
    "production",
)


@dataclass(frozen=True)
class Result:
    """Any status but `ok` comes with a fix."""

    status: Status
    message: str
    fix: str = ""


# What one check found, under its name.
Finding = tuple[str, Result]


def settings_error_findings(error: Exception) -> list[Finding]:
    fix = "Correct that variable, and run `doctor` again."
    if isinstance(error, ImportError):
        fix = "Install it, or correct SYMFONIC_APPS or DJANGO_SETTINGS_MODULE."
    failed = Result("failed", str(error), fix)
    rest = Result("not_inspected", "The settings could not be read.", "Mend them first.")
    return [(check, failed if check == "settings" else rest) for check in CHECKS]
