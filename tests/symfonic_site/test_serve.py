"""Each test starts the whole application, which is slow, so each covers a whole story."""

import os
import re
import signal
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest

from tests.support.apart import free_port
from tests.symfonic_site.installation import living, wait_until

pytestmark = pytest.mark.system

DESCRIBE_DEMO = """
from django.contrib.auth import authenticate
from tenants.models import Tenant
print(authenticate(username="owner", password={password!r}))
print(*Tenant.objects.values_list("slug", "timezone"))
"""
CHILDREN = ("daphne", "--queues=turns", "--queues=background", "beat")


def is_healthy(port):
    with suppress(OSError), closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    return False


def test_serve_revives_what_dies_and_ctrl_c_leaves_nothing(installation):
    port = free_port()
    serve = installation.manage("serve", "--port", port).wait_for("SLUG --owner NAME")
    assert f"http://127.0.0.1:{port}/" in serve.stdout
    assert "No language model is answering" in serve.stdout
    assert is_healthy(port)
    assert "Traceback" not in serve.stderr

    victims = [serve.child("daphne"), *map(installation.server, ("postgres", "valkey"))]
    for victim in victims:
        victim.kill()
    wait_until(lambda: not living(victims) and is_healthy(port))
    assert "The web server was ended by signal 9" in serve.stderr

    processes = serve.descendants()
    os.killpg(serve.process.pid, signal.SIGINT)
    serve.finish()
    assert not living(processes)
    assert not installation.running_servers()
    assert "Traceback" not in serve.stderr.partition("Stopping...")[2]


def test_the_demo_comes_back_with_its_data_after_kill_9(installation):
    port = free_port()
    first = installation.manage("serve", "--demo", "--port", port, TZ="Asia/Tokyo")
    first.wait_for("Username: owner\nPassword: ")
    password = re.search(r"Password: (\S+)", first.stdout)[1]
    children = [first.child(word) for word in CHILDREN]

    first.process.kill()
    wait_until(lambda: not living(children))

    second = installation.manage("serve", "--demo", "--port", port, TZ="Europe/Paris")
    second.wait_for(f"Password: {password}\n")
    script = DESCRIBE_DEMO.format(password=password)
    described = installation.manage("shell", "--verbosity=0", "-c", script).finish()
    assert described.stdout.splitlines() == ["owner", "('demo', 'Asia/Tokyo')"]

    processes = second.descendants()
    second.process.terminate()
    second.finish()
    assert not living(processes)
    assert not installation.running_servers()
    assert "Traceback" not in first.stderr + second.stderr
