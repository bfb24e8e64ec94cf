"""What the processes write to standard error."""

import logging
import sys
import threading
import warnings
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ImproperlyConfigured

logger = logging.getLogger(__name__)

FORMATTERS = {
    "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    "json": {"()": "symfonic_site.json_logs.JsonFormatter"},
}
LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL")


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
