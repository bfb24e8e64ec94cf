"""The base of the embedded servers: start or attach, clean up after a crash, stop, and errors."""

import hashlib
import os
import re
import signal
import stat
import subprocess
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import IO, ClassVar

import psutil

from symfonic_site.home import home
from symfonic_site.services.errors import ServiceError, extract_error
from symfonic_site.services.locks import is_locked, locked

START_TIMEOUT_SECONDS = 120  # Long enough for Postgres to replay its log after a crash.
STOP_TIMEOUT_SECONDS = 20
POLL_SECONDS = 0.02
# A socket's whole path holds about 100 bytes, and ours also goes into URLs unquoted.
PLAIN_SHORT_PATH = re.compile(r"[A-Za-z0-9_./-]{1,75}")


class Server(ABC):
    """A server that runs in its own folder of the home, and listens only on a socket there.

    Every process of the server inherits one file lock. So the lock tells whether any is left,
    which a process id cannot: ids are reused, and a server's children can outlive it.
    Callers hold the home's control lock while they start or stop it.
    """

    name: ClassVar[str]
    programs: ClassVar[tuple[str, ...]]
    stop_signal: ClassVar[signal.Signals]

    def __init__(self) -> None:
        self.folder = home() / self.name
        self.log = self.folder.with_suffix(".log")
        self._lock = self.folder.with_suffix(".lock")
        self._pid = self.folder.with_suffix(".pid")

    @abstractmethod
    def prepare(self) -> None:
        """Make the folder fit to start from. No process of the server is running."""

    @abstractmethod
    def spawn(self, *, log: IO[str], lock: int) -> subprocess.Popen[bytes]:
        """Run the server in a session of its own, out of reach of the terminal's Ctrl-C."""

    @abstractmethod
    def is_ready(self) -> bool: ...

    def socket_folder(self) -> Path:
        """The path by which clients reach the server's folder."""
        if PLAIN_SHORT_PATH.fullmatch(str(self.folder)):
            return self.folder
        return _short_link(self.folder)

    def start(self) -> None:
        """Return once the server answers, whether or not it was running already."""
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        spawned = False
        while True:
            if is_locked(self._lock):
                if self.main_process() is None:
                    self._kill_leftovers()
                elif self.is_ready():
                    return
            elif spawned:
                cause = extract_error(self.log.read_text(errors="replace"))
                raise ServiceError(f"{self.name} did not start: {cause} (see {self.log})")
            else:
                self._launch()
                spawned = True
            if time.monotonic() > deadline:
                raise ServiceError(f"{self.name} does not answer (see {self.log})")
            time.sleep(POLL_SECONDS)

    def ask_to_stop(self) -> None:
        if is_locked(self._lock) and (process := self.main_process()):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(self.stop_signal)

    def wait_until_stopped(self) -> None:
        deadline = time.monotonic() + STOP_TIMEOUT_SECONDS
        while is_locked(self._lock) and self.main_process() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        if is_locked(self._lock):
            self._kill_leftovers()
        self._pid.unlink(missing_ok=True)

    def main_process(self) -> psutil.Process | None:
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            process = psutil.Process(int(self._pid.read_text()))
            if process.name() in self.programs and process.status() != psutil.STATUS_ZOMBIE:
                return process
        return None

    def _launch(self) -> None:
        self._pid.unlink(missing_ok=True)
        self.prepare()
        with suppress(FileNotFoundError):
            self.log.replace(self.log.with_suffix(".previous.log"))
        with locked(self._lock) as lock, self.log.open("a") as log:
            process = self.spawn(log=log, lock=lock)
            self._pid.write_text(str(process.pid))
        threading.Thread(target=process.wait, daemon=True).start()  # Leaves no zombie.

    def _kill_leftovers(self) -> None:
        """Kill this server's processes, known by their program and their working folder."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.name() in self.programs and process.cwd() == str(self.folder):
                    process.kill()


def _short_link(target: Path) -> Path:
    # Not TMPDIR, which may be as long as the path that this stands in for.
    links = Path(f"/tmp/symfonic-{os.geteuid()}")
    links.mkdir(mode=0o700, exist_ok=True)
    found = links.lstat()
    if found.st_uid != os.geteuid() or found.st_mode & 0o077 or not stat.S_ISDIR(found.st_mode):
        raise ServiceError(
            f"{links} is not your private folder. Remove it, or use a short, plain SYMFONIC_HOME."
        )
    link = links / hashlib.sha256(bytes(target)).hexdigest()[:16]
    with suppress(FileExistsError):
        link.symlink_to(target)
    return link
