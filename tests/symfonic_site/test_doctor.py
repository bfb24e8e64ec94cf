import json
import re

import pytest
from django.db import connection

from agents.providers.config import parse_lineup
from agents.providers.prices import parse_prices
from store_copilot.models import Connection
from store_copilot.sync.addresses import DSN_CIPHER
from symfonic_site.doctor import data, models, production, services, tables
from symfonic_site.doctor.findings import CHECKS
from tenants.scope import scoped
from tests.support.stack import PRICES, process_environment
from tests.symfonic_site.test_production import superuser_url

TABLE = Connection._meta.db_table


def faults(verdicts):
    found = [each for each in verdicts if each.status != "ok"]
    assert all(each.fix for each in found)
    return found


def statuses(command):
    """The worst of each check."""
    report = json.loads(command.stdout)
    assert all(each["fix"] for each in report["findings"] if each["status"] != "ok")
    order = ["ok", "warning", "not_inspected", "failed"]
    findings = sorted(report["findings"], key=lambda each: order.index(each["status"]))
    found = {each["check"]: each["status"] for each in findings}
    assert (set(found), report["ok"]) == (set(CHECKS), "failed" not in found.values())
    return found


def execute(statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)


def test_with_both_servers_down_it_says_what_it_could_not_inspect(installation, tmp_path):
    down = {
        "DATABASE_URL": f"postgres://shop:hunter2@/{tmp_path}/shop",
        "REDIS_URL": f"unix://:hunter2@{tmp_path}/broker.sock",
    }
    command = installation.manage("doctor", "--json", **down).finish(status=1)
    found = statuses(command)
    assert (found["database"], found["broker"], found["prices"]) == ("failed", "failed", "ok")
    assert {found[check] for check in ("migrations", "row_security", "workers")} == {
        "not_inspected"
    }
    assert "hunter2" not in command.stdout + command.stderr
    assert len(command.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("SYMFONIC_MODEL", "anthropic:any", "Set ANTHROPIC_API_KEY"),
        ("SYMFONIC_POOL_SIZE", "many", "SYMFONIC_POOL_SIZE must be a whole number"),
        ("SYMFONIC_CALLBACKS", "absent.watch", "SYMFONIC_CALLBACKS names absent.watch"),
        ("SYMFONIC_APPS", "absent", "correct SYMFONIC_APPS"),
        ("DATABASE_URL", "postgres://shop:hunter2/x@localhost/shop", "DATABASE_URL cannot be"),
        ("REDIS_URL", "redis://:hunter2?x@localhost", "REDIS_URL cannot be"),
        ("EMAIL_URL", "smtp://shop:hunter2/x@localhost", "EMAIL_URL cannot be"),
    ],
)
def test_a_variable_that_stops_the_start_is_a_finding(installation, variable, value, cause):
    command = installation.manage("doctor", "--json", **{variable: value}).finish(1)
    assert statuses(command)["settings"] == "failed"
    assert cause in command.stdout
    assert "hunter2" not in command.stdout + command.stderr


def test_it_makes_no_database_and_downloads_nothing(installation, tmp_path):
    cache = tmp_path / "cache"
    command = installation.manage("doctor", SYMFONIC_CACHE=str(cache)).finish(status=1)
    assert re.search(r"FAILED +embedding .*\n +Fix: Run `fetch_model`", command.stdout)
    assert [path.name for path in installation.home.iterdir()] == ["secrets"]
    assert list(cache.iterdir()) == []


@pytest.mark.system
def test_it_reads_a_stopped_embedded_database_and_does_not_migrate_it(installation):
    installation.manage("check").finish()
    found = statuses(installation.manage("doctor", "--json").finish(status=1))
    assert [found[check] for check in ("database", "migrations", "workers")] == [
        "ok",
        "failed",
        "failed",
    ]
    assert not installation.running_servers()
    assert "[X]" not in installation.manage("showmigrations").finish().stdout


def test_a_role_that_bypasses_security_is_reported_and_not_refused(installation, database):
    servers = {"DATABASE_URL": superuser_url(), "REDIS_URL": process_environment()["REDIS_URL"]}
    command = installation.manage("doctor", "--json", **servers).finish(status=1)
    assert statuses(command)["row_security"] == "failed"
    assert "role bypasses" in command.stdout


