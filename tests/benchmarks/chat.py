"""Time to the first whole sentence over the chat's websocket, against the bare SDK."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle
from statistics import median
from time import perf_counter, sleep

from django.contrib.auth.models import User
from openai import OpenAI

from tenants.members import add_member
from tests.agents.pages.members import PATIENCE, Member, send
from tests.benchmarks import corpus
from tests.benchmarks.measuring import Remembered, new_scope, verdict, write_all
from tests.benchmarks.paced_model import FIRST_SENTENCE, PacedModel
from tests.benchmarks.scale import draft
from tests.support.stack import Stack

MEMORIES, SAMPLES, LONG = 10_000, 21, 500
CHATS, TURNS_A_SECOND, TURNS_EACH = 100, 10, 3


def run():
    scope, texts = new_scope("chat"), corpus.texts(corpus.STATEMENTS, MEMORIES, seed=1)
    embedder = Remembered(zip(texts, corpus.vectors(texts), strict=True))
    write_all(scope, [draft(text, n) for n, text in enumerate(texts)], embedder)
    questions = cycle(corpus.texts(corpus.QUESTIONS, 2000, seed=2))
    with PacedModel() as model, ExitStack() as running:
        stack = Stack(model)
        del (
            stack.environment["SYMFONIC_LEASE_SECONDS"],
            stack.environment["SYMFONIC_POOL_IDLE_SECONDS"],
        )
        running.callback(stack.kill)
        stack.start()
        users = (User.objects.create(username=f"user-{n}") for n in range(CHATS))
        members = [Member(add_member(tenant=scope.tenant, user=x, role="member")) for x in users]

        def opened(member):
            return Chat(
                running.enter_context(member.socket(stack, member.past_run(), "")), questions
            )

        alone, bare = one_user(opened(members[0]), model)
        early, late = long_conversation(lambda: opened(members[0]), model)
        crowded, lost = crowd(list(map(opened, members)))
    ratios = [
        ("one user, to the bare SDK", alone / bare, 1.15),
        (f"turn {LONG}, to turn 5", late / early, 1.1),
        (f"95th percentile of {CHATS} chats, to the bare SDK", crowded / bare, 1.5),
    ]
    met = [verdict(f"{name}: {x:.2f} times, at most {most}", x <= most) for name, x, most in ratios]
    return all([*met, verdict(f"{lost} of their {CHATS * TURNS_EACH} turns were lost", not lost)])


class Chat:
    """A page's socket, which is sent HTML."""

    def __init__(self, socket, questions):
        self.socket, self.questions = socket, questions

    def turn(self):
        """Seconds to the first sentence, or None for a turn that does not complete."""
        began, first, run_id, statuses = perf_counter(), None, None, {}
        send(self.socket, "message", message=next(self.questions))
        while statuses.get(run_id) in (None, "queued", "running"):
            frame = json.loads(self.socket.recv(PATIENCE))
            if frame["type"] == "accepted":
                run_id = frame["run_id"]
            elif frame["type"] != "turn":
                return None
            else:
                statuses[frame["run_id"]] = frame["status"]
                # The turn before is sent again if something is learned from it.
                if first is None and frame["run_id"] == run_id and _is_answering(frame):
                    first = perf_counter() - began
        return first if statuses[run_id] == "completed" else None


def _is_answering(frame):
    """The block of recalled memories may quote an earlier answer."""
    answers = (block for key, block in frame["changed"].items() if key.endswith(".answer"))
    return any(FIRST_SENTENCE in block["html"] for block in answers)


def bare_turn(client):
    began, text, first = perf_counter(), "", None
    messages = [{"role": "user", "content": "Hello"}]
    for chunk in client.chat.completions.create(model="loopback", messages=messages, stream=True):
        text += "".join(choice.delta.content or "" for choice in chunk.choices)
        if first is None and FIRST_SENTENCE in text:
            first = perf_counter() - began
    return first


def one_user(chat, model):
    """In turns, so that other load slows both alike. The first of each only warms up."""
    with OpenAI(base_url=f"{model.url}/v1", api_key="loopback") as client:
        pairs = [(chat.turn(), bare_turn(client)) for _ in range(SAMPLES + 1)][1:]
    alone, bare = map(median, zip(*pairs, strict=True))
    print(f"one user: median {1000 * alone:.0f} ms, the bare SDK {1000 * bare:.0f} ms", flush=True)
    return alone, bare


def long_conversation(new_chat, model):
    """Nine turns of each conversation, around its fifth and its five-hundredth."""
    long, short = new_chat(), new_chat()
    with model.hurried():
        assert all(long.turn() for _ in range(LONG - 5))
    early, late = map(median, zip(*((short.turn(), long.turn()) for _ in range(9)), strict=True))
    print(f"turn 5: median {1000 * early:.0f} ms, turn {LONG} {1000 * late:.0f} ms", flush=True)
    return early, late


def crowd(chats):
    """A turn's time counts from when it was due, so a server that falls behind gains nothing."""
    start = perf_counter() + 3

    def converse(place):
        times = []
        for turn in range(TURNS_EACH):
            due = start + (turn * len(chats) + place) / TURNS_A_SECOND
            sleep(max(0, due - perf_counter()))
            behind = perf_counter() - due
            times.append((took := chats[place].turn()) and took + behind)
        return times

    with ThreadPoolExecutor(len(chats)) as threads:
        times = [each for own in threads.map(converse, range(len(chats))) for each in own]
    served, rate = sorted(filter(None, times)), len(times) / (perf_counter() - start)
    slow = served[len(served) * 95 // 100]
    print(f"{len(chats)} chats: median {median(served):.1f} s, 95th percentile {slow:.1f} s")
    print(f"{rate:.1f} turns a second were served", flush=True)
    return slow, len(times) - len(served)
