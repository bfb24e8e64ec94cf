"""Python's garbage collector, for a process that serves turns."""

import gc


def tune_garbage_collector(**_: object) -> None:
    """With its defaults, walking the loaded modules again and again took a tenth of each turn."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)
