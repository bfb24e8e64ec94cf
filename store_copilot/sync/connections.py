"""Connects, maps, syncs and disconnects a shop's database.

No transaction of ours is open while the shop's database is read.
"""

from datetime import datetime, timedelta

from django.views.decorators.debug import sensitive_variables

from store_copilot.models import Connection
from store_copilot.sync.addresses import DSN_CIPHER, Address, allowed_address
from store_copilot.sync.mapping import Mapping, check_mapping
from store_copilot.sync.snapshot import YEARS
from store_copilot.sync.source import SourceError, Table, open_source, read_tables
from tenants.audit import audit
from tenants.errors import Conflict, Forbidden, Invalid, NotFound, Refusal
from tenants.jobs import clear_due, set_due
from tenants.models import Job
from tenants.scope import Scope, scoped

INTERVAL = timedelta(hours=1)
RECENT_DAYS = 30  # Before the last sync. A row edited or deleted in them is corrected.

_LISTING_SECONDS = 20  # Someone is waiting for the page.


def queue_sync(scope: Scope, connection: Connection) -> None:
    """Call it under the connection's lock. It saves it, and supersedes any running sync."""
    connection.state, connection.error = Connection.State.QUEUED, ""
    connection.save()
    set_due(scope, kind=Connection.JOB_KIND, target=connection.pk)


def next_sync_at(connection: Connection) -> datetime | None:
    if connection.state != Connection.State.IDLE:
        return None
    due = Job.objects.filter(kind=Connection.JOB_KIND, target=connection.pk)
    return due.values_list("due_at", flat=True).first()


def find_connection(scope: Scope, *, lock: bool = False) -> Connection | None:
    if not scope.is_admin:
        raise Forbidden("Only an admin can see or change the database connection.")
    rows = Connection.objects.filter(tenant=scope.tenant_id)
    with scoped(scope):
        return (rows.select_for_update(no_key=True) if lock else rows).first()


def get_connection(scope: Scope, *, lock: bool = False) -> Connection:
    if connection := find_connection(scope, lock=lock):
        return connection
    raise NotFound("No database is connected.")


@sensitive_variables()
def decrypt_address(scope: Scope, connection: Connection) -> Address:
    return allowed_address(DSN_CIPHER.decrypt(scope, connection.sealed_dsn))


def address_error(scope: Scope, connection: Connection) -> str:
    """Why its address cannot be used now, or "". It opens no connection."""
    try:
        decrypt_address(scope, connection)
    except Refusal as refusal:
        return str(refusal)
    return ""


def list_tables(scope: Scope) -> dict[str, Table]:
    return _tables_at(decrypt_address(scope, get_connection(scope)))


@sensitive_variables()
def connect_database(scope: Scope, *, dsn: str) -> Connection:
    """Try the address, and keep it if it works.

    A new address keeps the mapping, but may be another database's, so it is previewed again.
    """
    find_connection(scope)
    _tables_at(allowed_address(dsn))
    with scoped(scope):
        rows = Connection.objects.select_for_update(no_key=True)
        connection, is_new = rows.update_or_create(
            tenant_id=scope.tenant_id,
            defaults={"sealed_dsn": DSN_CIPHER.encrypt(scope, dsn.strip())},
        )
        if connection.mapping:
            _queue_preview(scope, connection)
        audit(scope, "connection.made" if is_new else "connection.address_replaced", connection.pk)
    return connection


def map_tables(scope: Scope, *, mapping: Mapping) -> Connection:
    """Save the mapping and preview it. Nothing is synced until `request_sync` confirms it."""
    check_mapping(mapping, list_tables(scope))
    if mapping.since and not (
        mapping.since.year in YEARS and mapping.since <= scope.tenant.today()
    ):
        raise Invalid(f"The first day must be between {YEARS[0]} and today.")
    with scoped(scope):
        connection = get_connection(scope, lock=True)
        connection.mapping = mapping.model_dump(mode="json")
        _queue_preview(scope, connection)
        audit(scope, "connection.mapped", connection.pk, products=bool(mapping.products))
    return connection


def request_preview(scope: Scope) -> Connection:
    with scoped(scope):
        connection = _lock_idle_connection(scope)
        if connection.confirmed:
            raise Conflict("The mapping is already in use. Save it again to preview it.")
        _queue_preview(scope, connection)
        audit(scope, "connection.preview_requested", connection.pk)
    return connection


def request_sync(scope: Scope, *, everything: bool = False, missing: str = "") -> Connection:
    """Sync now, and from now on. `everything` reads and corrects older days too.

    `missing` says to "keep" or "remove" the sales that the database had and no longer has.
    """
    if missing not in ("", "keep", "remove"):
        raise Invalid("missing: Choose keep or remove.")
    with scoped(scope):
        connection = _lock_idle_connection(scope)
        if not connection.confirmed:
            connection.confirmed, connection.outcome = True, None
        connection.reads_all |= everything
        connection.missing = missing
        queue_sync(scope, connection)
        audit(scope, "connection.sync_requested", connection.pk, everything=connection.reads_all)
    return connection


def disconnect_database(scope: Scope) -> None:
    """Delete the address and the mapping. The sales, products and stock stay."""
    with scoped(scope):
        connection = get_connection(scope, lock=True)
        clear_due(kind=Connection.JOB_KIND, target=connection.pk)
        audit(scope, "connection.removed", connection.pk)
        connection.delete()


def _lock_idle_connection(scope: Scope) -> Connection:
    connection = get_connection(scope, lock=True)
    if not connection.mapping:
        raise Conflict("Choose the sales table and its columns first.", code="not_mapped")
    if connection.state != Connection.State.IDLE:
        raise Conflict("The database is being read already. Wait for that to end.", code="busy")
    return connection


def _queue_preview(scope: Scope, connection: Connection) -> None:
    connection.confirmed, connection.reads_all, connection.outcome = False, True, None
    connection.missing = ""
    queue_sync(scope, connection)


def _tables_at(address: Address) -> dict[str, Table]:
    with open_source(address, seconds=_LISTING_SECONDS) as source:
        tables = read_tables(source)
    if not tables:
        raise SourceError("This database user may read no table. Grant it SELECT on the sales.")
    return tables
