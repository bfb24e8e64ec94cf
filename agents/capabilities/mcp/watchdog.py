"""`python watchdog.py OWNER COMMAND...` runs a command for no longer than the process OWNER lives.

A killed worker cleans nothing up, and not every server exits when its input ends. This script
leads a process group, and ends all of it when the command or the owner has gone.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress

POLL_SECONDS, GRACE_SECONDS = 0.25, 2


def main(owner: int, command: list[str]) -> None:
    server = subprocess.Popen(command)
    # Only the server may hold the pipes, or its end would not show at their other ends.
    os.close(sys.stdin.fileno())
    os.close(sys.stdout.fileno())
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while server.poll() is None and os.getppid() == owner:
        with suppress(subprocess.TimeoutExpired):
            server.wait(POLL_SECONDS)
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
