import json
import re
import zipfile
from datetime import UTC, datetime, timedelta
from io import BytesIO
from itertools import chain
from pathlib import Path

import pytest
from django.core.management import CommandError

from memory.importers import records
from memory.importers.runner import import_memories
from memory.recall.search import recall
from memory.store.deletion import forget
from tenants.models import AuditEntry, Person, Tenant
from tenants.privacy.erasure import confirmation_for, erase_data
from tenants.scope import Scope, scoped
from tests.memory.importers.helpers import SECRET, acting, stored

MARCH = datetime(2025, 3, 1, 17, 30, tzinfo=UTC)
PEANUTS = {
    "id": "7c1f",
    "memory": "Is allergic to peanuts",
    "user_id": "one",
    "hash": "5d41",
    "metadata": None,
    "categories": ["health"],
    "created_at": "2025-03-01T09:30:00-08:00",
    "updated_at": None,
}
VAN = PEANUTS | {"id": "90aa", "memory": "Drives a blue van", "user_id": "two"}
WHO_AND_WHAT = ("person__external_id", "content", "occurred_at")


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def said(text, role="user", **fields):
    return {"user_id": "one", "conversation_id": "c", "role": role, "content": text, **fields}


@pytest.mark.parametrize(
    "content",
    [
        {"results": [PEANUTS, VAN], "relations": [{"source": "one", "target": "peanuts"}]},
        [PEANUTS, VAN],
        [{"count": 2, "next": "2", "results": [PEANUTS]}, {"next": None, "results": [VAN]}],
        lines(PEANUTS, VAN).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lines(PEANUTS, VAN).encode("utf-16"),
        lines(PEANUTS, VAN).replace("user_id", "userId").replace("created_at", "createdAt"),
    ],
    ids=["library", "list", "pages", "windows", "powershell", "typescript"],
)
def test_mem0s_memories_become_their_peoples_facts_once(bring, tenant, content):
    assert bring(content)["added"] == {"fact": 2}
    again = bring(content)

    assert (again["added"], again["known"]) == ({}, 2)
    assert stored(tenant, *WHO_AND_WHAT) == [
        ("one", "Is allergic to peanuts", MARCH),
        ("two", "Drives a blue van", MARCH),
    ]
    assert stored(tenant, "metadata")[0] == {"mem0": {"id": "7c1f", "categories": ["health"]}}
    found = recall(acting(tenant, "one"), "peanuts or a van?")
    assert [each.memory.content for each in found] == ["Is allergic to peanuts"]


def test_openmemorys_archive_gives_its_active_memories_to_its_user(bring, tenant):
    memories = [
        {"id": state, "user_id": "5e1d", "content": f"Is {state}", "state": state}
        | {"created_at": MARCH.isoformat()}
        for state in ("active", "deleted", "archived", "paused")
    ]
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        whole = {"memories": memories, "user": {"id": "5e1d", "user_id": "one"}, "apps": []}
        archive.writestr("memories.json", json.dumps(whole))

    counts = bring(packed.getvalue(), name="export.zip")

    assert stored(tenant, *WHO_AND_WHAT) == [("one", "Is active", MARCH)]
    assert sum(counts["skipped"].values()) == 3


def test_a_reworded_memory_is_a_new_version_and_an_expiry_is_kept(bring, tenant):
    later = PEANUTS | {"memory": "Is allergic to all nuts", "updated_at": "2025-06-01T00:00:00Z"}
    bring([PEANUTS, VAN | {"expiration_date": "2025-04-01"}])
    bring([later, VAN | {"expiration_date": "2999-01-01"}])

    assert bring([later, PEANUTS])["added"] == {}
    assert stored(tenant, "content", "valid_to") == [
        ("Is allergic to peanuts", datetime(2025, 6, 1, tzinfo=UTC)),
        ("Is allergic to all nuts", None),
        ("Drives a blue van", datetime(2999, 1, 1, 23, 59, 59, 999_999, tzinfo=UTC)),
    ]


def test_messages_become_episodes_in_the_order_of_their_times(bring, tenant):
    parts = [{"type": "text", "text": "Noted."}, {"type": "image_url", "image_url": {"url": "x"}}]
    transcript = lines(
        said("Yes", timestamp="2025-07-01 10:05"),
        said("Yes", "ｕｓｅｒ."),
        said("Be kind.", "system"),
        said(None, "assistant", tool_calls=[{"id": "1"}]),
        said("I moved to Leeds.", timestamp=MARCH.timestamp()),
        said(parts, "AI", user_id=None, timestamp=MARCH.timestamp() * 1000),
    )

    assert bring(transcript)["skipped"] == {"a system's or a tool's message": 1, "no text": 1}
    assert bring(transcript)["known"] == 4
    july = datetime(2025, 7, 1, 9, 5, tzinfo=UTC)  # The tenant is in London.
    assert stored(tenant, "position", "speaker", "content", "occurred_at") == [
        (0, "user", "I moved to Leeds.", MARCH),
        (1, "assistant", "Noted.", MARCH),
        (2, "user", "Yes", july),
        (3, "user", "Yes", july),
    ]


