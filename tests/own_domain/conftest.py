import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.symfonic_site.conftest import installation  # noqa: F401
from tests.symfonic_site.installation import OUTSIDE_SERVERS, TIMEOUT_SECONDS

PIP = 'pip() { python -m pip "$@" --quiet --target "$PYTHONPATH"; }'


@pytest.fixture
def terminal(installation):  # noqa: F811
    """Runs a script in a new folder. Its `pip` installs into `site` there, and not beside us."""
    folder = installation.folder
    environment = {name: os.environ[name] for name in os.environ.keys() - OUTSIDE_SERVERS} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(folder / "site"),
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "SYMFONIC_HOME": str(installation.home),
        "SYMFONIC_MODEL": "offline",
    }

    def run(script):
        done = subprocess.run(
            ["bash", "-e", "-c", f"{PIP}\n{script}"],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=3 * TIMEOUT_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
