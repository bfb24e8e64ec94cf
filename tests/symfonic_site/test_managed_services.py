"""A broker behind TLS or in cluster mode, and a Postgres as a managed service sets it up."""

import subprocess
from contextlib import contextmanager

import psycopg
import pytest
from django.db import connection

from symfonic_site.services.embedded import check_broker, database_url
from symfonic_site.services.errors import ServiceError
from symfonic_site.services.programs import find_program
from tests.support.apart import free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.system

CONNECT = """
import django
django.setup()
from symfonic_site.celery import app
with app.connection_for_write() as broker:
    broker.default_channel.client.ping()
"""


@contextmanager
def valkey(folder, *options):
    command = [find_program("valkey-server", "redis-server"), "--bind", "127.0.0.1", *options]
    with (log := folder / "log").open("w") as out:
        process = subprocess.Popen(command, cwd=folder, stdout=out)
    try:
        wait_until(lambda: "Ready to accept" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield
    finally:
        process.kill()
        process.wait()


def test_a_brokers_certificate_is_verified(installation, tmp_path):
    names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    making = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert {names}"
    subprocess.run(making.split(), cwd=tmp_path, check=True, capture_output=True)
    port = free_port()
    options = f"--port 0 --tls-port {port} --tls-cert-file cert --tls-key-file key"

    def connect(query):
        url = f"rediss://127.0.0.1:{port}/0{query}"
        environment = {"REDIS_URL": url, "DJANGO_SETTINGS_MODULE": "symfonic_site.settings"}
        return installation.python("-c", CONNECT, **environment)

    with valkey(tmp_path, *options.split(), "--tls-auth-clients", "no"):
        refused, trusting = connect(""), connect(f"?ssl_ca_certs={tmp_path / 'cert'}")
        refused.finish(1)
        trusting.finish()
    assert "CERTIFICATE_VERIFY_FAILED" in refused.stderr


def test_a_cluster_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("REDIS_URL", f"unix://{tmp_path / 's'}")
    options = f"--port {free_port()} --cluster-port {free_port()} --cluster-enabled yes"
    refused = pytest.raises(ServiceError, match="cluster mode")
    with valkey(tmp_path, *options.split(), "--unixsocket", "s"), refused:
        check_broker()


def test_pgvector_may_be_in_a_schema_of_its_own(database, installation):
    superuser = connection.get_connection_params() | {"user": "postgres", "autocommit": True}
    with psycopg.connect(**superuser) as admin:
        admin.execute("CREATE DATABASE managed OWNER symfonic TEMPLATE template0")
    with psycopg.connect(**superuser | {"dbname": "managed"}) as admin:
        admin.execute("CREATE SCHEMA extensions")
        admin.execute("CREATE EXTENSION vector SCHEMA extensions")
        admin.execute("GRANT USAGE ON SCHEMA extensions TO symfonic")
    url = f"{database_url().rpartition('/')[0]}/managed"
    said = ("chat", "--tenant", "shop")
    for command in [("migrate",), ("create_tenant", "shop"), (*said, "Our milk supplier is Arla")]:
        installation.manage(*command, DATABASE_URL=url).finish()
    asking = installation.manage(*said, "Who is our milk supplier?", DATABASE_URL=url)
    asking.finish()
    assert "Arla" in asking.stdout