def test_whole_conversations_that_name_nobody_need_a_user_id(bring, tenant, owner):
    long = "word " * 7000 + "end"
    transcript = lines(
        {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": long}]},
        {"conversations": [{"from": "human", "value": "Hi"}]},
    )
    with pytest.raises(CommandError, match="--user-id"):
        bring(transcript)
    with pytest.raises(CommandError, match="member:nobody is nobody in this tenant"):
        bring(transcript, "--user-id=member:nobody")

    counts = bring(transcript, f"--user-id=member:{owner.user.username}")

    assert (counts["added"], counts["undated"]) == ({"episode": 4}, 4)
    assert set(stored(tenant, "person__external_id")) == {f"member:{owner.user_id}"}
    assert len(set(stored(tenant, "thread"))) == 2
    assert " ".join(stored(tenant, "content", speaker="assistant")) == long


def test_peoples_memories_are_never_mixed_or_shared(bring, tenant):
    with pytest.raises(CommandError, match="several people"):
        bring([PEANUTS, VAN], "--user-id=three")

    assert bring([PEANUTS, VAN | {"user_id": None}])["skipped"] == {"no user_id": 1}
    assert stored(tenant, "person__external_id") == ["one"]


def test_secrets_are_scrubbed(bring, tenant):
    keyed = PEANUTS | {"memory": f"Key: {SECRET}", "metadata": {"password": "x", "note": SECRET}}
    bring([keyed, said(f"{'a ' * 15_990}{SECRET}")])

    assert SECRET[-16:] not in str(stored(tenant, "content", "metadata"))
    assert stored(tenant, "metadata", kind="fact")[0].keys() == {"note", "mem0"}


def test_a_dry_run_counts_as_the_import_does_and_writes_nothing(bring, tenant):
    content = [PEANUTS, PEANUTS | {"id": "other"}, VAN, said("Hello")]

    def rows():
        with scoped(Scope(tenant.id)):
            return Person.objects.count(), AuditEntry.objects.count(), stored(tenant, "pk")

    before, dry = rows(), bring(content, "--dry-run")

    assert rows() == before
    assert dry | {"dry_run": False} == bring(content)
    assert (dry["added"], dry["known"]) == ({"fact": 2, "episode": 1}, 1)


def test_what_was_forgotten_or_erased_does_not_come_back(bring, tenant):
    content = [PEANUTS, PEANUTS | {"id": "twin"}, VAN, said("Hello", user_id="two")]
    bring(content)
    scope = Scope(tenant.id)
    forget(acting(tenant, "one"), memory_ids=stored(tenant, "pk", content=PEANUTS["memory"]))
    erase_data(scope, user_id="two", confirmation=confirmation_for(scope))

    assert bring(content)["deleted"] == 4
    assert stored(tenant, "pk") == []
    with scoped(scope):
        assert not Person.objects.filter(external_id="two").exists()


def test_an_interrupted_import_goes_on_where_it_stopped(bring, tenant, tmp_path):
    transcript = lines(*(said(f"Line {number}") for number in range(230)))
    (tmp_path / "chat.jsonl").write_text(transcript)

    def interrupt(step, done, total):
        if step == "Importing" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_memories(Scope(tenant.id), path=tmp_path / "chat.jsonl", progress=interrupt)

    assert bring(transcript)["added"] == {"episode": 30}
    assert stored(tenant, "position", "content") == [(n, f"Line {n}") for n in range(230)]


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ('{"memory": "Cut', "Line 2 is not JSON"),
        ("name,memory", "Line 2 is not JSON"),
        ('{"role": "user", "body": "Hi"}', "Line 2, record 2: It has no `content`"),
        ("42", "Line 2: a memory or a message must be a JSON object"),
        ('{"full_name": "x"}', "Line 2, record 2: It has no `memory`"),
        (lines(VAN | {"created_at": "01/02/2025"}), "record 2: created_at: '01/02/2025' is not"),
        (lines(VAN | {"created_at": "20250201"}), "record 2: created_at: '20250201' is not"),
        (lines(said("Hi", time=20250201093000)), "record 2: time: '20250201093000' is read as"),
        (lines(VAN | {"updated_at": "2925-02-01"}), "is read as 2925-02-01, which is yet to come"),
        (lines(VAN | {"memory": "a\0"}), "record 2: The content holds U+0000"),
        (lines(VAN | {"memory": "a" * 32_001}), "record 2: The content has 32,001 characters"),
        (lines(VAN | {"memory": {"text": "a"}}), "record 2: memory: Input should be"),
        ('{"memory": ' + "[" * 100, "Line 2 is nested more than 64"),
        ('{"memory": "' + "a" * (records.RECORD_LIMIT + 1), "Line 2: a record is over 10 MB"),
        (b'{"memory": "caf\xe9"}', "not UTF-8"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_fault_is_placed_and_nothing_is_imported(bring, tenant, second, cause):
    content = lines(PEANUTS).encode() + (second.encode() if isinstance(second, str) else second)

    with pytest.raises(CommandError, match=f"{re.escape(cause)}.* Nothing was imported"):
        bring(content)

    assert stored(tenant, "pk") == []


def test_the_manuals_examples_are_imported(bring):
    page = (Path(__file__).parents[3] / "docs" / "formats.md").read_text()

    added = [bring(text)["added"] for text in re.findall(r"```json\n(.*?)```", page, re.DOTALL)]

    assert added == [{"fact": 1}, {"episode": 2}]


@pytest.mark.parametrize(
    "extra",
    [
        {"memories": []},
        {"results": [{"sku": 1}]},
        {"items": ["milk"], "tables": {"stock": 1}},
        {"state": "sent"},
        {"memory": None},
    ],
    ids=str,
)
def test_a_messages_other_fields_do_not_change_what_it_is(bring, tenant, extra):
    bring(lines(said("Hello", **extra), {"items": [], **said("Again")}))

    assert stored(tenant, "kind", "content") == [("episode", "Hello"), ("episode", "Again")]


def test_a_list_belongs_to_the_person_that_is_named_beside_it(bring, tenant):
    people = [
        {"user_id": "one", "memories": [{"memory": "Likes tea"}], "messages": [said("Hello")]},
        {"results": [{"memory": "Likes jam"}, VAN | {"user_id": "three"}], "userId": "two"},
    ]
    with pytest.raises(CommandError, match="several people"):
        bring([{"user_id": x, "results": [{"memory": x}]} for x in "ab"], "--user-id=c")

    bring(people)

    assert set(stored(tenant, "person__external_id", "content")) == {
        *(("one", "Likes tea"), ("one", "Hello")),
        *(("two", "Likes jam"), ("three", "Drives a blue van")),
    }


def test_messages_in_one_list_keep_their_own_people_and_conversations(bring, tenant):
    log = [
        said("Hello"),
        said("Hi", user_id="two", conversation_id="d"),
        said("Welcome", " Assistant:", user_id=None, conversation_id="d"),
    ]
    bring({"messages": log})
    bring({"messages": [*log, said("Bye")]})
    bring({"id": "e", "user_id": "one", "messages": [said("I am ill", user_id="two")]})

    assert stored(tenant, "person__external_id", "thread", "content") == [
        *(("one", "c", "Hello"), ("two", "d", "Hi"), ("two", "d", "Welcome")),
        *(("one", "c", "Bye"), ("two", "e", "I am ill")),
    ]


@pytest.mark.parametrize("resent", [True, False], ids=["whole history", "only the turn"])
def test_a_log_with_a_line_for_each_turn_gives_each_message_once_at_its_time(bring, tenant, resent):
    days = [MARCH + timedelta(days) for days in range(3)]
    turns = [[said("Yes"), said(answer, "assistant")] for answer in ("Booked", "Paid", "Sent")]
    log = lines(
        *(
            {"id": "c", "timestamp": day.isoformat(), "messages": [*chain(*turns[first : n + 1])]}
            for n, day in enumerate(days)
            for first in [0 if resent else n]
        )
    )

    assert (bring(log)["added"], bring(log)["added"]) == ({"episode": 6}, {})
    assert stored(tenant, "content", "occurred_at") == [
        (each["content"], day) for day, turn in zip(days, turns, strict=True) for each in turn
    ]


def test_a_change_of_the_tenants_zone_brings_nothing_twice(bring, tenant):
    transcript = lines(said("Hello", timestamp="2025-07-01 10:05"), said("Again"))
    bring(transcript)
    Tenant.objects.filter(pk=tenant.pk).update(timezone="Asia/Tokyo")

    assert bring(transcript)["known"] == 2


@pytest.mark.parametrize(
    ("files", "now"),
    [([[2], [1]], "Hull"), ([[0, 1]], "Leeds"), ([[0], [1], [3]], "York")],
    ids=["an older file", "both in one file", "back to the first words"],
)
def test_mem0s_latest_wording_is_the_one_that_holds(bring, tenant, files, now):
    wordings = [
        PEANUTS | {"memory": town, "updated_at": f"2025-0{month}-01T00:00:00Z"}
        for month, town in enumerate(["York", "Leeds", "Hull", "York"], 4)
    ]
    contents = [[wordings[place] for place in file] for file in files]
    added = sum(bring(content)["added"].get("fact", 0) for content in contents)

    assert stored(tenant, "content", valid_to=None) == [now]
    assert [bring(content)["added"] for content in contents] == [{}] * len(files)
    assert len(stored(tenant, "pk")) == added
