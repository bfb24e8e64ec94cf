from types import SimpleNamespace

import pytest
from django.test import Client

from symfonic_site.doctor.services import inspect_disk


@pytest.mark.parametrize(
    ("megabytes", "status", "finding"),
    [(5000, 200, "ok"), (900, 200, "warning"), (3, 503, "failed")],
)
def test_doctor_warns_before_a_full_disk_fails_readiness(
    database, monkeypatch, megabytes, status, finding
):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=megabytes * 2**20))
    response = Client().get("/readyz")
    assert (response.status_code, response.json()["disk"]) == (status, status == 200)
    assert [each.status for each in inspect_disk()] == [finding]
