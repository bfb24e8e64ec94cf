"""A turn's speed and cost, against the bare SDK and against another checkout."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import mean

from tests.benchmarks import turn_figures
from tests.benchmarks.measuring import within

USUAL_RATE, EASY_RATE, FLAT_OUT = 8, 2, 20  # Turns a second.
ROUNDS, ROUND_SECONDS = 4, 8


def run(against=None):
    with ExitStack() as running:
        sides = [running.enter_context(measuring(x)) for x in (Path.cwd(), against) if x]
        ours, theirs = sides[0], sides[-1]
        [alone, bare], *_ = [side("one_user") for side in sides]
        # By turns, since a virtual machine's speed changes from minute to minute.
        easy = [[side("crowd", EASY_RATE, ROUND_SECONDS) for side in sides] for _ in range(ROUNDS)]
        rate = 2 * theirs("crowd", FLAT_OUT, 5)["served"] if against else USUAL_RATE
        busy = ours("crowd", rate, 15)
        before, flooded = ours("crowd", EASY_RATE, 15), ours("flooded", EASY_RATE, 20)
    met = [
        within("one user, to the bare SDK", alone / bare, 1.1),
        within(f"95th percentile at {rate:.1f} a second, to it", busy["p95"] / bare, 1.5),
        within("95th percentile beside a flood, to alone", flooded["p95"] / before["p95"], 1.5),
        within("turns lost", busy["lost"] + flooded["lost"], 0),
    ]
    if against:
        here, there = (mean(x["processor"] for x in side) for side in zip(*easy, strict=True))
        met.append(within("processor time for a turn, to the other's", here / there, 0.35))
    return all(met)


@contextmanager
def measuring(folder):
    """Starts a checkout's stack. Gives a function that calls one of `turn_figures` there."""
    reading, writing = os.pipe()
    command = [sys.executable, "-P", turn_figures.__file__, str(writing)]
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": folder.resolve()}, "text": True}
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[writing], **options) as process,
        os.fdopen(reading) as replies,
    ):
        os.close(writing)

        def call(*request):
            print(f"{folder}: ", end="", flush=True)
            print(json.dumps(request), file=process.stdin, flush=True)
            return json.loads(replies.readline())

        replies.readline()
        yield call
