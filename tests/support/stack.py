"""The real server, workers and beat, on the test database and a loopback model."""

import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx2
from django.conf import settings

from symfonic_site.processes import beat_command, web_command, worker_command
from symfonic_site.services.embedded import database_url
from tests.support.apart import free_port
from tests.support.waiting import wait_until

PRICES = {"loopback": {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}}


def process_environment(**extra):
    """For a process that works on the test database, with the offline provider by default."""
    name = settings.DATABASES["default"]["NAME"]
    return {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "tests.settings",
        "DATABASE_URL": f"{database_url().rpartition('/')[0]}/{name}",
        "REDIS_URL": settings.REDIS_URL,
        **extra,
    }


class Stack:
    def __init__(self, model):
        self.model = model
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = Path(os.environ["SYMFONIC_TEST_HOME"]) / "stack.log"
        self.environment = process_environment(
            SYMFONIC_MODEL="compatible:loopback",
            OPENAI_BASE_URL=f"{model.url}/v1",
            OPENAI_API_KEY="loopback",
            SYMFONIC_TENANT_PROVIDERS=f"{model.url}/v1",  # And no vendor.
            SYMFONIC_PRICES=json.dumps(PRICES),
            SYMFONIC_LEASE_SECONDS="5",
            SYMFONIC_POOL_IDLE_SECONDS="1",
        )
        self.commands = {
            "web": web_command(self.port),
            "turns": worker_command("turns"),
            "background": worker_command("background"),
            "beat": beat_command(),
        }
        self.processes = {}

    def start(self):
        """Start whatever is not running, and wait until a turn can be served."""
        self.spawn()
        wait_until(self._is_healthy)

    def spawn(self):
        for name, command in self.commands.items():
            if name not in self.processes:
                with self.log.open("a") as log:
                    self.processes[name] = subprocess.Popen(
                        command, env=self.environment, stdout=log, stderr=log
                    )

    def kill(self, *names):
        """kill -9, by default of everything."""
        for name in names or list(self.processes):
            process = self.processes.pop(name)
            process.kill()
            process.wait()

    @contextmanager
    def worker_with(self, **variables):
        """The worker for turns runs with these variables too, until the block ends."""
        usual = self.environment
        self.kill("turns")
        self.environment = usual | variables
        try:
            self.start()
            yield self.processes["turns"]
        finally:
            self.environment = usual
            if "turns" in self.processes:
                self.kill("turns")

    def client(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx2.Client(
            base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False
        )

    def _is_healthy(self):
        for name, process in self.processes.items():
            assert process.poll() is None, f"{name} ended:\n{self.log.read_text()}"
        try:
            return httpx2.get(f"{self.url}/healthz", trust_env=False).status_code == 200
        except httpx2.TransportError:
            return False
