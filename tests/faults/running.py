"""A fault run from start to end."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from django.db import connection

from tenants.budgets import set_budget
from tests.faults import checks
from tests.faults.clients import Crowd
from tests.faults.cluster import TIMEOUT, WORKERS, Cluster
from tests.faults.model import FaultyModel
from tests.faults.script import Script
from tests.faults.shops import PLENTY, open_shops
from tests.support.waiting import wait_until

CLIENTS = 12


def run(turns, seed):
    """Prints the counts, and gives whether everything held."""
    began = time.monotonic()
    with FaultyModel() as model, ThreadPoolExecutor(CLIENTS) as threads, ExitStack() as ending:
        cluster = Cluster(model)
        crowd = Crowd(cluster, seed)
        for end in (cluster.kill, crowd.enough.set, crowd.abandoned.set):
            ending.callback(end)
        cluster.spawn()
        shops = open_shops(turns)
        cluster.start()

        blows = _storm(cluster, crowd, shops, threads, turns)
        report = [
            *checks.check_blows(shops, crowd.turns, blows),
            *checks.check_messages(shops, crowd.turns),
            *checks.check_stock(shops, crowd.turns),
            *_spend_at_rest(cluster, crowd, shops),
        ]

        set_budget(shops[-1].scope, daily_usd=PLENTY)
        lines = [line for line in crowd.lines if line.conversation_id]
        last_turns = [turn for own in threads.map(crowd.one_more, lines) for turn in own]
        report += [*checks.check_conversations(shops, last_turns), *checks.check_audit(shops)]
        for line in crowd.lines:
            line.close()
    wrongs = [line for line in report if isinstance(line, checks.Wrong)]
    print(*(f"WRONG {line}" if line in wrongs else line for line in report), sep="\n")
    print(f"seed {seed}: {len(wrongs)} things wrong, in {time.monotonic() - began:.0f} s")
    return not wrongs


def _storm(cluster, crowd, shops, threads, turns):
    """Clients go on until the script is over, a budget is spent and every process serves again."""
    unlimited, ample, tight = shops
    homes = [[tight, ample], [ample], [unlimited]]
    accounts = [[shop.new_account() for shop in homes[place % 3]] for place in range(CLIENTS)]
    connection.close()  # It would not outlast Postgres.
    clients = [threads.submit(crowd.converse, *each) for each in enumerate(accounts)]

    def wait(condition):
        def met():
            for client in clients:
                if client.done():
                    client.result()  # Raises what ended it.
            return condition()

        return wait_until(met, TIMEOUT)

    script = Script(cluster, crowd, wait)
    script.play(turns)
    before = cluster.model.calls.copy()
    wait(lambda: all(cluster.model.calls[name] > before[name] for name in WORKERS))
    wait(lambda: len(crowd.turns) >= turns)
    wait(lambda: any(turn.found_budget_spent for turn in crowd.turns))
    crowd.enough.set()
    for client in clients:
        client.result()
    cluster.start()
    return script.blows


def _spend_at_rest(cluster, crowd, shops):
    """Extraction goes on after the turns, and a call that was lost is settled by a sweep."""
    give_up = time.monotonic() + TIMEOUT
    while True:
        bills = cluster.model.bills.copy()
        report = list(checks.check_spend(shops, crowd.turns, bills))
        if not any("never settled" in line for line in report) or time.monotonic() > give_up:
            return report
        time.sleep(1)
