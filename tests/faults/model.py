"""A loopback model that answers from what it is asked, keeps its own bill, and fails on demand."""

import json
import threading
import time
from collections import Counter, deque
from dataclasses import replace
from decimal import Decimal

from tests.faults.turns import MESSAGE, answer_to
from tests.support.model_server import ModelServer, Reply
from tests.support.model_wire import PROTOCOLS
from tests.support.stack import PRICES

FRAME_SECONDS = 0.05  # So that an answer takes most of a second.
FAULTS = {
    "stall": {"hold": threading.Event()},
    "clean cut": {"cut": "clean"},
    "broken cut": {"cut": "broken"},
    "429": {"status": 429, "error_type": "rate_limit_error", "headers": {"Retry-After": "1"}},
}


class FaultyModel(ModelServer):
    """Turns are known by the number in their message, and workers by their key."""

    def __init__(self):
        super().__init__()
        self.bills = Counter()  # Dollars for each turn. A reply that was begun counts in full.
        self.calls = Counter()  # By worker.
        self._streams = {}
        self._faults = deque()

    def spoil(self, fault, times):
        """The next calls for turns fail in this way. Gives a list that gains each one's turn."""
        hit = []
        self._faults.extend([(fault, hit)] * times)
        return hit

    def answering(self, worker=None):
        """The turns whose reply is on its way just now, and has not stalled."""
        with self._lock:
            return {turn for turn, to in self._streams.values() if worker in (None, to)}

    def _answer(self, body, headers):
        asked = json.dumps([each for each in body["messages"] if each["role"] == "user"])
        # Earlier messages and recalled ones come before the person's own.
        digits, sku, change = MESSAGE.findall(asked)[-1]
        turn, worker = int(digits), headers["Authorization"].removeprefix("Bearer ")
        if "tools" not in body:
            is_extraction = "Findings" in json.dumps(body.get("response_format"))
            found = {"facts": []} if is_extraction else {"summary": "The person sent notes."}
            return self._billed(turn, body, Reply(json.dumps(found)))
        reply = Reply(answer_to(turn))
        if sku and body["messages"][-1]["role"] != "tool":
            reply = Reply(calls=[("update_stock", {"product": sku, "change": int(change)})])
        with self._lock:
            self.calls[worker] += 1
            if self._faults:
                fault, hit = self._faults.popleft()
                reply = replace(reply, **FAULTS[fault])
                hit.append(turn)
        if reply.status != 200:
            return reply
        reply = self._billed(turn, body, reply)
        return reply if reply.hold else replace(reply, frames=self._paced(reply, turn, worker))

    def _billed(self, turn, body, reply):
        reply = replace(reply, input_tokens=len(json.dumps(body)) // 4)
        price = PRICES["loopback"]
        millionths = reply.input_tokens * price["input"] + reply.output_tokens * price["output"]
        with self._lock:
            self.bills[turn] += Decimal(millionths) / 1_000_000
        return reply

    def _paced(self, reply, turn, worker):
        with self._lock:
            self._streams[stream := object()] = turn, worker
        try:
            for frame in PROTOCOLS["completions"].frames(reply, "loopback"):
                time.sleep(FRAME_SECONDS)
                yield frame
        finally:
            with self._lock:
                del self._streams[stream]