@pytest.mark.parametrize(
    ("damage", "count"),
    [
        (f"ALTER TABLE {TABLE} NO FORCE ROW LEVEL SECURITY", 1),
        (f"ALTER TABLE {TABLE} DISABLE ROW LEVEL SECURITY", 1),
        (f"CREATE POLICY everyone ON {TABLE} FOR INSERT WITH CHECK (true)", 1),
        (f"ALTER POLICY {TABLE}_rls ON {TABLE} USING (true)", 2),
        (f"DROP POLICY {TABLE}_rls ON {TABLE}", 1),
    ],
)
def test_weakened_row_security_is_found_and_the_given_fix_mends_it(database, damage, count):
    assert faults(tables.row_security()) == []
    execute(damage)
    found = faults(tables.row_security())
    for fault in found:
        execute(re.findall("`(.+?)`", fault.fix)[-1])
    assert [(each.status, TABLE in each.message) for each in found] == [("failed", True)] * count
    assert faults(tables.row_security()) == []


def test_each_missing_process_is_named(database, settings):
    settings.REDIS_URL += "?db=9"  # Where none has been.
    found = " ".join(each.message for each in faults(services.workers()))
    assert re.findall("turns|background|beat", found) == ["turns", "background", "beat"]


def test_every_model_in_the_lineup_needs_a_price_and_a_safe_way_for_its_key(settings, monkeypatch):
    environ = {
        "SYMFONIC_MODEL": "compatible:loopback",
        "SYMFONIC_FALLBACK_MODEL": "compatible:spare",
        "OPENAI_BASE_URL": "http://models.example/v1",
        "OPENAI_API_KEY": "hunter2",
    }
    for name, value in environ.items():
        monkeypatch.setenv(name, value)
    settings.SYMFONIC_MODEL, settings.SYMFONIC_LINEUP = "compatible:loopback", parse_lineup(environ)
    settings.SYMFONIC_PRICES = parse_prices(json.dumps(PRICES))

    [unpriced] = faults(models.prices())
    settings.SYMFONIC_PRICES |= parse_prices(re.search("'(.+)'", unpriced.fix)[1])
    assert (unpriced.message.split()[0], faults(models.prices())) == ("spare", [])
    assert [each.status for each in faults(models.keys())] == ["warning"]
    assert "hunter2" not in str(list(models.keys()))


def test_a_changed_key_or_embedder_is_noticed_in_the_data(scope, local_api, settings, monkeypatch):
    monkeypatch.setattr(
        data, "tenant_scopes", lambda: [scope]
    )  # Other tests' tenants are here too.
    fact = {"content": "Our milk supplier is Arla."}
    local_api.post("/api/v1/memories/semantic", fact, content_type="application/json")
    with scoped(scope):
        Connection.objects.create(
            tenant_id=scope.tenant_id, sealed_dsn=DSN_CIPHER.encrypt(scope, "an address")
        )
    assert faults([*data.inspect_encryption(), *data.vectors(), *models.embedding()]) == []

    settings.SECRET_KEY = "another"
    settings.SYMFONIC_EMBEDDER, settings.SYMFONIC_EMBEDDER_API_KEY = "openai:other", "key"
    found = faults([*data.inspect_encryption(), *data.vectors(), *models.embedding()])
    assert [each.status for each in found] == ["failed", "warning", "not_inspected"]

    settings.SYMFONIC_EMBEDDER = "unknown"
    assert [each.status for each in data.vectors()] == ["not_inspected"]


@pytest.mark.parametrize(("mode", "status"), [("production", "failed"), ("development", "warning")])
def test_unsafe_settings_fail_only_in_production(settings, mode, status):
    settings.SYMFONIC_ENV, settings.DEBUG, settings.SECRET_KEY = mode, True, "short"
    found = {each.message: each.status for each in faults(production.production_settings())}
    assert (found["DEBUG is on."], found["SECRET_KEY is weak."]) == (status, status)
