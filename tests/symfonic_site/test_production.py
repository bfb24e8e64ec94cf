import subprocess
import sys

import httpx2
import pytest
from django.contrib.auth.models import User

from symfonic_site.demo import USERNAME
from symfonic_site.home import secret
from symfonic_site.processes import beat_command, web_command, worker_command
from symfonic_site.production import refuse_unsafe_start
from tests.support.stack import free_port, process_environment
from tests.support.waiting import wait_until

pytestmark = pytest.mark.system

MANAGE = [sys.executable, "manage.py"]


def run(command, **variables):
    environment = process_environment(**{"SYMFONIC_ENV": "production", **variables})
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=240)


def superuser_url():
    url = process_environment()["DATABASE_URL"]
    assert url.startswith("postgres://symfonic")
    return url.replace("//symfonic", "//postgres", 1)  # The two have one password, or none.


@pytest.mark.parametrize("process", ["serve", "web", "worker", "beat"])
def test_each_process_refuses_to_start_and_names_every_cause(database, process):
    command = {
        "serve": [*MANAGE, "serve", "--demo", f"--port={free_port()}"],
        "web": web_command(free_port()),
        "worker": worker_command("background"),
        "beat": beat_command(),
    }[process]
    ended = run(command, DEBUG="true", SECRET_KEY="short", DATABASE_URL=superuser_url())
    assert ended.returncode != 0
    for cause in ("DEBUG is on", "SECRET_KEY is weak", "bypasses row-level security"):
        assert cause in ended.stderr
    assert ("--demo" in ended.stderr) == (process == "serve")


def test_the_demo_owner_is_refused_until_their_password_changes(database, settings):
    settings.SYMFONIC_ENV = "production"
    user, _ = User.objects.get_or_create(username=USERNAME)
    user.set_password(secret("demo_password"))
    user.save()
    with pytest.raises(SystemExit, match="generated password"):
        refuse_unsafe_start()
    user.set_password("one of their own")
    user.save()
    refuse_unsafe_start()


def test_the_override_is_logged_as_critical(database, settings, caplog):
    settings.SYMFONIC_ENV, settings.ALLOW_INSECURE_PROD, settings.DEBUG = "production", True, True
    refuse_unsafe_start()
    [record] = caplog.records
    assert (record.levelname, "DEBUG is on" in record.message) == ("CRITICAL", True)


@pytest.mark.parametrize(
    ("name", "value"), [("SYMFONIC_ENV", "prod"), ("SYMFONIC_API_RATE", "lots")]
)
def test_a_mistyped_variable_is_refused(database, name, value):
    ended = run([*MANAGE, "check"], **{name: value})
    assert (ended.returncode, name in ended.stderr) == (1, True)


def test_the_deployment_check_is_clean(database):
    ended = run([*MANAGE, "check", "--deploy", "--fail-level=WARNING"])
    assert "no issues (0 silenced)" in ended.stdout, ended.stderr


def test_only_the_health_check_answers_over_plain_http(database):
    port = free_port()
    environment = process_environment(SYMFONIC_ENV="production", ALLOWED_HOSTS="shop.example")
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120)

    def health():
        assert server.poll() is None
        try:
            return client.get("/healthz").json()
        except httpx2.TransportError:
            return None

    with subprocess.Popen(web_command(port), env=environment) as server, client:
        try:
            assert wait_until(health)["database"]
            plain = client.get("/sign-in", headers={"Host": "shop.example"})
            assert plain.headers["Location"] == "https://shop.example/sign-in"
            proxied = {"Host": "shop.example", "X-Forwarded-Proto": "https"}
            headers = client.get("/sign-in", headers=proxied).headers
            assert "Secure" in headers["Set-Cookie"]
            assert "max-age=31536000" in headers["Strict-Transport-Security"]
        finally:
            server.kill()
