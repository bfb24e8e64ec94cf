"""Reads a file of histories, and measures how much of a question's evidence a text holds.

The file is a JSON list of `{"turns": [{"id", "speaker", "text", "thread", "at"}], "questions":
[{"text", "evidence"}]}`, where `evidence` has the ids of turns.
"""

import json
import re
from collections import Counter
from datetime import datetime
from html import unescape
from uuid import uuid4

from memory.store.episodes import Episode
from memory.store.writes import MAX_CONTENT
from tenants.models import Role
from tenants.people import get_or_create_person
from tenants.provisioning import create_tenant
from tenants.scope import Scope
from tests.benchmarks.measuring import Remembered, write_all

RUN = 8  # Words.
EMBEDDER = Remembered()  # The baseline embeds the same passages.


def read_histories(path):
    return [History(each) for each in json.loads(path.read_text(encoding="utf-8-sig"))]


def new_person():
    tenant = Scope(create_tenant(slug=f"bench-{uuid4().hex[:12]}", domain="assistant").id)
    return Scope(tenant.tenant_id, get_or_create_person(tenant, "person").pk, Role.MEMBER)


class History:
    def __init__(self, data):
        self.turns = {turn["id"]: turn for turn in data["turns"] if turn["text"].strip()}
        asked = ((q["text"], self.turns.keys() & q["evidence"]) for q in data["questions"])
        self.questions = [(text, evidence) for text, evidence in asked if evidence]
        self.words = {name: _words(turn["text"]) for name, turn in self.turns.items()}
        self.owners = Counter(run for words in self.words.values() for run in _runs(words))

    def write(self):
        """As one new person's episodes."""
        self.scope = new_person()
        drafts = [
            Episode(
                turn["text"][:MAX_CONTENT],
                speaker=turn["speaker"],
                thread=turn["thread"],
                occurred_at=datetime.fromisoformat(turn["at"]),
            )
            for turn in self.turns.values()
        ]
        self.ids = dict(zip(self.turns, write_all(self.scope, drafts, EMBEDDER), strict=True))

    def share(self, evidence, text):
        """A turn is there if the text has a run of words that only it has, or else all of it."""
        words = _words(unescape(text))
        runs, whole, found = _runs(words), f" {' '.join(words)} ", 0
        for turn in evidence:
            own = {run for run in _runs(self.words[turn]) if self.owners[run] == 1}
            found += bool(own & runs) if own else f" {' '.join(self.words[turn])} " in whole
        return found / len(evidence)


def _words(text):
    return re.findall(r"\w+", text.casefold())


def _runs(words):
    return {tuple(words[at : at + RUN]) for at in range(len(words) - RUN + 1)}
