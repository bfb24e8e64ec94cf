"""Two web processes and two workers for turns, with beat and a background worker."""

import httpx2

from symfonic_site.processes import web_command, worker_command
from tests.support.apart import HOST, free_port
from tests.support.stack import Stack
from tests.support.waiting import wait_until

WORKERS = ("turns-1", "turns-2")
TURN_SECONDS = 20  # What a model that stalls costs a turn.
TIMEOUT = 400  # Seconds. It only ends a run that would hang.


class Cluster(Stack):
    def __init__(self, model):
        super().__init__(model)
        self.environment["SYMFONIC_TURN_SECONDS"] = str(TURN_SECONDS)
        del self.environment["SYMFONIC_POOL_IDLE_SECONDS"]
        self.ports = {"web-1": self.port, "web-2": free_port()}
        del self.commands["web"], self.commands["turns"]
        self.commands |= {name: web_command(port) for name, port in self.ports.items()}
        for name in WORKERS:  # The key tells the model which worker is calling.
            self.commands[name] = ["env", f"OPENAI_API_KEY={name}", *worker_command("turns")]

    def start(self):
        self.spawn()
        wait_until(lambda: all(map(self._serves, self.ports)), TIMEOUT)

    def address(self, web):
        return f"{HOST}:{self.ports[web]}"

    def _serves(self, web):
        for name, process in self.processes.items():
            assert process.poll() is None, f"{name} ended by itself."
        try:
            return httpx2.get(f"http://{self.address(web)}/healthz", trust_env=False).is_success
        except httpx2.TransportError:
            return False
