"""Runs real commands against a home of their own, as a user would from a terminal."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from symfonic_site.services.locks import is_locked

MANAGE = Path(__file__).parents[2] / "manage.py"
TIMEOUT_SECONDS = 240
OUTSIDE_SERVERS = {"DATABASE_URL", "REDIS_URL", "DJANGO_SETTINGS_MODULE"}


class Command:
    """A running command, in its own process group."""

    def __init__(self, arguments, env, folder, cwd):
        folder.mkdir()
        self._out, self._err = folder / "stdout", folder / "stderr"
        with self._out.open("w") as out, self._err.open("w") as err:
            self.process = subprocess.Popen(
                [*map(str, arguments)],
                env=env,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def wait_for(self, text):
        wait_until(lambda: text in self.stdout or self.process.poll() is not None)
        assert text in self.stdout, self.stderr
        return self

    def finish(self, status=0):
        self.process.stdin.close()
        assert self.process.wait(TIMEOUT_SECONDS) == status, self.stderr
        return self

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, word):
        """The running child that has this word in its command line, if there is one."""
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                if word in child.cmdline():
                    return child
        return None


class Installation:
    """Of the checkout, or of the package in a virtual environment."""

    def __init__(self, folder, venv=None):
        self.folder = folder
        self.venv = venv
        self.home = folder / "home"
        self.commands = []

    def python(self, *arguments, **env):
        return self._start([sys.executable, *arguments], env, MANAGE.parent)

    def manage(self, *arguments, **env):
        if self.venv:
            command = [self.venv / "bin" / "symfonic", *arguments]
            return self._start(command, {"PYTHONPATH": ""} | env, self.folder)
        return self.python(MANAGE, *arguments, **env)

    def _start(self, arguments, env, cwd):
        inherited = {name: os.environ[name] for name in os.environ.keys() - OUTSIDE_SERVERS}
        env = {**inherited, "SYMFONIC_HOME": str(self.home), "SYMFONIC_MODEL": "offline", **env}
        command = Command(arguments, env, self.folder / f"command-{len(self.commands)}", cwd)
        self.commands.append(command)
        return command

    def running_servers(self):
        return {name for name in ("postgres", "valkey") if is_locked(self.home / f"{name}.lock")}

    def server(self, name):
        return psutil.Process(int((self.home / f"{name}.pid").read_text()))

    def close(self):
        for command in self.commands:
            command.process.kill()
            command.process.wait()
            command.process.stdin.close()
        if self.home.is_dir() and self.running_servers():
            self.manage("check").finish()  # The last command out stops them.


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.05)
    return result


def living(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found
