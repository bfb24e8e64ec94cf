"""A first consolidation of 10,000 and of 100,000 memories, with no language model."""

import json
import subprocess
import sys
from datetime import timedelta
from uuid import uuid4

from memory.models import Origin
from memory.store.episodes import Episode
from memory.store.facts import Fact
from tenants.models import Person
from tenants.scope import scoped
from tests.benchmarks import corpus
from tests.benchmarks.measuring import Remembered, new_scope, verdict, write_all
from tests.benchmarks.scale import LARGE, SMALL, START
from tests.support.stack import process_environment

PEOPLE = 4
# In a process of its own, so that its peak is not the loader's. Starting up is not timed.
MEASURE = """
import json, pathlib, re, sys, time, uuid
import django
django.setup()
from agents.worker.consolidation import consolidate_now
from memory.index.embedding import default_embedder
from tenants.scope import Scope
default_embedder().embed(["The model is loaded by now."])
began = time.perf_counter()
report = consolidate_now(Scope(uuid.UUID(sys.argv[1])))
seconds = time.perf_counter() - began
for phase in report.phases.all():
    print(f"  {phase.name:22}{phase.changes:8,}{phase.seconds:8.1f} s", file=sys.stderr)
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(json.dumps([report.status, seconds, int(peak) / 1024]))
"""


def run():
    texts = corpus.texts(corpus.STATEMENTS, LARGE, seed=1)
    embedder = Remembered(zip(texts, corpus.vectors(texts), strict=True))
    (small, _), (large, peak) = (first_run(load(texts[:n], embedder)) for n in (SMALL, LARGE))
    ratio = large / small
    return all(
        [
            verdict(f"100,000 take {ratio:.1f} times as long as 10,000, at most 15", ratio <= 15),
            verdict(f"the process peaks at {peak:.0f} MB, under 1,000", peak < 1000),
        ]
    )


def load(texts, embedder):
    """Threads of 18 episodes that tell two facts. Four people and the tenant own them in turn."""
    print(f"Loading {len(texts):,} memories...", flush=True)
    scope = new_scope(f"sleep-{len(texts)}")
    people = [Person(tenant_id=scope.tenant_id, external_id=str(n)) for n in range(PEOPLE)]
    with scoped(scope):
        owners = [None, *(person.pk for person in Person.objects.bulk_create(people))]
    drafts, ids = [], [uuid4() for _ in texts]
    for n, text in enumerate(texts):
        thread, at = n // 20, START + timedelta(minutes=n)
        owner = owners[thread % len(owners)]
        if n % 20 < 18:
            said = {"speaker": ("user", "assistant")[n % 2], "thread": f"talk-{thread}"}
            drafts.append(Episode(text, id=ids[n], occurred_at=at, person_id=owner, **said))
        else:
            told = {"sources": ids[20 * thread : 20 * thread + 3 : 2], "origin": Origin.EXTRACTED}
            drafts.append(Fact(text, valid_from=at, person_id=owner, **told))
    write_all(scope, drafts, embedder)
    return scope


def first_run(scope):
    command = [sys.executable, "-c", MEASURE, str(scope.tenant_id)]
    status, seconds, peak = json.loads(subprocess.check_output(command, env=process_environment()))
    print(f"{status} in {seconds:.1f} s, at most {peak:.0f} MB", flush=True)
    assert status == "completed"
    return seconds, peak
