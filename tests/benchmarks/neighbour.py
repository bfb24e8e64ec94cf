"""Another tenant, which imports, consolidates and floods the queue without a break."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from threading import Event

from agents.models import WORKING, Run
from agents.runs.control import cancel_run, start_run
from memory.consolidation.reports import queue_report
from memory.files.uploads import Upload
from store_copilot.importing.jobs import find_job, upload_file
from tenants.errors import Conflict
from tenants.scope import scoped
from tests.benchmarks.paced_model import FIGURE
from tests.benchmarks.shop import new_member, remembering_scope

WAITING, ROWS = 200, 42_500


@contextmanager
def noisy_neighbour():
    scope, flooding, done = remembering_scope(), Event(), Event()
    with ThreadPoolExecutor(1) as thread:
        noise = thread.submit(_make_noise, scope, flooding, done)
        noise.add_done_callback(lambda _: flooding.set())
        flooding.wait()
        try:
            yield
        finally:
            done.set()
    print("the noisy tenant began {} turns, {} imports, {} consolidations".format(*noise.result()))
    runs = Run.objects.filter(tenant=scope.tenant_id, status__in=WORKING)
    with scoped(scope):
        left = list(runs.values_list("pk", flat=True))
    for run_id in left:
        cancel_run(scope, run_id=run_id)


def _make_noise(scope, flooding, done):
    person, job = new_member(scope).scope, None
    content, _ = import_module("tests.benchmarks.import").sales(ROWS, changed_every=0)
    turns = imports = consolidations = 0
    while not done.wait(1):
        with scoped(scope):
            waiting = Run.objects.filter(tenant=scope.tenant_id, status__in=WORKING).count()
        for _ in range(WAITING - waiting):
            start_run(
                person, message=f"What did we say about order {turns}? We can spend {FIGURE}."
            )
            turns += 1
        if job is None or not find_job(scope, job.pk).is_busy:
            # Other order numbers, or the file would be known as one that is already in.
            fresh = content.replace(b"\n5", f"\n{imports + 1}5".encode())
            job, imports = upload_file(scope, upload=Upload("sales.csv", fresh)), imports + 1
        with suppress(Conflict):
            queue_report(scope)
            consolidations += 1
        flooding.set()
    return turns, imports, consolidations
