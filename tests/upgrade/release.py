"""A release's saved files, and short forms for the API and the commands."""

import gzip
import json
from datetime import datetime
from io import StringIO
from pathlib import Path

from django.core.management import call_command
from django.test import Client


class Release:
    secret_key = "upgrade-test-key-not-a-secret"

    def __init__(self, folder):
        self.folder = Path(__file__).parent / folder
        self.ids = json.loads((self.folder / "ids.json").read_text())
        self.saved_at = datetime.fromisoformat(self.ids["saved_at"])

    def read(self, name):
        return gzip.decompress((self.folder / name).read_bytes())

    def unpack(self, name, folder):
        path = folder / name.removesuffix(".gz")
        path.write_bytes(self.read(name))
        return path


class Api:
    def __init__(self, key):
        self.client = Client(headers={"Authorization": f"Bearer {key}"})

    def get(self, path, *, status=200, **query):
        return _json(self.client.get(f"/api/v1{path}", query), status)

    def post(self, path, *, status=200, **body):
        return _json(self.client.post(f"/api/v1{path}", body, "application/json"), status)

    def upload(self, path, file, *, status=201):
        return _json(self.client.post(f"/api/v1{path}", {"file": file}), status)

    def recall(self, query, **options):
        return [each["content"] for each in self.post("/recall", query=query, **options)["results"]]

    def memories(self, **query):
        return self.get("/memories", limit=500, **query)["results"]


def _json(response, status):
    assert response.status_code == status, response.content
    return response.json()


def command(*arguments):
    output = StringIO()
    call_command(*arguments, "--json", stdout=output)
    return json.loads(output.getvalue())


def without_new_fields(reply, old):
    """A reply may gain fields, so only those that the old one had are compared."""
    if isinstance(reply, dict) and isinstance(old, dict):
        return {name: without_new_fields(reply[name], old[name]) for name in old if name in reply}
    if isinstance(reply, list) and isinstance(old, list) and len(reply) == len(old):
        return [without_new_fields(*pair) for pair in zip(reply, old, strict=True)]
    return reply
