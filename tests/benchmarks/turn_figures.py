"""Measures turns over the chat's websocket, as `chat.py` asks on standard input.

It runs this file in another checkout too, so it uses only what the first release had.
"""

import json
import os
import runpy
import sys
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median
from time import perf_counter, sleep
from types import SimpleNamespace

SAMPLES, CHATS = 21, 100


def serve(replies):
    from tests.benchmarks.neighbour import noisy_neighbour
    from tests.benchmarks.shop import running_shop

    def flooded(rate, seconds):
        with noisy_neighbour():
            return crowd(shop, chats, rate, seconds, settles=False)

    with running_shop(members=CHATS) as shop:
        chats = deque(shop.chat(place) for place in range(CHATS))
        calls = {"one_user": partial(one_user, shop), "crowd": partial(crowd, shop, chats)}
        print(file=replies, flush=True)
        for name, *arguments in map(json.loads, sys.stdin):
            print(json.dumps(calls.get(name, flooded)(*arguments)), file=replies, flush=True)
            chats.rotate(CHATS // 5)
    return True


def bare_turn(client):
    from tests.benchmarks.paced_model import FIRST_SENTENCE

    began, text, first = perf_counter(), "", None
    messages = [{"role": "user", "content": "Hello"}]
    for chunk in client.chat.completions.create(model="loopback", messages=messages, stream=True):
        text += "".join(choice.delta.content or "" for choice in chunk.choices)
        if first is None and FIRST_SENTENCE in text:
            first = perf_counter() - began
    return first


def one_user(shop):
    """In turns, so that other load slows both alike. The first of each only warms up."""
    from openai import OpenAI

    chat = shop.chat(0)
    with OpenAI(base_url=f"{shop.model.url}/v1", api_key="loopback") as client:
        pairs = [(chat.turn(), bare_turn(client)) for _ in range(SAMPLES + 1)][1:]
    alone, bare = map(median, zip(*pairs, strict=True))
    print(f"one user: median {1000 * alone:.0f} ms, the bare SDK {1000 * bare:.0f} ms", flush=True)
    return alone, bare


def crowd(shop, chats, rate, seconds, *, settles=True):
    """A turn's time counts from when it was due, so a server that falls behind gains nothing."""
    start, used = perf_counter() + 1, shop.processor_seconds()

    def converse(place):
        times = []
        for turn in range(place, round(seconds * rate), len(chats)):
            due = start + turn / rate
            sleep(max(0, due - perf_counter()))
            behind = perf_counter() - due
            times.append((took := chats[place].turn()) and took + behind)
        return times

    with ThreadPoolExecutor(len(chats)) as threads:
        times = [each for own in threads.map(converse, range(len(chats))) for each in own]
    served, kept_up = sorted(filter(None, times)), len(times) / (perf_counter() - start)
    if settles:
        shop.wait_for_extraction()
    now = shop.processor_seconds()
    spent = {name: (now[name] - used[name]) / len(times) for name in now}
    slow = served[len(served) * 95 // 100]
    print(
        f"{len(times)} turns at {rate:.1f} a second: median {median(served):.2f} s, "
        f"95th percentile {slow:.2f} s, {kept_up:.1f} served a second\n  processor time for each, "
        f"in ms: {', '.join(f'{name} {1000 * each:.0f}' for name, each in spent.items())}",
        flush=True,
    )
    lost = len(times) - len(served)
    return {"p95": slow, "lost": lost, "served": kept_up, "processor": sum(spent.values())}


def main():
    """The checkout's own harness sets up its servers, and runs this as its chat benchmark."""
    with os.fdopen(int(sys.argv.pop()), "w") as replies:
        sys.modules["tests.benchmarks.chat"] = SimpleNamespace(run=partial(serve, replies))
        runpy.run_module("tests.benchmarks", run_name="__main__")


if __name__ == "__main__":
    main()
