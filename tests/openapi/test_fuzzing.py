"""Schemathesis against the running product. FUZZ_EXAMPLES and FUZZ_SEED make a longer run."""

import json
import os
import re
import subprocess
import sys
from collections import Counter

import pytest
from django.conf import settings

from tests.openapi.seeding import seed
from tests.support.model_server import Reply

pytestmark = pytest.mark.system

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)
# In this order, so that no route takes away the rows, or the money, that another needs.
ERASING = "^DELETE .*/me/data"
REMOVING = "^DELETE (?!.*/me/data)|bulk-delete|/budget|/cancel|/consolidate|/prune"
ROUNDS = [
    ("--exclude-name-regex", f"{REMOVING}|{ERASING}"),
    ("--include-name-regex", REMOVING),
    ("--include-name-regex", ERASING),
]
# These need a shop's database, and this server may connect to none. Their own tests have one.
NEVER_SUCCEED = "(PUT|POST) .*/store/connection|/connection/tables"
CONFIG = """
[phases.examples]
fill-missing = true
[phases.coverage]
unexpected-methods = []
[generation]
database = "none"
"""


def schemathesis(stack, key, folder, *selection):
    examples = os.environ.get("FUZZ_EXAMPLES")
    options = {
        "--checks": CHECKS,
        "--phases": "examples,coverage,fuzzing" if examples else "examples,fuzzing",
        "--max-examples": examples or "6",
        "--seed": os.environ.get("FUZZ_SEED", "1"),
        "--header": f"Authorization: Bearer {key}",
        "--max-redirects": "0",
        "--request-timeout": "120",
        "--suppress-health-check": "all",
        "--warnings": "off",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{stack.url}/api/schema"]
    return subprocess.run(
        [*command, "--no-shrink", *selection, *(f"{k}={v}" for k, v in options.items())],
        cwd=folder,
        env={
            "FUZZ_FOLDER": str(folder),
            "PYTHONHASHSEED": "0",
            "SCHEMATHESIS_HOOKS": "tests.openapi.hooks",
            "PYTHONPATH": str(settings.ASSETS),
        },
        capture_output=True,
        text=True,
    )


def test_no_request_fails_the_server_and_every_reply_fits_the_schema(
    stack, api, key, owner, tmp_path
):
    # So an address that is made up is refused before anything is looked up or connected to.
    assert "SYMFONIC_STORE_HOSTS" not in stack.environment
    paths = api.get(f"{stack.url}/api/schema").json()["paths"]
    stack.model.responder = lambda body: Reply("Noted.")
    (tmp_path / "real.json").write_text(json.dumps(seed(api, stack, owner), default=str))
    (tmp_path / "schemathesis.toml").write_text(CONFIG)

    runs = [schemathesis(stack, key, tmp_path, *selection) for selection in ROUNDS]

    assert not any(run.returncode for run in runs), "".join(r.stdout + r.stderr for r in runs)
    answers = [line.split(" ", 1) for line in (tmp_path / "statuses").read_text().splitlines()]
    print(len(answers), "requests:", Counter(status for status, _ in answers))
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    unproven = routes - {route for status, route in answers if status.startswith("2")}
    assert {route for route in unproven if not re.search(NEVER_SUCCEED, route)} == set()
