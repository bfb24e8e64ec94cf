"""Registers the callbacks in the settings: the operator's own, telemetry and tracing."""

import logging
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.utils.module_loading import import_string

from agents.observability.callbacks import Callback, register_callback
from agents.observability.telemetry import Telemetry, append_line, log_writer

logger = logging.getLogger(__name__)


def register_configured() -> None:
    for callback in configured_callbacks():
        register_callback(callback)


def configured_callbacks() -> Iterator[Callback]:
    yield from map(_import_callback, settings.SYMFONIC_CALLBACKS)
    if sink := settings.SYMFONIC_TELEMETRY:
        yield Telemetry(log_writer() if sink == "logger" else partial(append_line, _writable(sink)))
    if settings.SYMFONIC_TRACING:
        try:
            from agents.observability.tracing import Tracing, create_tracer_provider
        except ImportError:
            # Not an error: a cluster may give the address to every program in it.
            logger.warning("An OTLP endpoint is set, but spans need symfonic-site[otel] installed.")
        else:
            yield Tracing(create_tracer_provider(settings.SYMFONIC_TRACING))


def _import_callback(name: str) -> Callback:
    try:
        callback: Callback = import_string(name)
    except ImportError as error:
        raise ImproperlyConfigured(f"SYMFONIC_CALLBACKS names {name}: {error}") from error
    if isinstance(callback, type) or not callable(callback):
        raise ImproperlyConfigured(f"SYMFONIC_CALLBACKS names {name}, which is not a function.")
    return callback


def _writable(name: str) -> Path:
    path = Path(name).expanduser().absolute()
    place = path if path.exists() else path.parent
    if path.is_dir() or not path.parent.is_dir() or not os.access(place, os.W_OK):
        raise ImproperlyConfigured(
            f"SYMFONIC_TELEMETRY is logger, or a file that can be written. {path} cannot be."
        )
    return path
