"""How a failure to run a program is reported."""

import re


class ServiceError(Exception):
    """A server could not be installed or run. The message is one line for the operator."""


def extract_error(output: str) -> str:
    """The line of a failed program's output that is likeliest to name the cause."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"FATAL|PANIC|[Ee]rror:|[Ff]ailed", line)]
    return (errors or lines or ["it gave no reason"])[-1]
