import pytest

from store_copilot.sync.addresses import allowed_address
from store_copilot.sync.connections import connect_database, find_connection
from tenants.errors import Invalid


@pytest.fixture(autouse=True)
def allowed(settings):
    settings.SYMFONIC_STORE_HOSTS = ["db.invalid", "other.invalid:6543", "[2001:db8::1]:5432"]


@pytest.mark.parametrize(
    ("dsn", "parts"),
    [
        (" postgres://u:p@DB.invalid/shop\n", ("db.invalid", 5432, "u", "p", "shop", "prefer")),
        (
            "postgresql://a%40b:p@ss%2F@other.invalid:6543/my%20shop?sslmode=verify-full",
            ("other.invalid", 6543, "a@b", "p@ss/", "my shop", "verify-full"),
        ),
        ("postgres://u:p@[2001:db8::1]/shop", ("2001:db8::1", 5432, "u", "p", "shop", "prefer")),
    ],
)
def test_an_address_is_read_into_its_six_parts_and_never_printed(dsn, parts):
    address = allowed_address(dsn)
    assert tuple(vars(address).values()) == parts
    assert parts[0] not in f"{address} {address!r}"


@pytest.mark.parametrize(
    ("dsn", "cause"),
    [
        ("postgres://u:hunter2@elsewhere.invalid/shop", "SYMFONIC_STORE_HOSTS"),
        ("postgres://u:hunter2@db.invalid.elsewhere.invalid/shop", "not allowed"),
        ("postgres://db.invalid:hunter2@elsewhere.invalid/shop", "not allowed"),
        ("postgres://u:hunter2@db.invalid:6543/shop", "not allowed"),
        ("postgres://u:hunter2@other.invalid/shop", "not allowed"),
        ("postgres://u:hunter2@db.invalid,elsewhere.invalid/shop", "one host"),
        ("postgres://u:hunter2@db.invalid:5432,elsewhere.invalid:5432/shop", "one host"),
        ("postgres://u:hunter2@%2Fno%2Fsuch%2Ffolder/shop", "one host"),
        ("postgres://u:hunter2@/shop", "one host"),
        ("postgres://u:hunter2@db.invalid:99999/shop", "one port"),
        ("postgres://u:hunter2#1@db.invalid/shop", "%23"),
        ("postgres://u:hunter2/1@db.invalid/shop", "%2F"),
        ("postgres://u:hunter2@db.invalid/shop?host=elsewhere.invalid", "Only sslmode"),
        ("postgres://u:hunter2@db.invalid/shop?sslmode=require&passfile=x", "Only sslmode"),
        ("postgres://u:hunter2@db.invalid/shop?sslmode=hunter2", "sslmode must be one of"),
        ("postgres://u@db.invalid/shop", "no password"),
        ("postgres://db.invalid", "no user and no password and no database"),
        ("postgres://u:hunter2%00@db.invalid/shop", "control character"),
        ("host=db.invalid password=hunter2", "Only PostgreSQL"),
        ("mysql://u:hunter2@db.invalid/shop", "Only PostgreSQL"),
        ("", "Only PostgreSQL"),
        pytest.param(f"postgres://u:hunter2@db.invalid/{'x' * 2000}", "2,000", id="long"),
    ],
)
def test_a_bad_address_is_refused_unopened_and_is_not_repeated(scope, no_connections, dsn, cause):
    no_connections()
    with pytest.raises(Invalid, match=cause) as refusal:
        connect_database(scope, dsn=dsn)
    assert "hunter2" not in str(refusal.value)
    assert find_connection(scope) is None


def test_with_no_host_allowed_the_refusal_says_how_to_allow_one(scope, settings, no_connections):
    no_connections()
    settings.SYMFONIC_STORE_HOSTS = []
    with pytest.raises(Invalid, match=r"switched off.*SYMFONIC_STORE_HOSTS="):
        connect_database(scope, dsn="postgres://u:p@db.invalid/shop")
