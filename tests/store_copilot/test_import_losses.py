"""A worker that loses its lease. These call the worker's own function, so as to step in midway."""

from uuid import uuid4

import pytest

from memory.files.uploads import Upload
from store_copilot.importing import jobs, worker
from store_copilot.models import Import, ImportFile, Product, SaleLine
from tenants.models import Job
from tenants.scope import scoped
from tests.store_copilot.shop import HEADER, csv_bytes, rows
from tests.support.jobs import perform_job


@pytest.fixture
def job(scope):
    upload = Upload("a.csv", csv_bytes(HEADER, "2025-03-03,1,TEA,Tea,1,2.00"))
    return jobs.upload_file(scope, upload=upload)


def test_a_worker_whose_job_went_to_another_commits_nothing(scope, job, monkeypatch):
    def read_and_be_replaced(*args, **options):
        reading = read(*args, **options)
        with scoped(scope):
            Job.objects.filter(target=job.pk).update(lease=uuid4())
        return reading

    read = worker.parse_for_shop
    monkeypatch.setattr(worker, "parse_for_shop", read_and_be_replaced)
    perform_job("import", job.pk)
    assert rows(scope, SaleLine) == rows(scope, Product) == rows(scope, Import) == []
    assert jobs.find_job(scope, job.pk).status == "importing"


def test_a_failure_of_the_server_saves_nothing_and_drops_the_file(scope, job, monkeypatch):
    def fail(*args, **details):
        raise OSError

    monkeypatch.setattr("store_copilot.importing.sales.audit", fail)
    perform_job("import", job.pk)
    assert "nothing was imported" in jobs.find_job(scope, job.pk).problem
    assert rows(scope, SaleLine) == rows(scope, ImportFile) == []


def test_the_last_loss_fails_the_import_and_drops_the_file(scope, job):
    Job.objects.filter(target=job.pk).update(lease=uuid4(), failures=worker.MAX_CRASHES - 1)
    perform_job("import", job.pk)
    assert jobs.find_job(scope, job.pk).status == "failed"
    assert rows(scope, ImportFile) == []
