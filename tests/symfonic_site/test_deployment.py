"""The Compose file in production mode, with its probes, metrics and logs. One start serves all."""

import json
import re
from collections import defaultdict
from types import SimpleNamespace

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from memory.index.embedding import default_embedder
from symfonic_site.processes import THREADS_BY_QUEUE, worker_command
from tests.support.model_server import ModelServer, Reply
from tests.support.stack import PRICES
from tests.support.turns import chat
from tests.symfonic_site.compose import DEPLOY, LASTING, SECRETS, Deployment, read_services, words

pytestmark = pytest.mark.system

TOKEN = "the-scraper-has-this-long-token"
PROXIED = {"Host": "shop.example", "X-Forwarded-Proto": "https"}
PRIVATE = "marzipan"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    default_embedder().embed(["Ready."])  # The image holds the model.
    with ModelServer() as model:
        env_file = {
            "SYMFONIC_MODEL": "compatible:loopback",
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "SYMFONIC_PRICES": json.dumps(PRICES),
            "SYMFONIC_EXTRACTION": "off",
            "SYMFONIC_LOG_LEVEL": "DEBUG",  # At which the libraries log whole requests.
        }
        variables = {"ALLOWED_HOSTS": "shop.example", "SYMFONIC_METRICS_TOKEN": TOKEN}
        with Deployment(tmp_path_factory.mktemp("compose"), env_file, **variables) as deployment:
            yield from _started(deployment, model)


def _started(deployment, model):
    url = f"http://127.0.0.1:{deployment.port}"
    plain = deployment.enter_context(httpx2.Client(base_url=url, trust_env=False, timeout=120))

    def probe(path):
        try:
            return plain.get(path)
        except httpx2.TransportError:
            return None

    deployment.start_servers()
    deployment.start("web")
    unmigrated = deployment.wait_until(lambda: probe("/readyz"))
    assert deployment.start("migrate").wait() == 0, deployment.log("migrate")
    without_workers = probe("/readyz"), probe("/healthz")
    for name in LASTING[1:]:
        deployment.start(name)
    made = deployment.run("web", "symfonic create_tenant corner-shop --json")
    assert made.returncode == 0, made.stderr
    headers = {**PROXIED, "Authorization": f"Bearer {json.loads(made.stdout)['api_key']}"}
    api = httpx2.Client(base_url=f"{url}/api/v1", headers=headers, trust_env=False, timeout=120)
    site = SimpleNamespace(
        deployment=deployment,
        model=model,
        plain=plain,
        api=deployment.enter_context(api),
        unmigrated=unmigrated,
        without_workers=without_workers,
    )
    processes = [("symfonic_process_up", name) for name in LASTING[1:]]
    deployment.wait_until(lambda: all(map(scrape(site).get, processes)))
    yield site


def scrape(site):
    text = site.plain.get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"}).text
    assert not re.search(rf"corner|{PRIVATE}|[0-9a-f]{{8}}-[0-9a-f]{{4}}-", text)
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    return defaultdict(float, {(each.name, *each.labels.values()): each.value for each in samples})


def test_the_file_runs_nothing_as_root_and_keeps_no_secret():
    variables = {name: f"given-{name}" for name in (*SECRETS, "ALLOWED_HOSTS")}
    services = read_services(variables)
    assert re.findall(r"^USER (\S+)", (DEPLOY / "Dockerfile").read_text(), re.M) == ["10001"]
    for name, service in services.items():
        assert "build" in service or service["user"] == name
        assert ("given-POSTGRES_PASSWORD" in str(service)) == (name == "postgres")
        assert ("ports" in service) == (name == "web")
    for queue in THREADS_BY_QUEUE:
        command = worker_command(queue)
        assert words(services[queue]["command"]) == command[command.index("celery") :]


def test_the_web_process_is_ready_once_migrated_and_healthy_once_a_worker_runs(site):
    assert site.unmigrated.status_code == 503
    assert site.unmigrated.json() == {
        "database": True,
        "broker": True,
        "disk": True,
        "migrations": False,
    }
    assert [reply.status_code for reply in site.without_workers] == [200, 503]
    assert site.plain.get("/healthz").status_code == 200
    _, *check = site.deployment.services["web"]["healthcheck"]["test"]
    assert site.deployment.run("web", check).returncode == 0


