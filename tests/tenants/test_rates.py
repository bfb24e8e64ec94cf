import json
import subprocess
import sys
from uuid import uuid4

import pytest
from django.test import Client

from agents.pages.websocket.commands import dispatch_command
from tenants.errors import TooMany
from tenants.keys import create_key
from tenants.scope import Scope
from tests.agents.pages.members import Member
from tests.support.stack import process_environment

SPENDER = """
import sys, django
django.setup()
from tenants.errors import TooMany
from tenants.rate_limits import Rate
print(flush=True)
input()
for _ in range(100):
    try:
        Rate("api", "calls", sys.argv[1]).spend()
        print("spent")
    except TooMany:
        pass
"""


def test_a_key_past_its_rate_is_told_when_to_come_back(local_api, tenant, set_rate):
    set_rate("api", "2/hour")
    replies = [local_api.get("/api/v1/chats") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert replies[2].json()["error"]["code"] == "too_many_requests"
    assert 0 < int(replies[2]["Retry-After"]) <= 3600
    other = {"Authorization": f"Bearer {create_key(Scope(tenant.id), role='admin')}"}
    assert Client(headers=other).get("/api/v1/chats").status_code == 200


def test_processes_share_one_count(database):
    command = [sys.executable, "-c", SPENDER, uuid4().hex]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = process_environment(SYMFONIC_API_RATE="120/hour")
    spenders = [subprocess.Popen(command, env=environment, **options) for _ in range(2)]
    for spender in spenders:
        spender.stdout.readline()
    for spender in spenders:
        print(file=spender.stdin, flush=True)
    assert sum(spender.communicate()[0].count("spent") for spender in spenders) == 120


def test_without_valkey_the_api_answers_and_still_counts(local_api, settings, set_rate, tmp_path):
    settings.REDIS_URL = f"unix://{tmp_path}/absent.sock"
    set_rate("api", "2/hour")
    assert [local_api.get("/api/v1/chats").status_code for _ in range(3)] == [200, 200, 429]


def test_pages_and_sockets_share_a_rate_that_never_blocks_a_stop(owner, tenant, set_rate):
    set_rate("turn", "1/hour")
    member = Member(owner)
    run = member.past_run()
    form = {"tenant": tenant.pk, "message": ""}
    assert member.client.post("/chats/new", form).status_code == 200
    refused = member.client.post("/chats/new", form)
    assert (refused.status_code, int(refused["Retry-After"]) > 0) == (429, True)
    with pytest.raises(TooMany):
        dispatch_command(
            member.scope, run.conversation_id, json.dumps({"type": "message", "message": "Hi"})
        )
    stop = json.dumps({"type": "stop", "run_id": str(run.pk)})
    assert dispatch_command(member.scope, run.conversation_id, stop) == run
