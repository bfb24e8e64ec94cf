"""Parses a DSN, and checks its host against the operator's allowlist.

No message here repeats any part of a DSN: in a mistyped one, any part may be the password.
"""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from django.conf import settings

from tenants.encryption import Cipher
from tenants.errors import Invalid

DSN_CIPHER = Cipher("store connection", "address")
EXAMPLE = "postgresql://user:password@host:5432/database"
MAX_DSN_LENGTH = 2000
DEFAULT_PORT = 5432
SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_DISABLED = (
    "Database connections are switched off. To allow one, the operator of this server adds its "
    "host to SYMFONIC_STORE_HOSTS, such as SYMFONIC_STORE_HOSTS=db.example.com:5432, and restarts."
)
_HOST = re.compile(r"[a-z0-9_][a-z0-9_.-]*|[0-9a-f:.]+")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_ESCAPING = "In a password, write # as %23, / as %2F, ? as %3F, [ as %5B, ] as %5D and % as %25."


@dataclass(frozen=True, repr=False)
class Address:
    host: str
    port: int
    user: str
    password: str
    database: str
    sslmode: str


def is_enabled() -> bool:
    return bool(settings.SYMFONIC_STORE_HOSTS)


def allowed_address(dsn: str) -> Address:
    """The only way to an `Address`, so each connection is checked against today's list."""
    if not is_enabled():
        raise Invalid(_DISABLED, code="connections_off")
    address = _parse(dsn.strip())
    host = f"[{address.host}]" if ":" in address.host else address.host
    spellings = {f"{host}:{address.port}", *([host] if address.port == DEFAULT_PORT else [])}
    if spellings.isdisjoint(settings.SYMFONIC_STORE_HOSTS):
        raise Invalid(
            "This database's host and port are not allowed. The operator of this server can add "
            "them to SYMFONIC_STORE_HOSTS, as host:port.",
            code="host_not_allowed",
        )
    return address


def _parse(dsn: str) -> Address:
    if not dsn.lower().startswith(("postgres://", "postgresql://")):
        raise Invalid(f"Only PostgreSQL can be connected, by an address such as {EXAMPLE}.")
    if len(dsn) > MAX_DSN_LENGTH:
        raise Invalid(f"The address is longer than the limit of {MAX_DSN_LENGTH:,} characters.")
    if _UNPRINTABLE.search(unquote(dsn)):
        raise Invalid("The address holds a line break or another control character.")
    try:
        parts = urlsplit(dsn)
        host, port = parts.hostname or "", DEFAULT_PORT if parts.port is None else parts.port
    except ValueError:
        host, port = "", 0
    if not (_HOST.fullmatch(host) and port) or "#" in dsn or "@" in parts.path + parts.query:
        raise Invalid(f"The address must name one host and one port, as in {EXAMPLE}. {_ESCAPING}")
    given = {
        "user": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "database": unquote(parts.path.removeprefix("/")),
    }
    if missing := [name for name, value in given.items() if not value]:
        raise Invalid(f"The address has no {' and no '.join(missing)}. Write it as {EXAMPLE}.")
    return Address(host=host, port=port, sslmode=_sslmode(parts.query), **given)


def _sslmode(query: str) -> str:
    match parse_qsl(query, keep_blank_values=True):
        case []:
            return "prefer"
        case [("sslmode", mode)] if mode in SSL_MODES:
            return mode
        case [("sslmode", _)]:
            raise Invalid(f"sslmode must be one of: {', '.join(SSL_MODES)}.")
    raise Invalid("Only sslmode may follow the ? in the address. Remove the other parameters.")
