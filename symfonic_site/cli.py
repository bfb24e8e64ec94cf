"""The `symfonic` command: Django's commands, each run with the services that it needs."""

import os
import signal
import sys
from contextlib import ExitStack
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    """Run a command. A failure is one line on standard error, unless --traceback is given."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")
    for number in STOP_SIGNALS:
        # `nohup` asks for hang-ups to be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        # Imported here, so that Ctrl-C during Django's slow import is quiet too.
        from symfonic_site.management.utility import Utility

        with ExitStack() as resources:
            Utility(sys.argv, resources).execute()
    except KeyboardInterrupt as interrupt:
        sys.exit(128 + (interrupt.args[0] if interrupt.args else signal.SIGINT))
    except Exception as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())}")


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Unwind on every stop signal as on Ctrl-C, so that the command stops what it started."""
    raise KeyboardInterrupt(number)
