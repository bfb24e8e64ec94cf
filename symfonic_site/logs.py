"""Logging: its configuration, and a JSON format that holds ids but no user content.

Text from a person, a model or a tool can reach a record through an exception's message, a
library's arguments, or a message that was formatted before it was logged. So a JSON line is built
only from what is known to be safe, rather than by searching for what to redact.

The settings import this module, so it must not import models.
"""

import errno
import json
import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import ImproperlyConfigured

from tenants.job_kinds import log_context

logger = logging.getLogger(__name__)

FORMATTERS = {
    "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    "json": {"()": "symfonic_site.logs.JsonFormatter"},
}
LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")

_OUR_PACKAGES = {"agents", "memory", "store_copilot", "symfonic_site", "tenants"}
_EPISODE_LOGGER = "symfonic.episodes"  # Its messages are JSON already, and hold no user content.
_REDACTED = "…"


def log_format(environ: Mapping[str, str]) -> str:
    in_production = environ.get("SYMFONIC_ENV", "").strip().lower() == "production"
    chosen = environ.get("SYMFONIC_LOG_FORMAT", "").strip().lower()
    if chosen and chosen not in FORMATTERS:
        raise ImproperlyConfigured(f"SYMFONIC_LOG_FORMAT must be one of: {', '.join(FORMATTERS)}.")
    return chosen or ("json" if in_production else "plain")


def logging_config(environ: Mapping[str, str]) -> dict[str, Any]:
    level = environ.get("SYMFONIC_LOG_LEVEL", "").strip().upper() or "WARNING"
    if level not in LEVELS:
        raise ImproperlyConfigured(f"SYMFONIC_LOG_LEVEL must be one of: {', '.join(LEVELS)}.")
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": FORMATTERS,
        "handlers": {
            "stderr": {"class": "logging.StreamHandler", "formatter": log_format(environ)}
        },
        "root": {"handlers": ["stderr"], "level": level},
        "loggers": {
            "django": {"handlers": [], "level": "ERROR"},  # Each 4xx would be a warning.
            "django.request": {"filters": [_replace_path_with_route]},
        },
    }


def _replace_path_with_route(record: logging.LogRecord) -> bool:
    """Django ends its line about a request with the path, which may hold a token."""
    match = getattr(getattr(record, "request", None), "resolver_match", None)
    if match and record.args and isinstance(record.args, tuple):
        record.args = (*record.args[:-1], f"/{match.route}")
    return True


def capture_warnings_and_errors() -> None:
    """Log warnings and uncatchable exceptions, which Python would print with their messages."""
    warnings.showwarning = _log_warning
    threading.excepthook = lambda ended: logger.error("A thread failed", exc_info=ended.exc_value)
    sys.unraisablehook = lambda lost: logger.error("A finalizer failed", exc_info=lost.exc_value)


def _log_warning(
    message: object, category: type[Warning], filename: str, lineno: int, *_: Any, **__: Any
) -> None:
    logger.warning("%s at %s:%d", category.__name__, filename, lineno)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname,
            "logger": record.name,
            "message": _safe_message(record),
            "source": f"{record.pathname}:{record.lineno}",
            **(log_context.get() or {}),
            **_request_fields(record),
        }
        if record.name == _EPISODE_LOGGER:
            line |= {"message": "An episode ended", **json.loads(record.getMessage())}
        if record.exc_info and (error := record.exc_info[1]):
            line["exceptions"] = [_exception_fields(each) for each in _exception_chain(error)]
        return json.dumps(line)


def _uuid_arguments(arguments: Mapping[str, object]) -> dict[str, str]:
    """The arguments that are safe to log: those named `*_id` whose value is a UUID."""
    found = {}
    for name, value in arguments.items():
        if name.endswith("_id"):
            with suppress(ValueError):
                found[name] = str(UUID(str(value)))
    return found


class _Unquoted(str):
    def __repr__(self) -> str:
        return str(self)


def _safe_message(record: logging.LogRecord) -> str:
    if not _is_source_constant(record.msg):
        return _REDACTED
    ours = record.name.partition(".")[0] in _OUR_PACKAGES
    given = record.args or ()
    arguments: object
    if isinstance(given, Mapping) and "%(" in str(record.msg):
        arguments = {name: _safe_argument(value, ours) for name, value in given.items()}
    else:  # Logging unwraps a lone mapping, whose keys may be user content too.
        values = (given,) if isinstance(given, Mapping) else given
        arguments = tuple(_safe_argument(value, ours) for value in values)
    # A redacted value does not fit %d. If this raised, logging would print every argument.
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        return str(record.msg % arguments if arguments else record.msg).strip()
    return str(record.msg).strip()


def _is_source_constant(message: object) -> bool:
    """Whether it is a literal or a module's constant, in some function that led to this call."""
    return isinstance(message, str) and any(
        message is constant
        for frame, _ in traceback.walk_stack(sys._getframe())
        for constant in (*frame.f_code.co_consts, *frame.f_globals.copy().values())
    )


def _safe_argument(value: object, ours: bool) -> object:
    """Our own code passes only names as strings. A library may pass anything."""
    if isinstance(value, BaseException):
        return _Unquoted(_exception_name(value))
    if isinstance(value, int | float | UUID | None) or (ours and isinstance(value, str)):
        return value
    # An object's `repr` may give all that it holds.
    return _Unquoted(getattr(value, "__qualname__", type(value).__name__) if ours else _REDACTED)


def _request_fields(record: logging.LogRecord) -> dict[str, Any]:
    """The route's pattern replaces the path, which may hold a token or a name."""
    match = getattr(getattr(record, "request", None), "resolver_match", None)
    found = {"route": match.route, **_uuid_arguments(match.kwargs)} if match else {}
    if isinstance(status := getattr(record, "status_code", None), int):
        found["status"] = status
    return found


def _exception_chain(error: BaseException) -> list[BaseException]:
    """The error, its causes, and the members of any group."""
    chain = [error]
    for each in chain:
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        for other in (each.__cause__ or each.__context__, *members):
            if other is not None and all(other is not seen for seen in chain):
                chain.append(other)
    return chain


def _exception_fields(error: BaseException) -> dict[str, Any]:
    frames = traceback.walk_tb(error.__traceback__)
    return {
        "type": _exception_name(error),
        "stack": [f"{at.f_code.co_filename}:{line} in {at.f_code.co_name}" for at, line in frames],
    }


def _exception_name(error: BaseException) -> str:
    """With its code, if it has one that is fixed by its class or by the system."""
    kind = type(error)
    code = getattr(kind, "sqlstate", None) or getattr(kind, "code", None)
    if isinstance(error, OSError) and isinstance(error.errno, int):
        code = errno.errorcode.get(error.errno)
    return f"{kind.__name__} ({code})" if isinstance(code, str) else kind.__name__
