"""`create_tenant` and `chat`, as a person runs them."""

import json
import re
import subprocess
import sys
from uuid import uuid4

import pytest
from django.contrib.auth import authenticate

from store_copilot.demo.shop import seed_demo_shop
from tenants.keys import key_scope
from tenants.models import AuditEntry, Tenant
from tenants.scope import Scope, scoped
from tests.support.model_server import Reply
from tests.support.stack import process_environment


def manage(*arguments, typed="", environment=None):
    return subprocess.run(
        [sys.executable, "manage.py", *arguments],
        env=environment or process_environment(),
        input=typed,
        capture_output=True,
        text=True,
    )


def test_create_tenant_prints_a_working_key_and_sign_in(database):
    slug = f"shop-{uuid4().hex[:8]}"
    options = ["--timezone", "europe/london", "--currency", "gbp", "--owner", slug, "--json"]
    made = json.loads(manage("create_tenant", slug, *options).stdout)
    tenant = key_scope(made["api_key"]).tenant
    assert (made["tenant"], tenant.domain, tenant.timezone, tenant.currency) == (
        slug,
        "store",
        "Europe/London",
        "GBP",
    )
    assert authenticate(username=slug, password=made["password"]).memberships.get().role == "owner"
    assert "already exists" in manage("create_tenant", slug).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["My Shop"], "cannot be a slug"),
        (["refused", "--timezone", "London"], "not a time zone"),
        (["refused", "--currency", "£"], "not a currency"),
        (["refused", "--domain", "bakery"], "no domain"),
        (["refused", "--owner", "two words"], "valid username"),
    ],
)
def test_create_tenant_names_what_is_wrong_and_makes_nothing(database, arguments, cause):
    done = manage("create_tenant", *arguments, "--json")
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    assert cause in line
    assert not Tenant.objects.filter(slug=arguments[0]).exists()


def test_the_terminal_recalls_across_commands_with_no_server(make_tenant):
    slug = make_tenant(domain="assistant").slug
    assert manage("chat", "--tenant", slug, "Our milk supplier is Arla.").returncode == 0
    assert "Arla" in manage("chat", "--tenant", slug, "Who is our milk supplier?").stdout


@pytest.mark.parametrize(("reply", "writes"), [("y\n", 1), ("ok\n", 0), ("", 0)])
def test_the_terminal_writes_only_after_a_yes(stack, make_tenant, reply, writes):
    tenant = make_tenant(domain="probe")
    stack.model.script(Reply(calls=[("guarded_write", {"amount": 3})]), Reply("Over\x1b[2J."))
    done = manage(
        "chat", "--tenant", tenant.slug, typed=f"Write.\n{reply}", environment=stack.environment
    )
    assert "Approve?" in done.stdout
    assert "Over[2J." in done.stdout
    with scoped(Scope(tenant.id)):
        assert AuditEntry.objects.filter(action="probe.written").count() == writes


def test_the_terminal_draws_a_chart(scope):
    seed_demo_shop(scope)
    shown = manage("chat", "--tenant", scope.tenant.slug, "Chart sales for the last 7 days").stdout
    assert re.search(" [▁-█]{7} ", shown)
