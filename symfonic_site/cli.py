"""The `symfonic` command: Django's commands, each run with the services that it needs."""

import gc
import os
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
DEBOUNCE_SECONDS = 1


def main() -> None:
    """Run a command. A failure is one line on standard error, unless --traceback is given."""
    if _uses_custom_code():
        # Last, so that a folder here which is called `agents` or `memory` hides nothing.
        sys.path.append(str(Path.cwd()))
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")
    gc.set_threshold(100_000)  # Imports make little garbage, and much to search for it.
    interrupt = _StopSignalHandler()
    for number in STOP_SIGNALS:
        # `nohup` asks for hang-ups to be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        # Imported here, so that Ctrl-C during Django's slow import is quiet too.
        from symfonic_site.management.utility import Utility

        with ExitStack() as resources:
            Utility(sys.argv, resources).execute()
    except KeyboardInterrupt as stop:
        sys.exit(128 + (stop.args[0] if stop.args else signal.SIGINT))
    except Exception as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")
    finally:
        # Nothing is left to unwind, and an interrupt in Python's own shutdown prints a traceback.
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        gc.freeze()  # Or else the exit searches every module once more.


def _uses_custom_code() -> bool:
    """Whether custom apps or settings are named. Only then is the current folder importable."""
    named = os.environ.get("SYMFONIC_APPS") or os.environ.get("DJANGO_SETTINGS_MODULE")
    return bool(named) or any(word.partition("=")[0] == "--settings" for word in sys.argv)


class _StopSignalHandler:
    """Unwinds on every stop signal as on Ctrl-C, so that the command stops what it started."""

    def __init__(self) -> None:
        self._ignore_until = 0.0

    def __call__(self, number: int, frame: FrameType | None) -> None:
        # A signal to the whole group comes twice when a parent, such as make, passes it on too.
        # The repeat must not interrupt the cleanup.
        if time.monotonic() >= self._ignore_until:
            self._ignore_until = time.monotonic() + DEBOUNCE_SECONDS
            raise KeyboardInterrupt(number)
