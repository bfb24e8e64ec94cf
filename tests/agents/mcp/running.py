"""The tests' own servers, and their entries in SYMFONIC_MCP_SERVERS."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support.stack import free_port
from tests.support.waiting import wait_until

HERE = Path(__file__).parent


class Place:
    """The folder that a server works in."""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        folder.mkdir()

    def stdio(self, program="notes_server.py"):
        return {"command": sys.executable, "args": [str(HERE / program), str(self.folder)]}

    def plain(self, *tools, **plan):
        tools = [x if isinstance(x, dict) else listed(x) for x in tools]
        (draft := self.folder / "draft").write_text(json.dumps({"tools": tools, **plan}))
        draft.replace(self.folder / "plan.json")
        return self.stdio("plain_server.py")

    def http(self):
        self.process = subprocess.Popen([sys.executable, *self.stdio()["args"], str(self.port)])
        wait_until(self._listens)
        url = f"http://127.0.0.1:{self.port}/mcp"
        return {"url": url, "headers": {"Authorization": "Bearer open-sesame"}}

    def stop_http(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def lines(self, name):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    @property
    def starts(self):
        return [int(line) for line in self.lines("starts")]

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


def listed(name, **schema):
    return {"name": name, "inputSchema": {"type": "object", **schema}}


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
