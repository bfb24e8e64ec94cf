"""The command lines of the long-running processes. Each reads DJANGO_SETTINGS_MODULE."""

import sys

from symfonic_site.home import home

HOST = "127.0.0.1"
# A turn mostly waits for the model, so one process can serve many.
THREADS_BY_QUEUE = {"turns": 32, "background": 4}


def web_command(port: int) -> list[str]:
    options = ["--bind", HOST, "--port", str(port), "--verbosity", "0"]
    return [sys.executable, "-m", "daphne", *options, "symfonic_site.asgi:application"]


def worker_command(queue: str) -> list[str]:
    return [
        *_celery("worker"),
        f"--queues={queue}",
        f"--hostname={queue}@%h",
        "--pool=threads",
        f"--concurrency={THREADS_BY_QUEUE[queue]}",
        # Workers share nothing but Postgres, and looking for each other delays the start.
        "--without-gossip",
        "--without-mingle",
    ]


def beat_command() -> list[str]:
    return [*_celery("beat"), f"--schedule={home() / 'beat-schedule'}"]


def _celery(program: str) -> list[str]:
    # Each worker would print a paragraph that recommends an option which `serve` does not have.
    python = [sys.executable, "-W", "ignore:You're running the worker with superuser privileges"]
    return [*python, "-m", "celery", "--quiet", "--app=symfonic_site.celery", program]
