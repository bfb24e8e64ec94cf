"""A turn's speed and cost, against the bare SDK and against another checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

from tests.benchmarks import turn_figures
from tests.benchmarks.measuring import within

USUAL_RATE = 8  # Turns a second: about twice what the first release can serve on two cores.


def run(against=None):
    theirs = against and measure_in(against.resolve())
    rate = 2 * theirs["flat out"]["served"] if theirs else USUAL_RATE
    print("This checkout:", flush=True)
    ours = turn_figures.measure(rate)
    easy, busy, flooded = (ours[name] for name in ("easy", "busy", "flooded"))
    met = [
        within("one user, to the bare SDK", ours["alone"] / ours["bare"], 1.1),
        within(f"95th percentile at {rate:.1f} a second, to it", busy["p95"] / ours["bare"], 1.5),
        within("95th percentile beside a flood, to alone", flooded["p95"] / easy["p95"], 1.5),
        within("turns lost", easy["lost"] + busy["lost"] + flooded["lost"], 0),
    ]
    if theirs:
        ratio = easy["processor"] / theirs["easy"]["processor"]
        met.append(within("processor time for a turn, to the other checkout's", ratio, 0.35))
    return all(met)


def measure_in(folder):
    print(f"The checkout in {folder}:", flush=True)
    with NamedTemporaryFile() as figures:
        command = [sys.executable, "-P", turn_figures.__file__, figures.name]
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": folder}, check=True)
        return json.loads(Path(figures.name).read_text())
