import shutil
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from store_copilot.sync.addresses import allowed_address
from store_copilot.sync.source import SourceError, open_source
from tests.support.waiting import wait_until


@pytest.fixture
def certificate(till_server, till):
    """The till's server offers TLS with a certificate that it signed itself."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=till")
    period = now - timedelta(days=1), now + timedelta(days=1)
    host = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, *period)
    signed = draft.add_extension(host, critical=False).sign(key, hashes.SHA256())
    pem, folder = serialization.Encoding.PEM, till_server.folder
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    for file, content in {"server.crt": signed.public_bytes(pem), "server.key": secret}.items():
        (folder / file).write_bytes(content)
        (folder / file).chmod(0o600)
        shutil.chown(folder / file, folder.stat().st_uid)

    def switch(value):
        till.run(f"ALTER SYSTEM SET ssl = {value}")
        till.run("SELECT pg_reload_conf()")
        wait_until(lambda: till.run("SHOW ssl").fetchone() == (value,))

    switch("on")
    yield folder / "server.crt"
    switch("off")


def is_encrypted(dsn):
    with open_source(allowed_address(dsn)) as source:
        return source.pgconn.ssl_in_use


def test_tls_is_used_where_it_is_offered(till, certificate):
    assert is_encrypted(till.dsn)
    assert is_encrypted(f"{till.dsn}?sslmode=require")
    assert not is_encrypted(f"{till.dsn}?sslmode=disable")


def test_verifying_needs_an_authority_that_the_operator_trusts(till, certificate, monkeypatch):
    dsn = f"{till.dsn}?sslmode=verify-full"
    monkeypatch.setenv("PGSSLROOTCERT", str(certificate))
    with pytest.raises(SourceError, match="certificate could not be verified"):
        is_encrypted(dsn)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert is_encrypted(dsn)
