"""A Postgres and a Valkey as an operator would run them: on TCP, with passwords.

`python -m tests.support.apart ARGS` runs pytest against a new pair. The product's services code
only tells where the programs are.
"""

import os
import pwd
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import redis

from symfonic_site.services.programs import find_program
from tests.support.waiting import wait_until

HOST = "127.0.0.1"
# The tests make their own database, and an ordinary role cannot add the extension to it.
SET_UP = [
    "CREATE EXTENSION vector",
    "CREATE ROLE symfonic LOGIN CREATEDB PASSWORD '{password}'",
    "CREATE DATABASE symfonic OWNER symfonic",
]


def free_port():
    """It is left in TIME_WAIT: a server can bind it, but for a minute nobody else is offered it."""
    with socket.create_server((HOST, 0)) as server:
        address = server.getsockname()
        with socket.create_connection(address):
            server.accept()[0].close()
    return address[1]


@contextmanager
def plain_postgres(password, *options):
    """Gives its port. The only role is the superuser `postgres`, with this password."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="symfonic-apart-") as name:
        folder, account = Path(name), {}
        if os.geteuid() == 0:  # Postgres refuses root.
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        place = {"cwd": folder, "env": {"PGDATA": str(folder / "data")}, **account}
        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)
        init = ["--username=postgres", "--auth=scram-sha-256", "--pwfile=password", "--no-sync"]
        init += ["--locale=C.UTF-8", "--encoding=UTF8"]
        subprocess.run([find_program("initdb"), *init], stdout=subprocess.PIPE, check=True, **place)
        listen = [f"--listen_addresses={HOST}", f"--port={port}", "--unix_socket_directories="]
        command = [find_program("postgres"), *options, *listen]

        def answers():
            address = f"host={HOST} port={port} user=postgres".encode()
            return psycopg.pq.PGconn.ping(address) == psycopg.pq.Ping.OK

        with _running(command, answers, **place):
            yield port


@contextmanager
def plain_valkey(*options):
    """Gives its port."""
    port = free_port()
    program = find_program("valkey-server", "redis-server")

    def answers():
        with socket.socket() as client:
            return client.connect_ex((HOST, port)) == 0

    with tempfile.TemporaryDirectory(prefix="symfonic-apart-") as folder:
        command = [program, *options, "--bind", HOST, "--port", str(port)]
        with _running(command, answers, cwd=folder, env={"LC_ALL": "C"}):
            yield port


@contextmanager
def _running(command, answers, **place):
    with tempfile.TemporaryFile("w+") as log:
        # In a session of its own, so that it outlasts the tests' clearing up after Ctrl-C.
        server = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **place)
        try:
            wait_until(lambda: server.poll() is not None or answers())
            log.seek(0)
            assert server.poll() is None, log.read()
            yield
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()


def main(arguments):
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    password = secrets.token_hex(16)
    with ExitStack() as running:
        postgres = running.enter_context(plain_postgres(password, "--max_connections=200"))
        valkey = running.enter_context(plain_valkey("--requirepass", password, "--save", ""))
        superuser = f"postgres://postgres:{password}@{HOST}:{postgres}/template1"
        with psycopg.connect(superuser, autocommit=True) as database:
            for statement in SET_UP:
                database.execute(statement.format(password=password))
        servers = {
            "SYMFONIC_TEST_APART": "1",
            "DATABASE_URL": f"postgres://symfonic:{password}@{HOST}:{postgres}/symfonic",
            "REDIS_URL": f"redis://:{password}@{HOST}:{valkey}/0",
        }
        redis.Redis.from_url(servers["REDIS_URL"]).ping()
        print(f"Postgres is on {HOST}:{postgres}, and Valkey on {HOST}:{valkey}.", flush=True)
        command = [sys.executable, "-m", "pytest", *arguments]
        tests = subprocess.Popen(command, env=os.environ | servers)
        # Ctrl-C reaches pytest by itself. The servers stop once it has cleared up.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: tests.send_signal(signal.SIGINT))
        return tests.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
