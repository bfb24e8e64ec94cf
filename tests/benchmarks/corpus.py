"""Made-up shop talk for the timings, with the local model's real vectors.

A text is one of a few dozen frames, filled from short lists and with words from the model's own
vocabulary, drawn by Zipf's law. The same seed gives the same texts.
"""

import hashlib
import json
import random
from itertools import accumulate

import numpy as np
from django.conf import settings
from tqdm import tqdm

from memory.index.embedding import default_embedder

LISTS = {
    "who": "Ana Ben Chloe Dev Elif Femi Greta Hugo Ines Jonas Kira Liam Mona Nils Omar Priya",
    "item": "milk bread crisps cola coffee tea apples rice soap candles batteries cheese eggs "
    "flour honey jam pasta pepper stamps socks pens paint rope seeds shampoo wine yoghurt nails",
    "place": "Leeds Paris Oslo Lisbon Cairo Lima Perth Kyoto Dublin Turin Accra Quebec Bristol",
    "day": "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "kin": "sister brother mother father neighbour cousin friend landlord accountant driver",
    "state": "late damaged cheap expensive popular missing fresh faulty excellent noisy",
}
STATEMENTS = """We ordered {n} cases of {item} from the {a} {b} company in {place}.
{who} said that the {a} {item} was {state}, so we tried {b} instead.
My {kin} is writing a book about {a} and {b}, mostly on the train to {place}.
The {a} delivery comes on {day}, along with the {item} and the {b}.
I went to {place} last week to see the {a} {b} exhibition with my {kin}.
Customers keep asking for {a} {item}, and some of them mention {b}.
{who} fixed the {a} in the back room, but the {b} is still {state}.
Our budget for {a} is {n} pounds, which leaves little for {b} or {c}.
Yesterday we watched a film about {a}, {b} and {c}.
{who} prefers {a} to {b}, and will not hear a word about {c}.
The meeting on {day} covered {a} and the trouble with {b}.
I have been learning about {a} since my {kin} took up {b}.
There was a complaint about the {state} {a} next to the {item}.
Put the {a} poster in the window until the {b} festival ends.
The {a} course in {place} taught {who} a lot about {b}.
It rained all day, so we talked about {a} and sorted the {b} {c}.""".splitlines()
QUESTIONS = """Who did we order {a} {item} from?
What did {who} say about the {a} and the {b}?
When does the {a} delivery come?
What is our budget for {a} and {b}?
Why was there a complaint about the {a}?
Where did I see the {a} exhibition?
What did we decide about {a} in March 2024?
Which film about {a} and {b} did we watch?""".splitlines()


def texts(frames, count, seed):
    default_embedder().embed(["The model is downloaded by now."])
    tokenizer = next(settings.SYMFONIC_MODEL_CACHE.glob("*MiniLM*/snapshots/*/tokenizer.json"))
    vocabulary = json.loads(tokenizer.read_text())["model"]["vocab"]
    ranked = sorted(vocabulary, key=vocabulary.get)  # The commoner words come first.
    words = [word for word in ranked if word.isascii() and word.isalpha() and len(word) > 3][200:]
    odds = list(accumulate(1 / (rank + 20) for rank in range(len(words))))
    lists, dice = {name: each.split() for name, each in LISTS.items()}, random.Random(seed)

    def one():
        slots = {name: dice.choice(each) for name, each in lists.items()}
        slots |= zip("abc", dice.choices(words, cum_weights=odds, k=3), strict=True)
        return dice.choice(frames).format(n=dice.randint(2, 500), **slots)

    return [one() for _ in range(count)]


def vectors(of):
    """Embedding takes minutes, so each 10,000 are kept in the cache folder."""
    parts = []
    for start in tqdm(range(0, len(of), 10_000), desc="Embedding", leave=False, disable=None):
        part = of[start : start + 10_000]
        name = hashlib.sha256("\n".join([default_embedder().name, *part]).encode()).hexdigest()
        path = settings.SYMFONIC_MODEL_CACHE.parent / "benchmarks" / f"{name[:16]}.npy"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            np.save(path.with_suffix(".new.npy"), default_embedder().embed(part).astype(np.float16))
            path.with_suffix(".new.npy").rename(path)
        parts.append(np.load(path))
    return np.concatenate(parts).astype(np.float32)
