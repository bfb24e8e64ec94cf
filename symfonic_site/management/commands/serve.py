"""`serve`: the whole application on one machine."""

import os
import socket
import subprocess
import sys
import time
from argparse import ArgumentParser
from contextlib import ExitStack, closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, NoReturn

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import BaseCommand, CommandError

from memory.index.embedding import default_embedder, downloaded_files
from symfonic_site.database.setup import apply_pending_migrations, check_database, close_connections
from symfonic_site.demo import USERNAME, prepare_demo
from symfonic_site.processes import (
    HOST,
    THREADS_BY_QUEUE,
    BackOff,
    ChildProcess,
    beat_command,
    running_children,
    turn_workers,
    web_command,
    worker_command,
)
from symfonic_site.production import refuse_unsafe_start
from symfonic_site.services.embedded import check_broker, restart_dead_services, running_services
from symfonic_site.services.errors import ServiceError
from tenants.errors import Conflict

WEB = "web server"
START_TIMEOUT_SECONDS = 180
POLL_SECONDS = 0.25


class Command(BaseCommand):
    help = "Run the web server, the workers and the scheduler, with the services that they need."
    requires_system_checks = []  # Some read the database, so they run once it is up.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help=f"on {HOST}; 8000 by default")
        parser.add_argument(
            "--demo", action="store_true", help="add a demo shop, and print how to sign in to it"
        )

    def handle(self, *, port: int, demo: bool, **options: Any) -> None:
        _require_free_port(port)
        # A stop signal is how this command is meant to end, so it is no failure.
        with suppress(KeyboardInterrupt), ExitStack() as running:
            if not downloaded_files(settings.SYMFONIC_MODEL_CACHE):
                _fetch_model_in_background(running)
            _progress("Starting the database and the broker...")
            running.enter_context(running_services())
            running.callback(close_connections)
            sign_in = self._prepare(demo=demo)

            _progress("Starting the web server and the workers...")
            os.environ["CELERY_SKIP_CHECKS"] = "true"  # Django's checks have just passed here.
            children = running.enter_context(running_children(_commands(port)))
            # Asked to stop, Daphne drops its requests just the same, and logs a traceback for each.
            running.callback(next(child for child in children if child.name == WEB).kill)
            running.callback(_progress, "Stopping...")
            _wait_until_healthy(port, children)

            address = f"Symfonic is ready at http://{HOST}:{port}/"
            self.stdout.write("\n\n".join(filter(None, [address, _model_notice(), sign_in])))
            self.stdout.flush()
            _progress("\nPress Ctrl-C to stop.")
            _supervise(children)

    def _prepare(self, *, demo: bool) -> str:
        """Prepare all that the first turn needs. Returns the instructions for signing in."""
        refuse_unsafe_start(demo=demo)
        check_database()
        check_broker()
        self.check()
        apply_pending_migrations()
        if not downloaded_files(settings.SYMFONIC_MODEL_CACHE):
            _progress("Fetching the embedding model (once, 23 MB)...")
            default_embedder().embed(["Ready."])  # Or else the first turn would wait for it.
        sign_in = _demo_sign_in() if demo else _first_user_hint()
        close_connections()  # This process makes no more queries.
        return sign_in


def _require_free_port(port: int) -> None:
    if not 1 <= port <= 65535:
        raise CommandError(f"The port must be from 1 to 65535, not {port}.")
    with socket.socket() as probe:
        # As Daphne does, so that connections left from the last run do not count.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise CommandError(
                f"Cannot listen on port {port}: {error.strerror}. "
                "Choose another with --port N, or make run PORT=N."
            ) from error


def _fetch_model_in_background(running: ExitStack) -> None:
    """A head start, while the database is made. If it fails, `_prepare` tries and says why."""
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "django", "fetch_model"]
    fetching = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
    running.enter_context(fetching)
    running.callback(fetching.kill)


def _commands(port: int) -> dict[str, list[str]]:
    workers = {f"{queue} worker": worker_command(queue) for queue in THREADS_BY_QUEUE}
    for number in range(2, turn_workers() + 1):
        workers[f"turns worker {number}"] = worker_command("turns")
    return {WEB: web_command(port), **workers, "scheduler": beat_command()}


def _wait_until_healthy(port: int, children: list[ChildProcess]) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while problem := _health_problem(port):
        for child in children:
            if message := child.exit_message():
                raise CommandError(f"Could not start. {message}")
        if time.monotonic() > deadline:
            raise CommandError(
                f"Not ready after {START_TIMEOUT_SECONDS} s. /healthz gave: {problem}"
            )
        time.sleep(POLL_SECONDS)


def _health_problem(port: int) -> str | None:
    # Not urllib, which would go through any proxy that the environment names.
    with closing(HTTPConnection(HOST, port, timeout=30)) as connection:
        try:
            connection.request("GET", "/healthz")
            response = connection.getresponse()
            body = " ".join(response.read().decode(errors="replace").split())
        except (OSError, HTTPException) as error:
            return repr(error)
    return None if response.status == HTTPStatus.OK else f"{response.status} {body[:200]}"


def _supervise(children: list[ChildProcess]) -> NoReturn:
    back_off = BackOff()
    while True:
        if back_off.is_due():
            try:
                restart_dead_services()
            except ServiceError as error:
                _progress(f"{error}. Trying again in {back_off.record_failure():.0f} s.")
        for child in children:
            child.restart_if_dead()
        time.sleep(POLL_SECONDS)


def _model_notice() -> str:
    if settings.SYMFONIC_MODEL != "offline":
        return f"Model: {settings.SYMFONIC_MODEL}"
    return (
        "Model: offline. No language model is answering: questions are matched to tools by rule.\n"
        "Connect one under Settings, or set ANTHROPIC_API_KEY, OPENAI_API_KEY or SYMFONIC_MODEL."
    )


def _demo_sign_in() -> str:
    _progress("Preparing the demo shop...")
    try:
        password = prepare_demo()
    except Conflict as refusal:
        return str(refusal)
    password = (
        password or f"(your own; reset it with `{_command_line('changepassword')} {USERNAME}`)"
    )
    return f"Sign in to the demo shop with\nUsername: {USERNAME}\nPassword: {password}"


def _first_user_hint() -> str:
    if get_user_model()._default_manager.exists():
        return ""
    return (
        "Nobody can sign in yet. In another terminal, make a tenant and its owner:\n"
        f"  {_command_line('create_tenant')} SLUG --owner NAME"
    )


def _command_line(command: str) -> str:
    """A command as this user would type it."""
    program = "python3 manage.py" if Path(sys.argv[0]).name == "manage.py" else "symfonic"
    return f"{program} {command}"


def _progress(message: str) -> None:
    print(message, file=sys.stderr)
