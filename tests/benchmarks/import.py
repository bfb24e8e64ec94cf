"""An import's time and its worker's memory: for ten times the rows, and again with 1% changed."""

import subprocess
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from random import Random
from time import sleep

import psutil

from memory.files.uploads import Upload
from store_copilot.importing.jobs import find_job, upload_file
from symfonic_site.processes import worker_command
from tests.benchmarks.export import peak_of
from tests.benchmarks.measuring import new_scope, verdict
from tests.store_copilot.sync.till import revenue
from tests.support.stack import process_environment

SMALL, LARGE, MAX_RATIO, MAX_MB = 42_500, 425_000, 12, 500
PRODUCTS, LINES_AN_ORDER, ORDERS_A_DAY = 3000, 20, 90


def run():
    with subprocess.Popen(worker_command("background"), env=process_environment()) as worker:
        try:
            process = psutil.Process(worker.pid)
            scopes = {count: new_scope(f"import-{count}") for count in (100, SMALL, LARGE)}
            # The first, small one only waits for the worker to start.
            _, small, large = (measure(process, scope, count) for count, scope in scopes.items())
            again = measure(process, scopes[LARGE], LARGE, changed_every=100)
        finally:
            worker.kill()
    ratio = large.seconds / small.seconds
    return all(
        [
            verdict(f"{ratio:.1f} times as long, at most {MAX_RATIO}", ratio <= MAX_RATIO),
            verdict(f"peak {large.megabytes:.0f} MB, under {MAX_MB}", large.megabytes < MAX_MB),
            verdict(f"peak again {again.megabytes:.0f} MB", again.megabytes < MAX_MB),
            verdict(
                f"again {again.seconds / large.seconds:.2f} of the time",
                again.seconds <= large.seconds,
            ),
        ]
    )


def measure(worker, scope, count, changed_every=0):
    content, total = sales(count, changed_every)
    with peak_of(worker) as peak:
        job = upload_file(scope, upload=Upload("sales.csv", content))
        while job.is_busy:
            assert worker.status() != psutil.STATUS_ZOMBIE, "The worker ended."
            sleep(0.1)
            job = find_job(scope, job.pk)
    assert job.status == "completed", job.problem
    assert (job.result["imported"], revenue(scope)) == (count // (changed_every or 1), total)
    size = f"{count:,} rows, {len(content) / 1e6:.1f} MB"
    print(f"{size}: {peak.seconds:.1f} s, worker's peak {peak.megabytes:.0f} MB", flush=True)
    return peak


def sales(count, changed_every):
    random, opening = Random(1), datetime(2024, 1, 1, 8, tzinfo=UTC)
    prices = [Decimal(random.randrange(20, 3000)) / 100 for _ in range(PRODUCTS)]
    rows, total = ["Invoice,SKU,Description,Quantity,Date,Unit Price,Customer,Country"], 0
    for number in range(count):
        order, product = number // LINES_AN_ORDER, random.randrange(PRODUCTS)
        day, turn = divmod(order, ORDERS_A_DAY)
        at = opening + timedelta(days=day, minutes=6 * turn)
        quantity = random.choice((-1, *range(1, 25)))
        quantity += 30 * bool(changed_every and number % changed_every == 0)
        total += quantity * prices[product]
        rows.append(
            f"{500_000 + order},P{product:05},HAND PAINTED ORNAMENT NO {product},{quantity},"
            f"{at:%Y-%m-%d %H:%M:%S},{prices[product]},{10_000 + order % 4000},United Kingdom"
        )
    return "\n".join(rows).encode(), total
