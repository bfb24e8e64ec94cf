"""`where`, `since` and `until` apply before anything is ranked."""

import json

import pytest

from memory.recall import filters
from memory.store import criteria

THINGS = ["train", "plane", "ferry", "bicycle", "tram", "taxi"]
WANTED = [f"The {thing} to Leeds was late" for thing in THINGS]


def write(caller, texts, **fields):
    caller.post(
        "/memories/bulk", memories=[{"layer": "semantic", "content": x, **fields} for x in texts]
    )


@pytest.fixture
def crowded(admin):
    """More that fit the question better than any retriever reads."""
    write(admin, WANTED, metadata={"agent": "travel"}, valid_from="2024-03-01")
    write(admin, [f"Late train number {n}" for n in range(320)], metadata={"agent": "work"})
    return admin


def test_a_narrow_filter_gives_what_those_memories_would_alone(crowded, outsider):
    write(outsider, WANTED, valid_from="2024-03-01")

    def ranking(caller, **options):
        found = caller.post("/recall", 200, query="Which train was late?", **options)["results"]
        return [(each["content"], each["score"]) for each in found]

    alone = ranking(outsider)
    assert len(alone) == len(WANTED)
    assert ranking(crowded, where={"agent": "travel"}) == alone
    assert ranking(crowded, since="2024-03-01", until="2024-03-01") == alone


def test_a_broad_filter_gives_only_what_matches(crowded, monkeypatch):
    monkeypatch.setattr(filters, "MAX_EXACT_SCAN", 3)
    monkeypatch.setattr(criteria, "MAX_LISTED", 3)
    assert sorted(crowded.recalled("late train", where={"agent": "travel"})) == sorted(WANTED)


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ({"topic": "rail"}, ["a", "b"]),
        ({"topic": ["air", "sea"]}, ["b", "c"]),
        ({"topic": "rail", "7": 1}, ["a"]),
        ({"7": "1"}, []),
        ({"100% 'odd'": True}, ["c"]),
        ({"topic": "%(few)s"}, []),
    ],
)
def test_a_list_and_a_recall_match_metadata_alike(admin, where, found):
    admin.fact("a", metadata={"topic": "rail", "7": 1})
    admin.fact("b", metadata={"topic": ["rail", "air"]})
    admin.fact("c", metadata={"topic": "sea", "100% 'odd'": True})
    assert sorted(admin.listed(where=json.dumps(where))) == found
    assert sorted(admin.recalled("letters", where=where)) == found


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": {"n": {"gt": 1}}}, "no operators"),
        ({"where": {"n": []}}, "1 to 100 values"),
        ({"where": {"n": "\x00"}}, "NUL"),
        ({"since": "2024-02-01", "until": "2024-01-01"}, "since is after until"),
    ],
)
def test_a_filter_that_cannot_be_meant_is_refused(admin, options, cause):
    assert cause in admin.post("/recall", 400, query="x", **options)["error"]["message"]
