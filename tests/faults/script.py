"""The faults, in a seeded order. Each waits for work to hit, and notes the turns that it hit."""

import random
import signal
import time
from dataclasses import dataclass
from functools import partial
from math import ceil

from symfonic_site.services.postgres import Postgres
from symfonic_site.services.valkey import Valkey
from tests.faults.cluster import WORKERS

ROUND_TURNS = 200  # Each kind of fault comes once in so many turns.
LAST_AT = 0.85  # Of the turns, which leaves some to be served after the last fault.
WORKER_KILLED, WEB_KILLED = "worker killed", "web process killed"


@dataclass(frozen=True)
class Blow:
    kind: str
    turns: set[int]


class Script:
    """`wait(condition)` gives the condition's first true value."""

    def __init__(self, cluster, crowd, wait):
        self.cluster, self.model, self.crowd, self.wait = cluster, cluster.model, crowd, wait
        self.dice = random.Random(crowd.seed)
        self.blows = []
        self.faults = {
            WORKER_KILLED: self._kill_worker,
            WEB_KILLED: self._kill_web,
            "Valkey killed": partial(self._restart, Valkey(), signal.SIGKILL),
            "Valkey frozen": self._freeze_valkey,
            "background worker killed": partial(self._kill_bystander, "background"),
            "beat killed": partial(self._kill_bystander, "beat"),
            "Postgres killed": partial(self._restart, Postgres(), signal.SIGKILL),
            "Postgres shut down": partial(self._restart, Postgres(), signal.SIGINT),
            "model stalled": partial(self._spoil, {"stall": 2}),
            "stream cut": partial(self._spoil, {"clean cut": 3, "broken cut": 3}),
            "model answered 429": partial(self._spoil, {"429": 12}),
        }

    def play(self, turns):
        rounds, kinds = ceil(turns / ROUND_TURNS), list(self.faults)
        plan = [kind for _ in range(rounds) for kind in self.dice.sample(kinds, len(kinds))]
        for place, kind in enumerate(plan, 1):
            due = turns * LAST_AT * place / len(plan)
            self.wait(lambda due=due: len(self.crowd.turns) >= due)
            seed, hit = self.dice.random(), None
            while not hit:  # The work may have ended in the instant before the blow.
                hit = self.faults[kind](random.Random(seed))
                self.blows.append(Blow(kind, hit))
                print(f"at turn {len(self.crowd.turns)}: {kind}, {len(hit)} hit", flush=True)

    def _aim(self, dice, in_flight):
        """Soon after an approval, when a stock change may be half made."""
        self.crowd.approving.clear()
        self.wait(self.crowd.approving.is_set)
        time.sleep(dice.uniform(0, 0.3))
        self.wait(in_flight)

    def _kill_worker(self, dice):
        return self._kill(dice, dice.choice(WORKERS), self.model.answering)

    def _kill_web(self, dice):
        def waiting_on(web):
            return {turn.number for turn in self.crowd.turns if turn.web == web}

        # Clients leave a process that was killed, so the choice is among those that have some.
        webs = dice.sample(list(self.cluster.ports), 2)
        self.cluster.start()
        return self._kill(dice, self.wait(lambda: next(filter(waiting_on, webs), None)), waiting_on)

    def _kill(self, dice, name, in_flight):
        self._aim(dice, lambda: in_flight(name))
        self.cluster.processes[name].send_signal(signal.SIGSTOP)  # So that the count is exact.
        hit = in_flight(name)
        self.cluster.kill(name)
        self.cluster.spawn()
        return hit

    def _kill_bystander(self, name, dice):
        """No turn depends on it, so those under way count as hit."""
        return self._kill(dice, name, lambda _: self.model.answering())

    def _freeze_valkey(self, dice):
        self._aim(dice, self.model.answering)
        (broker := Valkey().main_process()).send_signal(signal.SIGSTOP)
        try:
            hit = self.model.answering()
            time.sleep(dice.uniform(3, 12))
        finally:
            broker.send_signal(signal.SIGCONT)
        return hit

    def _restart(self, server, how, dice):
        self._aim(dice, self.model.answering)
        server.main_process().send_signal(how)
        hit = self.model.answering()
        server.wait_until_stopped()
        time.sleep(dice.uniform(0.5, 6))  # At times for longer than a lease.
        server.start()
        return hit

    def _spoil(self, faults, dice):
        hits = [self.model.spoil(fault, times) for fault, times in faults.items()]
        self.wait(lambda: sum(map(len, hits)) == sum(faults.values()))
        return {turn for hit in hits for turn in hit}
