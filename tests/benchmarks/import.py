"""Ten times the rows: the time and the worker's memory, from an upload to the end of its import."""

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
from tests.support.stack import process_environment

SMALL, LARGE, MAX_RATIO, MAX_MB = 42_500, 425_000, 12, 500
PRODUCTS, LINES_AN_ORDER, ORDERS_A_DAY = 3000, 20, 90


def run():
    with subprocess.Popen(worker_command("background"), env=process_environment()) as worker:
        try:
            _, small, large = (
                measure(psutil.Process(worker.pid), count) for count in (100, SMALL, LARGE)
            )
        finally:
            worker.kill()
    ratio = large.seconds / small.seconds
    return all(
        [
            verdict(f"{ratio:.1f} times as long, at most {MAX_RATIO}", ratio <= MAX_RATIO),
            verdict(f"peak {large.megabytes:.0f} MB, under {MAX_MB}", large.megabytes < MAX_MB),
        ]
    )


def measure(worker, count):
    """Into an empty shop. The first, small call only waits for the worker to start."""
    scope, (content, total) = new_scope(f"import-{count}"), sales(count)
    with peak_of(worker) as peak:
        job = upload_file(scope, upload=Upload("sales.csv", content))
        while job.is_busy:
            assert worker.status() != psutil.STATUS_ZOMBIE, "The worker ended."
            sleep(0.1)
            job = find_job(scope, job.pk)
    assert job.status == "completed", job.problem
    assert (job.result["imported"], Decimal(job.result["net_total"])) == (count, total)
    size = f"{count:,} rows, {len(content) / 1e6:.1f} MB"
    print(f"{size}: {peak.seconds:.1f} s, worker's peak {peak.megabytes:.0f} MB", flush=True)
    return peak


def sales(count):
    random, opening = Random(1), datetime(2024, 1, 1, 8, tzinfo=UTC)
    prices = [Decimal(random.randrange(20, 3000)) / 100 for _ in range(PRODUCTS)]
    rows, total = ["Invoice,SKU,Description,Quantity,Date,Unit Price,Customer,Country"], 0
    for number in range(count):
        order, product = number // LINES_AN_ORDER, random.randrange(PRODUCTS)
        day, turn = divmod(order, ORDERS_A_DAY)
        at = opening + timedelta(days=day, minutes=6 * turn)
        quantity = random.choice((-1, *range(1, 25)))
        total += quantity * prices[product]
        rows.append(
            f"{500_000 + order},P{product:05},HAND PAINTED ORNAMENT NO {product},{quantity},"
            f"{at:%Y-%m-%d %H:%M:%S},{prices[product]},{10_000 + order % 4000},United Kingdom"
        )
    return "\n".join(rows).encode(), total
