"""A shop's own database: a real Postgres on loopback TCP, which asks for passwords."""

from contextlib import contextmanager
from urllib.parse import quote
from uuid import uuid4

import psycopg
from django.db.models import Sum

from store_copilot.models import Connection, ProductDay, SaleLine
from store_copilot.sync import connections
from store_copilot.sync.mapping import Mapping
from symfonic_site.services import postgres
from tenants.scope import scoped
from tests.store_copilot.shop import rows
from tests.support.jobs import perform_due
from tests.support.stack import free_port

PASSWORD = "s3cret/#?@ 'word"
RULES = """\
local all all trust
host all trusted 127.0.0.1/32 trust
host all all 127.0.0.1/32 scram-sha-256
"""
TABLES = """
    CREATE TABLE sales (
        id serial, sold_at timestamptz, receipt_no text, sku text, product_name text, qty numeric,
        unit_price numeric, unit_cost numeric, status text, customer_email text
    );
    CREATE TABLE products (sku text, name text, on_hand integer, reorder_level integer);
"""
SALES = {
    "date": "sold_at",
    "order": "receipt_no",
    "sku": "sku",
    "name": "product_name",
    "quantity": "qty",
    "price": "unit_price",
    "cost": "unit_cost",
    "status": "status",
}
PRODUCTS = {"sku": "sku", "name": "name", "stock": "on_hand", "reorder_level": "reorder_level"}


def mapping_of(table, columns, *, products=None, since=None, minor_units=False):
    sales = {"table": table, "columns": columns}
    return Mapping(sales=sales, products=products, since=since, minor_units=minor_units)


MAPPING = mapping_of("public.sales", SALES)
WITH_STOCK = mapping_of(
    "public.sales", SALES, products={"table": "public.products", "columns": PRODUCTS}
)


class TillServer(postgres.Postgres):
    def __init__(self):
        self.name = f"till-{uuid4().hex[:6]}"
        super().__init__()
        self.port = free_port()

    def prepare(self):
        super().prepare()
        (self.folder / "pg_hba.conf").write_text(RULES)

    def spawn(self, *, log, lock):
        options = [f"--port={self.port}", "--listen_addresses=127.0.0.1", "--fsync=off"]
        command = ["postgres", "--unix_socket_directories=.", *options]
        return postgres.start_program(command, self.folder, stdout=log, pass_fds=[lock])

    def is_ready(self):
        try:
            self.as_superuser("postgres").close()
        except psycopg.OperationalError:
            return False
        return True

    def as_superuser(self, database):
        place = {"host": str(self.socket_folder()), "port": self.port}
        return psycopg.connect(user="postgres", dbname=database, autocommit=True, **place)


@contextmanager
def running_till_server():
    server = TillServer()
    try:
        server.start()
        with server.as_superuser("postgres") as admin:
            role = psycopg.sql.SQL("CREATE ROLE reader LOGIN PASSWORD {}").format(PASSWORD)
            admin.execute(role)
            admin.execute("CREATE ROLE trusted LOGIN")
        yield server
    finally:
        server.ask_to_stop()
        server.wait_until_stopped()


class Till:
    """One database on that server. Its user may also write, so only we keep it read-only."""

    def __init__(self, server):
        self.name, self.host = f"till_{uuid4().hex[:12]}", f"127.0.0.1:{server.port}"
        self.dsn = f"postgresql://reader:{quote(PASSWORD, safe='')}@{self.host}/{self.name}"
        with server.as_superuser("postgres") as admin:
            admin.execute(f"CREATE DATABASE {self.name}")
        self.admin = server.as_superuser(self.name)
        self.run = self.admin.execute
        self.run("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO reader")
        self.run(TABLES)

    def sell(self, receipt, sku="TEA", qty=1, price="2.00", *, days_ago=0, at=None, status=None):
        self.run(
            "INSERT INTO sales VALUES (DEFAULT, coalesce(%s, now() - %s * interval '1 day'), "
            "%s, %s, initcap(%s), %s, %s, NULL, %s, 'ana@example.com')",
            [at, days_ago, receipt, sku, sku, qty, price, status],
        )


@contextmanager
def allowing(stack, till):
    """The running product's operator allows this till's host, until the block ends."""
    usual = stack.environment
    stack.environment = usual | {"SYMFONIC_STORE_HOSTS": f"db.invalid, {till.host}"}
    try:
        stack.kill("web", "background")
        stack.start()
        yield
    finally:
        stack.environment = usual
        stack.kill("web", "background")


def work(scope):
    """Do what a worker would, and give the connection as it then is."""
    perform_due("store_sync", scope)
    return rows(scope, Connection)[0]


def preview(scope, till, mapping=MAPPING):
    connections.connect_database(scope, dsn=till.dsn)
    connections.map_tables(scope, mapping=mapping)
    return work(scope)


def sync(scope, **options):
    connections.request_sync(scope, **options)
    return work(scope)


def start(scope, till, mapping=MAPPING):
    assert preview(scope, till, mapping).error == ""
    connection = sync(scope)
    assert connection.error == ""
    return connection


def revenue(scope):
    """Of the lines, which the sums that reports read must agree with."""
    with scoped(scope):
        [total] = {x.objects.aggregate(x=Sum("amount"))["x"] or 0 for x in (SaleLine, ProductDay)}
    return total
