"""Generated memories and messages, under each name and in each layout that the manual lists."""

import json
import zipfile
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone
from io import BytesIO
from typing import NamedTuple
from uuid import uuid4
from zoneinfo import ZoneInfo

from hypothesis import assume, given
from hypothesis import strategies as st

from memory.importers.runner import import_memories
from tenants.errors import Invalid, TooLarge
from tenants.scope import Scope
from tests.memory.importers.helpers import stored
from tests.properties.seeded import seeded

TEXTS = ["Likes tea", "Wohnt in Köln", 'Said "no"\nand left', "猫が好き 🐈", "Keeps C:\\bees"]
TIMES = {
    "iso": datetime.isoformat,
    "offset": lambda at: at.astimezone(timezone(timedelta(hours=-8))).isoformat(),
    "local": lambda at: f"{at.astimezone(ZoneInfo('Europe/London')):%Y-%m-%d %H:%M:%S}",
    "seconds": lambda at: int(at.timestamp()),
    "milliseconds": lambda at: int(at.timestamp()) * 1000,
}
LAYOUTS = {
    "list": lambda records: json.dumps(records, indent=1),
    "results": lambda records: json.dumps({"results": records}, ensure_ascii=False),
    "pages": lambda records: json.dumps([{"results": [each]} for each in records]),
    "lines": lambda records: "\r\n".join(json.dumps(x, ensure_ascii=False) for x in records),
}


class Told(NamedTuple):
    user: str
    text: str
    at: datetime
    is_fact: bool


class Notation(NamedTuple):
    user: str
    time: str
    role: str
    text: str
    times: str
    layout: str
    encoding: str

    def write(self, told):
        return LAYOUTS[self.layout](list(map(self._record, told))).encode(self.encoding)

    def _record(self, told):
        words = {"memory": told.text} if told.is_fact else {self.role: "user", self.text: told.text}
        return {self.user: told.user, self.time: TIMES[self.times](told.at), **words}


NOON = datetime(2024, 1, 1, 12, tzinfo=UTC)
told = st.lists(
    st.builds(
        Told,
        st.sampled_from(["one", "two"]),
        st.sampled_from(TEXTS),
        st.integers(0, 700).map(lambda days: NOON + timedelta(days)),
        st.booleans(),
    ),
    min_size=1,
    max_size=6,
    unique_by=lambda each: (each.user, each.text),
)
notations = st.builds(
    Notation,
    st.sampled_from(["user_id", "userId"]),
    st.sampled_from(["created_at", "createdAt", "timestamp", "create_time", "time", "date"]),
    st.sampled_from(["role", "speaker", "from"]),
    st.sampled_from(["content", "text", "value", "message"]),
    st.sampled_from(list(TIMES)),
    st.sampled_from(list(LAYOUTS)),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
ODD = [
    *("null", "true", "0", "-1", "1.5", "1e308", "1e999", "9" * 30, '""', '" "', '"x"', "[]", "{}"),
    *('"a\\u0000"', '"\\ud800"', '"\\udc00"', '{"\\udc00": 1}', '["\\u0000"]', '{"a": "\\u0000"}'),
    *('"9999-12-31T23:59-23:59"', '"0001-01-01"', json.dumps("x" * 300), "[null]", "[[1]]"),
    *('[{"role": "user"}]', '{"user_id": []}', '{"memory_memory": [{}]}', '"member:"'),
]
FIELDS = """id memory user_id user metadata categories agent_id created_at updated_at state role
    expiration_date content conversation_id messages results relations accounts tables"""
RECORDS = [
    {"memory": '"Likes tea"'},
    {"role": '"user"', "content": '"Hello"'},
    {"messages": '[{"role": "user", "content": "Hello"}]'},
]


def bring(tenant, path, content, **options):
    path.write_bytes(content)
    return import_memories(Scope(tenant.id), path=path, **options)


def zipped(content):
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("memories.json"), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


@seeded(10)
@given(told, notations, notations)
def test_each_memory_arrives_once_however_it_is_written(make_tenant, tmp_path, told, one, other):
    # A message's time is part of its identity, and one with no zone is kept without.
    assume((one.times == "local") == (other.times == "local"))
    tenant, path = make_tenant(), tmp_path / "memories.json"
    added = bring(tenant, path, one.write(told)).added
    assert added == Counter("fact" if each.is_fact else "episode" for each in told)
    again = bring(tenant, path, other.write(told))
    assert (again.added, again.known) == ({}, len(told))
    kept = stored(tenant, "person__external_id", "content", "occurred_at")
    assert sorted(kept) == sorted(each[:3] for each in told)


@seeded(80)
@given(st.sampled_from(RECORDS), st.sampled_from(FIELDS.split()), st.sampled_from(ODD))
def test_an_odd_field_is_counted_or_its_file_is_refused_whole(tenant, tmp_path, record, name, odd):
    fields = {"user_id": f'"{uuid4()}"', **record, name: odd}
    text = ", ".join(f'"{key}": {value}' for key, value in fields.items())
    before = stored(tenant, "pk")
    try:
        tally = bring(tenant, tmp_path / "a.json", f"{{{text}}}".encode())
    except Invalid as refusal:
        assert str(refusal).endswith("Nothing was imported.")  # noqa: PT017
        assert stored(tenant, "pk") == before
    else:
        assert len(stored(tenant, "pk")) == len(before) + tally.added.total(), text


@seeded(80)
@given(st.data())
def test_a_damaged_archive_gives_all_of_its_memories_or_is_refused(tenant, tmp_path, data):
    records = [{"user_id": "one", "memory": text} for text in TEXTS]
    content = bytearray(zipped(json.dumps(records)))
    content[data.draw(st.integers(0, len(content) - 1))] ^= 1 << data.draw(st.integers(0, 7))
    try:
        outcome = bring(tenant, tmp_path / "a.zip", content, dry_run=True).added
    except (Invalid, TooLarge) as refusal:
        outcome = str(refusal).rpartition(". ")[2]
    assert outcome in ({"fact": len(TEXTS)}, "Nothing was imported.")
