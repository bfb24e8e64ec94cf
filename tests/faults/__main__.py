"""Sends turns while a seeded script breaks things. It exits with 1 if a promise does not hold."""

import argparse
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import django


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--turns", type=int, default=1000, help="at least this many")
    parser.add_argument("--seed", type=int, default=1, help="of the messages and the faults")
    parser.add_argument("--log", type=Path, help="keep the processes' log in this file")
    options = parser.parse_args()
    if options.turns < 1:
        parser.error("--turns must be 1 or more.")
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    # The settings then make a home with servers of its own, which nobody minds being killed.
    os.environ.pop("SYMFONIC_TEST_HOME", None)
    os.environ.pop("SYMFONIC_TEST_APART", None)
    django.setup()
    from django.core.management import call_command
    from django.db import connection

    from symfonic_site.services.embedded import running_services
    from tests.faults.running import run

    home = Path(os.environ["SYMFONIC_TEST_HOME"])
    try:
        with running_services():
            call_command("migrate", verbosity=0)
            held = run(options.turns, options.seed)
            connection.close()
            connection.close_pool()
    finally:
        if options.log:
            with suppress(FileNotFoundError):
                shutil.copy(home / "stack.log", options.log)
        shutil.rmtree(home, ignore_errors=True)
    sys.exit(0 if held else 1)


main()
