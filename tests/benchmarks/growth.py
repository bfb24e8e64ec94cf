"""Whether the processes grow over 5,000 turns, and a long conversation slows."""

from concurrent.futures import ThreadPoolExecutor
from statistics import median

from tests.benchmarks.measuring import within
from tests.benchmarks.shop import running_shop

LONG, LONG_CHATS = 500, 10  # Ten long conversations make the 5,000 turns.


def run():
    with running_shop(members=LONG_CHATS) as shop:
        chats = [shop.chat(place) for place in range(LONG_CHATS)]
        return all(
            [
                within("memory after 5,000 turns, to after 500", growth(shop, chats), 1.1),
                within(f"turn {LONG}, to turn 5", ageing(shop.chat(0), chats[0]), 1.1),
            ]
        )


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
