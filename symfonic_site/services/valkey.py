"""The embedded Valkey. It saves nothing: Postgres is the truth, and this only wakes workers."""

import signal
import socket
import subprocess
from typing import IO

from symfonic_site.services.programs import find_program
from symfonic_site.services.server import Server

SOCKET = "valkey.sock"


class Valkey(Server):
    name = "valkey"
    programs = ("valkey-server", "redis-server")
    stop_signal = signal.SIGTERM

    def url(self) -> str:
        return f"unix://{self.socket_folder() / SOCKET}"

    def is_ready(self) -> bool:
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(5)
            try:
                client.connect(str(self.socket_folder() / SOCKET))
                client.sendall(b"PING\r\n")
                return client.recv(16).startswith(b"+PONG")
            except OSError:
                return False

    def prepare(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)

    def spawn(self, *, log: IO[str], lock: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [find_program(*self.programs), "--port", "0", "--unixsocket", SOCKET, "--save", ""],
            cwd=self.folder,
            env={"LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            pass_fds=[lock],
            start_new_session=True,
        )
