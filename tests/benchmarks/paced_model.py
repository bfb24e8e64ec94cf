"""A loopback model that takes 500 ms to its first token, and then writes 50 tokens a second."""

import re
from contextlib import contextmanager
from time import perf_counter, sleep

from tests.support.model_server import ModelServer, Reply
from tests.support.model_wire import PROTOCOLS

FIRST_TOKEN_SECONDS, TOKENS_A_SECOND = 0.5, 50
FIGURE = "£250"  # Each question has it, so the figure check has one to find.
FIRST_SENTENCE = f"You can spend {FIGURE}, and my notes say little more about that."
ANSWER = f"{FIRST_SENTENCE} Tell me a bit more about what you need, and I will look again."


class WordByWord(Reply):
    def text_frames(self, frame):
        yield from map(frame, re.findall(r"\s*\S+", self.text))


class PacedModel(ModelServer):
    """A word is a token. Extraction and summaries are answered at once."""

    is_paced = True

    def reset(self):
        super().reset()
        self.responder = self._respond

    @contextmanager
    def hurried(self):
        self.is_paced = False
        try:
            yield
        finally:
            self.is_paced = True

    def _respond(self, body):
        for kept in (self.requests, self.headers, self.extractions):
            kept.clear()
        if "response_format" in body:
            return Reply('{"summary": "The person asked about many things."}')
        return Reply(frames=_paced(perf_counter())) if self.is_paced else Reply(ANSWER)


def _paced(asked_at):
    due = asked_at + FIRST_TOKEN_SECONDS
    for frame in PROTOCOLS["completions"].frames(WordByWord(ANSWER), "loopback"):
        choices = frame.get("choices", ()) if isinstance(frame, dict) else ()
        if any(choice["delta"].get("content") for choice in choices):
            sleep(max(0, due - perf_counter()))
            due += 1 / TOKENS_A_SECOND
        yield frame
