"""What the processes write to standard error."""

import errno
import json
import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import ImproperlyConfigured

logger = logging.getLogger(__name__)

FORMATTERS = {
    "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    "json": {"()": "symfonic_site.logs.JsonFormatter"},
}
LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")

OUR_PACKAGES = {"agents", "memory", "store_copilot", "symfonic_site", "tenants"}
EPISODES = "symfonic.episodes"  # Its messages are JSON already, and hold no words.
WITHHELD = "…"

# The task that this thread is working on, and its ids.
work: ContextVar[Mapping[str, str] | None] = ContextVar("work", default=None)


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
            "django.request": {"filters": [_name_route]},
        },
    }


def _name_route(record: logging.LogRecord) -> bool:
    """Django ends its line about a request with the path, which may hold a token."""
    match = getattr(getattr(record, "request", None), "resolver_match", None)
    if match and record.args and isinstance(record.args, tuple):
        record.args = (*record.args[:-1], f"/{match.route}")
    return True


def log_stray_output() -> None:
    """Python prints warnings, and exceptions that nothing can catch, messages and all."""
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
            "message": _message(record),
            "source": f"{record.pathname}:{record.lineno}",
            **(work.get() or {}),
            **_request(record),
        }
        if record.name == EPISODES:
            line |= {"message": "An episode ended", **json.loads(record.getMessage())}
        if record.exc_info and (error := record.exc_info[1]):
            line["exceptions"] = [_exception(each) for each in _chain(error)]
        return json.dumps(line)


def ids_among(arguments: Mapping[str, object]) -> dict[str, str]:
    """Only those that are UUIDs, and named as ids."""
    found = {}
    for name, value in arguments.items():
        if name.endswith("_id"):
            with suppress(ValueError):
                found[name] = str(UUID(str(value)))
    return found


class _Shown(str):
    def __repr__(self) -> str:
        return str(self)


def _message(record: logging.LogRecord) -> str:
    if not _is_written_in_code(record.msg):
        return WITHHELD
    ours = record.name.partition(".")[0] in OUR_PACKAGES
    given = record.args or ()
    arguments: object
    if isinstance(given, Mapping) and "%(" in str(record.msg):
        arguments = {name: _argument(value, ours) for name, value in given.items()}
    else:  # Logging unwraps a lone mapping, whose keys may be words too.
        values = (given,) if isinstance(given, Mapping) else given
        arguments = tuple(_argument(value, ours) for value in values)
    # A withheld value does not fit %d. If this raised, logging would print every argument.
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        return str(record.msg % arguments if arguments else record.msg).strip()
    return str(record.msg).strip()


def _is_written_in_code(message: object) -> bool:
    """Whether it is a literal or a module's constant, in some function that led to this call."""
    return isinstance(message, str) and any(
        message is constant
        for frame, _ in traceback.walk_stack(sys._getframe())
        for constant in (*frame.f_code.co_consts, *frame.f_globals.copy().values())
    )


def _argument(value: object, ours: bool) -> object:
    """The only text that our own code passes is names. A library may pass anything."""
    if isinstance(value, BaseException):
        return _Shown(_name(value))
    if isinstance(value, int | float | UUID | None) or (ours and isinstance(value, str)):
        return value
    # An object's `repr` may give all that it holds.
    return _Shown(getattr(value, "__qualname__", type(value).__name__) if ours else WITHHELD)


def _request(record: logging.LogRecord) -> dict[str, Any]:
    """The route's pattern stands for the path, which may hold a token or a name."""
    match = getattr(getattr(record, "request", None), "resolver_match", None)
    found = {"route": match.route, **ids_among(match.kwargs)} if match else {}
    if isinstance(status := getattr(record, "status_code", None), int):
        found["status"] = status
    return found


def _chain(error: BaseException) -> list[BaseException]:
    """The error, its causes, and the members of any group."""
    chain = [error]
    for each in chain:
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        for other in (each.__cause__ or each.__context__, *members):
            if other is not None and all(other is not seen for seen in chain):
                chain.append(other)
    return chain


def _exception(error: BaseException) -> dict[str, Any]:
    frames = traceback.walk_tb(error.__traceback__)
    return {
        "type": _name(error),
        "stack": [f"{at.f_code.co_filename}:{line} in {at.f_code.co_name}" for at, line in frames],
    }


def _name(error: BaseException) -> str:
    """With its code, if it has one that is fixed by its class or by the system."""
    kind = type(error)
    code = getattr(kind, "sqlstate", None) or getattr(kind, "code", None)
    if isinstance(error, OSError) and isinstance(error.errno, int):
        code = errno.errorcode.get(error.errno)
    return f"{kind.__name__} ({code})" if isinstance(code, str) else kind.__name__