def test_pages_and_their_files_are_served_behind_a_proxy(site):
    page = site.plain.get("/sign-in", headers=PROXIED)
    files = re.findall(r'"(/static/[^"]+)"', page.text)
    assert {site.plain.get(path, headers=PROXIED).status_code for path in files} == {200}


def test_doctor_finds_nothing_wrong_and_probes_the_self_hosted_model(site):
    site.model.reset()
    call = Reply(calls=[("get_stock", {"product": "apples"})])
    site.model.script(call, Reply("OK", input_tokens=9000))
    done = site.deployment.run("web", "symfonic doctor --json")
    report = json.loads(done.stdout)
    rest = [(each["check"], each["status"]) for each in report["findings"] if each["fix"]]
    assert (done.returncode, report["ok"], rest) == (0, True, [])
    assert len(site.model.requests) == 2


@pytest.mark.parametrize("header", ["", "Bearer", f"Bearer {TOKEN}x", TOKEN])
def test_metrics_need_the_token(site, header):
    reply = site.plain.get("/metrics", headers={"Authorization": header})
    assert (reply.status_code, "symfonic_" in reply.text) == (401, False)


def test_metrics_add_up_the_work_of_several_processes(site):
    before = scrape(site)
    site.model.script(*[Reply("Hello.", input_tokens=1000, output_tokens=50)] * 2)
    assert chat(site.api, f"Is there any {PRIVATE}?")["text"] == "Hello."
    in_a_terminal = site.deployment.run("web", "symfonic chat --tenant corner-shop Hi")
    assert "Hello." in in_a_terminal.stdout

    def grown(*series):
        return scrape(site)[series] - before[series]

    site.deployment.wait_until(lambda: grown("symfonic_episodes_total", "completed") == 2)
    assert grown("symfonic_episode_seconds_count") == 2
    assert grown("symfonic_model_calls_total", "loopback", "completed", "turn") == 2
    assert grown("symfonic_model_tokens_total", "input", "loopback") == 2000
    assert grown("symfonic_model_cost_usd_total", "loopback") == pytest.approx(0.005)


def test_logs_are_json_with_run_ids_and_without_words_or_secrets(site):
    site.model.script(Reply(f"We have {PRIVATE}."), Reply(status=400, error=f"Bad: {PRIVATE}"))
    answered = chat(site.api, f"Do we sell {PRIVATE}?", user_id=PRIVATE)
    assert PRIVATE in site.api.post("/chat", json={"message": f"More {PRIVATE}?"}).text
    site.api.post(f"/resume/{PRIVATE}?q={PRIVATE}", json={})
    assert site.plain.get("/", headers=PROXIED | {"Host": f"{PRIVATE}.example"}).status_code == 400

    def episodes():
        lines = map(json.loads, site.deployment.log("turns").rpartition("\n")[0].splitlines())
        return {line["run_id"]: line["status"] for line in lines if "phase_seconds" in line}

    site.deployment.wait_until(lambda: "failed" in episodes().values())
    assert episodes()[answered["id"]] == "completed"
    logs = {name: site.deployment.log(name).rpartition("\n")[0] for name in LASTING}
    lines = [json.loads(line) for log in logs.values() for line in log.splitlines()]
    of_the_sdk = [line for line in lines if line["logger"].startswith("openai")]
    assert answered["id"] in {line["run_id"] for line in of_the_sdk}
    for private in (PRIVATE, TOKEN, *map(site.deployment.variables.get, SECRETS)):
        assert [name for name, log in logs.items() if private in log] == []


def test_without_the_broker_the_probes_and_metrics_say_so(site):
    """Last, since the broker stays down."""
    site.deployment.valkey.close()
    statuses = [site.plain.get(path).status_code for path in ("/livez", "/readyz", "/healthz")]
    assert statuses == [200, 503, 503]
    assert {name: value for name, value in scrape(site).items() if "service" in name[0]} == {
        ("symfonic_service_up", "database"): 1,
        ("symfonic_service_up", "broker"): 0,
    }
