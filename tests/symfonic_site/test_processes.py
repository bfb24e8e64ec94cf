import sys

import psutil

from symfonic_site import processes
from symfonic_site.processes import BackOff, running_children
from tests.symfonic_site.installation import living, wait_until

STUBBORN = """
import pathlib, signal, subprocess, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
helper = subprocess.Popen(["sleep", "600"])
pathlib.Path(sys.argv[1]).touch()
helper.wait()
"""


def test_pauses_double_up_to_a_limit_and_a_steady_spell_resets_them(monkeypatch):
    back_off = BackOff()

    assert [back_off.record_failure() for _ in range(7)] == [1, 2, 4, 8, 16, 30, 30]
    assert not back_off.is_due()

    monkeypatch.setattr(processes, "BACKOFF_RESET_SECONDS", -60)
    assert back_off.record_failure() == 1


def test_a_child_that_will_not_stop_is_killed_with_its_own_children(monkeypatch, tmp_path):
    monkeypatch.setattr(processes, "STOP_TIMEOUT_SECONDS", 0.1)
    ready = tmp_path / "ready"

    with running_children({"worker": [sys.executable, "-c", STUBBORN, str(ready)]}) as (child,):
        wait_until(ready.exists)
        process = psutil.Process(child.process.pid)
        family = [process, *process.children()]

    assert len(family) == 2
    wait_until(lambda: not living(family))
