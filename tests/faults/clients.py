"""People who send turns one after another, and send again when they cannot tell what happened."""

import random
import threading
import time
from itertools import count

from tests.faults.cluster import TIMEOUT
from tests.faults.lines import BREAKS, Refused, Socket, Streaming, Waiting
from tests.faults.shops import SKUS
from tests.faults.turns import Turn

LINES = (Socket, Streaming, Socket, Waiting)
CONVERSATION_TURNS = 25
CHANGES, APPROVALS = 0.35, 0.75  # The share of messages, and of those.
RESEND_SECONDS = 0.5


class Crowd:
    """What the clients share. `turns` holds each turn from the moment that it is sent."""

    def __init__(self, cluster, seed):
        self.cluster, self.seed = cluster, seed
        self.turns, self.lines = [], []
        self.approving = threading.Event()  # Set as an approval is sent.
        self.enough = threading.Event()
        self.abandoned = threading.Event()
        self._numbers = count(1)

    def converse(self, place, accounts):
        """Use each account until its shop's money has run out."""
        web = list(self.cluster.ports)[place // 2 % 2]
        for account in accounts:
            sent = refusals = 0
            while refusals < 2 and not self.enough.is_set():
                if sent % CONVERSATION_TURNS == 0:
                    self.lines.append(line := LINES[place % 4](self.cluster, account, web))
                self.turns.append(turn := self._new_turn(account.shop))
                self.take(line, turn)
                sent, refusals = sent + 1, refusals + turn.found_budget_spent

    def one_more(self, line):
        """A machine may be too slow for a turn's deadline, which does not make it stuck."""
        turns = []
        for _ in range(5):
            turns.append(turn := Turn(next(self._numbers), line.account.shop))
            self.take(line, turn)
            if turn.outcome not in ("failed (deadline)", "failed (provider_error)"):
                break
        return turns

    def take(self, line, turn):
        try:
            turn.run = self._insist(line, turn, lambda: line.send(turn))
            if pause := turn.run["pause"]:
                if turn.approves:
                    self.approving.set()
                turn.run = self._insist(line, turn, lambda: line.decide(turn, pause["token"]))
                turn.decided = True
        except Refused as refusal:
            [turn.refusal] = refusal.args
            if turn.run:  # With no money, a pause can only be stopped.
                turn.run = self._insist(line, turn, lambda: line.stop(turn))
        if turn.run:
            line.conversation_id, line.last_run_id = turn.run["conversation_id"], turn.run["id"]

    def _new_turn(self, shop):
        turn = Turn(next(self._numbers), shop)
        dice = random.Random(f"{self.seed} {turn.number}")
        if dice.random() < CHANGES:
            # No two amounts are alike, so one that is lost cannot hide one that is doubled.
            turn.sku, turn.change = dice.choice(SKUS), dice.choice([1, -1]) * turn.number
            turn.approves = dice.random() < APPROVALS
        return turn

    def _insist(self, line, turn, ask):
        give_up = time.monotonic() + TIMEOUT
        while True:
            turn.web = line.web
            try:
                return ask()
            except BREAKS as error:
                if time.monotonic() > give_up:
                    raise AssertionError(f"{turn} never ended.") from error
                turn.breaks += 1
                line.hang_up()
            finally:
                turn.web = None
            assert not self.abandoned.wait(RESEND_SECONDS), "The run was abandoned."
