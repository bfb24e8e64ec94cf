"""Time to the first whole sentence over the chat's websocket, against the bare SDK."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median
from time import perf_counter, sleep

from openai import OpenAI

from tests.benchmarks.measuring import verdict
from tests.benchmarks.neighbour import noisy_neighbour
from tests.benchmarks.paced_model import FIRST_SENTENCE
from tests.benchmarks.shop import running_shop

SAMPLES, CHATS = 21, 100
LONG, LONG_CHATS = 500, 10  # Ten long conversations make the 5,000 turns.
TARGET_RATE, EASY_RATE = 10, 2  # Turns a second.


def run():
    with running_shop(members=CHATS) as shop:
        alone, bare = one_user(shop)
        met = [within("one user, to the bare SDK", alone / bare, 1.15)]
        met += crowds(shop, bare)
    with running_shop(members=LONG_CHATS) as shop:  # A crowd leaves every process at its largest.
        chats = [shop.chat(place) for place in range(LONG_CHATS)]
        met.append(within("memory after 5,000 turns, to after 500", growth(shop, chats), 1.1))
        met.append(within(f"turn {LONG}, to turn 5", ageing(shop.chat(0), chats[0]), 1.1))
    return all(met)


def within(name, ratio, most):
    return verdict(f"{name}: {ratio:.2f} times, at most {most}", ratio <= most)


def bare_turn(client):
    began, text, first = perf_counter(), "", None
    messages = [{"role": "user", "content": "Hello"}]
    for chunk in client.chat.completions.create(model="loopback", messages=messages, stream=True):
        text += "".join(choice.delta.content or "" for choice in chunk.choices)
        if first is None and FIRST_SENTENCE in text:
            first = perf_counter() - began
    return first


def one_user(shop):
    """In turns, so that other load slows both alike. The first of each only warms up."""
    chat = shop.chat(0)
    with OpenAI(base_url=f"{shop.model.url}/v1", api_key="loopback") as client:
        pairs = [(chat.turn(), bare_turn(client)) for _ in range(SAMPLES + 1)][1:]
    alone, bare = map(median, zip(*pairs, strict=True))
    print(f"one user: median {1000 * alone:.0f} ms, the bare SDK {1000 * bare:.0f} ms", flush=True)
    return alone, bare


def crowds(shop, bare):
    """The easy rate has no target. It tells a slow machine from a slow turn."""
    chats, name = [shop.chat(place) for place in range(CHATS)], f"95th percentile of {CHATS} chats"
    print(f"{name} at {EASY_RATE} a second: {crowd(shop, chats, EASY_RATE)[0] / bare:.2f} times")
    slow, lost = crowd(shop, chats, TARGET_RATE)
    met = [within(f"{name}, to the bare SDK", slow / bare, 1.5), verdict(f"{lost} lost", not lost)]
    with noisy_neighbour():
        easy, _ = crowd(shop, chats, EASY_RATE)
        print(f"beside a noisy tenant at {EASY_RATE} a second: {easy / bare:.2f} times")
        slow, lost = crowd(shop, chats, TARGET_RATE)
    met.append(within("the same beside a noisy tenant", slow / bare, 2))
    return [*met, verdict(f"{lost} lost", not lost)]


def crowd(shop, chats, rate):
    """A turn's time counts from when it was due, so a server that falls behind gains nothing."""
    start, used = perf_counter() + 3, shop.processor_seconds()

    def converse(place):
        times = []
        for turn in range(place, max(30 * rate, len(chats)), len(chats)):
            due = start + turn / rate
            sleep(max(0, due - perf_counter()))
            behind = perf_counter() - due
            times.append((took := chats[place].turn()) and took + behind)
        return times

    with ThreadPoolExecutor(len(chats)) as threads:
        times = [each for own in threads.map(converse, range(len(chats))) for each in own]
    served, kept_up = sorted(filter(None, times)), len(times) / (perf_counter() - start)
    slow = served[len(served) * 95 // 100]
    print(
        f"{len(times)} turns at {rate} a second: median {median(served):.2f} s, "
        f"95th percentile {slow:.2f} s, {kept_up:.1f} served a second"
    )
    now = shop.processor_seconds()
    spent = (f"{name} {1000 * (now[name] - used[name]) / len(times):.0f}" for name in now)
    print(f"  processor time for each, in ms: {', '.join(spent)}", flush=True)
    return slow, len(times) - len(served)


def growth(shop, chats):
    """The model answers at once here, since only the count of turns matters."""
    sizes = []
    with shop.model.hurried(), ThreadPoolExecutor(len(chats)) as threads:
        for turns in (LONG // 10, LONG - LONG // 10):
            assert all(threads.map(lambda x, n=turns: all(x.turn() for _ in range(n)), chats))
            sizes.append(shop.megabytes())
            print(
                f"megabytes: {', '.join(f'{k} {v:.0f}' for k, v in sizes[-1].items())}", flush=True
            )
    shop.wait_for_extraction()
    return sum(sizes[1].values()) / sum(sizes[0].values())


def ageing(short, long):
    """Nine turns of each conversation, by turns: around the fifth, and after the five-hundredth."""
    early, late = map(median, zip(*((short.turn(), long.turn()) for _ in range(9)), strict=True))
    print(f"turn 5: median {1000 * early:.0f} ms, turn {LONG} {1000 * late:.0f} ms", flush=True)
    return late / early
