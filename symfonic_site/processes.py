"""The long-running processes that `serve` starts: their command lines, and their supervision.

Each reads DJANGO_SETTINGS_MODULE. One that dies is restarted, and none outlives its parent.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from symfonic_site.home import home

HOST = "127.0.0.1"
# A turn mostly waits for the model, so one process can serve many.
THREADS_BY_QUEUE = {"turns": 32, "background": 8}
MAX_TURN_WORKERS = 6  # Each has a pool of 20, of the embedded database's 200 connections.
STOP_TIMEOUT_SECONDS = 10  # A turn that needs longer is resumed by the next worker.
MAX_BACKOFF_SECONDS = 30
BACKOFF_RESET_SECONDS = 60


def web_command(port: int) -> list[str]:
    options = ["--bind", HOST, "--port", str(port), "--verbosity", "0"]
    return [sys.executable, "-m", "daphne", *options, "symfonic_site.asgi:application"]


def worker_command(queue: str) -> list[str]:
    return [
        *_celery_command("worker"),
        f"--queues={queue}",
        f"--hostname={queue}@%h",
        "--pool=threads",
        f"--concurrency={THREADS_BY_QUEUE[queue]}",
        # Workers share nothing but Postgres, and looking for each other delays the start.
        "--without-gossip",
        "--without-mingle",
    ]


def turn_workers() -> int:
    """A process uses one core. The web server and Postgres need about as much as these do."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(max(cores // 2, 1), MAX_TURN_WORKERS)


def beat_command() -> list[str]:
    return [*_celery_command("beat"), f"--schedule={home() / 'beat-schedule'}"]


def _celery_command(program: str) -> list[str]:
    # Each worker would print a paragraph that recommends an option which `serve` does not have.
    python = [sys.executable, "-W", "ignore:You're running the worker with superuser privileges"]
    return [*python, "-m", "celery", "--quiet", "--app=symfonic_site.celery", program]


class BackOff:
    """Spaces out attempts at something that keeps failing: 1, 2, 4... seconds apart."""

    def __init__(self) -> None:
        self._delay = 0.0
        self._next_attempt = 0.0

    def is_due(self) -> bool:
        return time.monotonic() >= self._next_attempt

    def record_failure(self) -> float:
        """Return the delay before the next attempt. It resets after a period with no failure."""
        now = time.monotonic()
        if now - self._next_attempt > BACKOFF_RESET_SECONDS:
            self._delay = 0
        self._delay = min(self._delay * 2 or 1, MAX_BACKOFF_SECONDS)
        self._next_attempt = now + self._delay
        return self._delay


class ChildProcess:
    def __init__(self, name: str, command: list[str], *, group: int) -> None:
        self.name = name
        self._command = command
        self._group = group
        self._back_off = BackOff()
        self.process: subprocess.Popen[bytes] | None = self._spawn()

    def exit_message(self) -> str | None:
        """How the process ended, if it has."""
        if self.process is None or (status := self.process.poll()) is None:
            return None
        how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
        return f"The {self.name} {how}."

    def restart_if_dead(self) -> None:
        """Note an exit, or start the process again once its back-off has passed. Never blocks."""
        if message := self.exit_message():
            self.process = None
            delay = self._back_off.record_failure()
            print(f"{message} Starting it again in {delay:.0f} s.", file=sys.stderr)
        elif self.process is None and self._back_off.is_due():
            self.process = self._spawn()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def _spawn(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self._command,
            # The child finds the same code as this process, whichever folder that was run from.
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            process_group=self._group,
        )


@contextmanager
def running_children(commands: Mapping[str, list[str]]) -> Iterator[list[ChildProcess]]:
    """Run each named command for this block. Then ask them to stop, and kill what remains."""
    children: list[ChildProcess] = []
    try:
        with _self_killing_group() as group:
            try:
                for name, command in commands.items():
                    children.append(ChildProcess(name, command, group=group))
                yield children
            finally:
                _terminate([child.process for child in children if child.process])
    finally:
        for child in children:
            child.kill()


@contextmanager
def _self_killing_group() -> Iterator[int]:
    """A process group that is killed when this block ends, or this process does, however it ends.

    The group's leader waits for the end of a pipe that only this process holds open. The
    terminal's Ctrl-C does not reach the group, so its members stop in the order that we choose.
    """
    watch = ["/bin/sh", "-c", "read -r _; kill -s KILL 0"]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, process_group=0) as leader:
        yield leader.pid


def _terminate(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(deadline - time.monotonic())
