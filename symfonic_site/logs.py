"""What the processes write to standard error."""

from collections.abc import Mapping
from typing import Any


def logging_config(environ: Mapping[str, str]) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
        "root": {"handlers": ["stderr"], "level": environ.get("SYMFONIC_LOG_LEVEL", "WARNING")},
        # Django would log each 4xx as a warning, with its path, which may hold a pause's token.
        "loggers": {"django": {"handlers": [], "level": "ERROR"}},
    }
