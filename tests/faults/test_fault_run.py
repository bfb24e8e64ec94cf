"""The short form of `python -m tests.faults`, which has servers of its own to kill."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.system


def test_every_promise_holds_through_each_kind_of_fault(tmp_path):
    log = tmp_path / "stack.log"
    command = [sys.executable, "-m", "tests.faults", "--turns=50", "--seed=1", f"--log={log}"]
    with subprocess.Popen(command) as run:
        try:
            run.wait()
        finally:
            run.terminate()  # It then stops its servers, which a kill would leave running.
    assert run.returncode == 0, f"The processes' log is {log}."
