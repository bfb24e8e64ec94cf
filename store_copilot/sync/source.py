"""Opens a read-only transaction on a shop's database, and lists its tables.

None of this server's own Postgres settings or credentials is used.
"""

import os
import socket
import ssl
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

import psycopg
from psycopg import errors, pq
from psycopg.rows import TupleRow

from store_copilot.sync.addresses import Address
from tenants.errors import Refusal

Source = psycopg.Connection[TupleRow]

CONNECT_SECONDS = 10
STATEMENT_SECONDS = 60
TOTAL_SECONDS = 300
_NO_FILE = f"{os.devnull}/none"  # Given no path, libpq would look in our home folder.
_SET_UP_SQL = """
    SELECT pg_catalog.set_config('statement_timeout', %s, true),
        pg_catalog.set_config('DateStyle', 'ISO', true),
        pg_catalog.set_config('TimeZone', 'UTC', true)
"""
# libpq gives no code for a failure to connect, and its own words name the host and the user.
_CONNECT_ERRORS = {
    "password authentication failed": "The database refused the user or the password.",
    "authentication method requirement": "The database must ask this user for a password.",
    "pg_hba.conf": "The database does not let this user in from this server (see its pg_hba.conf).",
    "not permitted to log in": "This database user is not permitted to log in.",
    "permission denied": "This database user is not permitted to connect to that database.",
    "certificate": "The database's TLS certificate could not be verified.",
    "does not support ssl": "The database does not offer TLS, which the address's sslmode needs.",
    "does not exist": "The server has no database or no user of that name.",
    "too many": "The database has no connection to spare.",
    "resolve host": "The database's host name was not found.",
    "timeout": f"The database did not answer within {CONNECT_SECONDS} seconds.",
    "connection refused": "Nothing answers at the database's host and port. Is it running?",
}

MAX_COLUMNS = 50_000
_COLUMNS_SQL = """
    SELECT n.nspname::text, c.relname::text, a.attname::text, coalesce(b.typname, t.typname)::text,
        t.typcategory::text
    FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_catalog.pg_type b ON b.oid = t.typbasetype
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
        AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
        AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')
        AND pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY n.nspname, c.relname, a.attnum
    LIMIT %s
"""
_KIND_BY_TYPE = {
    "date": "date",
    "timestamp": "date",
    "timestamptz": "date",
    "time": "time",
    "uuid": "text",
}
_KIND_BY_CATEGORY = {"N": "number", "S": "text", "E": "text", "B": "flag"}


class SourceError(Refusal):
    code = "source_failed"


@contextmanager
def open_source(address: Address, *, seconds: float = TOTAL_SECONDS) -> Iterator[Source]:
    """All reads in the block see one snapshot. The transaction is never committed."""
    source = _connect(address)
    try:
        with _socket_deadline(seconds, source):
            source.read_only = True
            source.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            source.execute(_SET_UP_SQL, [f"{round(STATEMENT_SECONDS * 1000)}ms"])
            yield source
    except psycopg.Error as error:
        raise SourceError(_describe_error(error)) from None
    finally:
        source.close()


def _connect(address: Address) -> Source:
    if "PGSERVICE" in os.environ:  # The one variable that no parameter can switch off.
        raise SourceError("The operator of this server must unset PGSERVICE to allow connections.")
    # libpq takes whatever is left unsaid from our environment, so nothing is left unsaid.
    parameters = {
        option.keyword.decode(): (option.compiled or b"").decode()
        for option in pq.Conninfo.get_defaults()
        if option.envvar and option.keyword != b"service"
    }
    verifies = address.sslmode.startswith("verify")
    authorities = ssl.get_default_verify_paths().cafile or "system"
    parameters |= {
        "host": address.host,
        "port": str(address.port),
        "user": address.user,
        "password": address.password,
        "dbname": address.database,
        "sslmode": address.sslmode,
        "sslrootcert": authorities if verifies else _NO_FILE,
        "sslcrl": _NO_FILE,
        "sslcertmode": "disable",
        "passfile": _NO_FILE,
        "gssencmode": "disable",
        # The password must be what lets the shop in, and never that this machine is trusted.
        "require_auth": "password,md5,scram-sha-256",
        "min_protocol_version": "3.0",
        "max_protocol_version": "3.0",
        "connect_timeout": str(CONNECT_SECONDS),
        "client_encoding": "UTF8",
        "application_name": "Symfonic",
    }
    try:
        return psycopg.connect(psycopg.conninfo.make_conninfo("", **parameters))
    except psycopg.Error as error:
        said = str(error).lower()
        causes = (cause for words, cause in _CONNECT_ERRORS.items() if words in said)
        raise SourceError(next(causes, "The database could not be reached.")) from None


@contextmanager
def _socket_deadline(seconds: float, source: Source) -> Iterator[None]:
    """The other server enforces the statement timeout. This one works even if that server hangs."""
    with socket.socket(fileno=os.dup(source.fileno())) as line:

        def cut() -> None:
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(seconds, cut)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _describe_error(error: psycopg.Error) -> str:
    """In our words, since the server's may quote a column that is not mapped."""
    match error:
        case errors.QueryCanceled():
            return (
                f"The database took more than {STATEMENT_SECONDS} seconds to answer. "
                "An index on the date column, or a later first day, may help."
            )
        case errors.InsufficientPrivilege():
            return "The database user may not read all that is mapped. Grant it SELECT."
        case errors.ReadOnlySqlTransaction():
            return "The mapped view writes to the database, and this connection only reads."
    if error.sqlstate:
        return f"The database reported an error: {type(error).__name__} ({error.sqlstate})."
    return "The connection to the database was lost, or took too long."


class Column(NamedTuple):
    name: str
    kind: str  # date, time, number, text or flag.


@dataclass(frozen=True)
class Table:
    schema: str
    name: str
    columns: tuple[Column, ...]

    @property
    def label(self) -> str:
        """Such as "public.sales". A part is quoted where two tables could otherwise share it."""
        return ".".join(
            '"{}"'.format(part.replace('"', '""')) if {".", '"'} & set(part) else part
            for part in (self.schema, self.name)
        )


def read_tables(source: Source) -> dict[str, Table]:
    """By label. Columns that nothing could be mapped to, such as JSON and arrays, are left out."""
    rows = source.execute(_COLUMNS_SQL, [MAX_COLUMNS + 1]).fetchall()
    if len(rows) > MAX_COLUMNS:
        raise SourceError(
            f"This database user can read more than {MAX_COLUMNS:,} columns. "
            "Connect as one who can read only the sales and the products."
        )
    found = defaultdict(list)
    for schema, table, column, type_name, category in rows:
        if kind := _KIND_BY_TYPE.get(type_name) or _KIND_BY_CATEGORY.get(category):
            found[schema, table].append(Column(column, kind))
    tables = (Table(*names, tuple(columns)) for names, columns in found.items())
    return {table.label: table for table in tables}
