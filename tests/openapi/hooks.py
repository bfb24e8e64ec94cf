"""Loaded by schemathesis, in its own process. It puts real rows into most generated requests."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import schemathesis

FOLDER = Path(os.environ["FUZZ_FOLDER"])
REAL = json.loads((FOLDER / "real.json").read_text())
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
UPLOADS = {
    "POST /api/v1/documents": ("hours.txt", b"We close at six."),
    "POST /api/v1/store/imports": ("old.csv", b"Date,SKU,Price\n2025-03-03,OAT-9,1.90"),
}
calls = Counter()


@schemathesis.hook
def before_call(context, case, kwargs):
    label = case.operation.label
    calls[label] += 1
    if calls[label] % 4 == 0:  # One in four goes as it was made.
        return
    if calls[label] == 1 and label in UPLOADS:
        kwargs["files"] = {"file": UPLOADS[label]}
        case.body = {}
    real = {}
    for pattern, values in REAL.items():
        real |= values if re.search(pattern, label) else {}
    case.path_parameters = {name: real[name] for name in case.path_parameters}
    for fields in (case.query, case.body):
        if isinstance(fields, dict):
            for name in fields.keys() & real.keys():
                fields[name] = _swapped(fields[name], real[name])
            for line in fields.get("lines") if isinstance(fields.get("lines"), list) else ():
                if isinstance(line, dict) and "sku" in line:
                    line["sku"] = _swapped(line["sku"], real["sku"])
            if calls[label] % 2:
                fields.pop("user_id", None)  # A made-up person would own none of the rows.


def _swapped(made, real):
    """A value of the wrong type stays, since it is there to be refused."""
    if isinstance(made, list):
        return [_swapped(each, real) for each in made]
    is_text = isinstance(made, str) and bool(UUID.fullmatch(made)) == bool(UUID.fullmatch(real))
    return real if is_text else made


@schemathesis.hook
def after_call(context, case, response):
    with (FOLDER / "statuses").open("a") as log:
        print(response.status_code, case.operation.label, file=log)
