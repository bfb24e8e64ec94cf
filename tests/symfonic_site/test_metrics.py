from datetime import timedelta
from uuid import uuid4

from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from tenants.jobs import clear_due, set_due


def test_with_no_token_set_metrics_are_off_for_everyone(database, key):
    for header in ("", "Bearer ", f"Bearer {key}"):
        assert Client().get("/metrics", headers={"Authorization": header}).status_code == 404


def test_overdue_work_is_counted_with_its_age(scope, settings):
    settings.SYMFONIC_METRICS_TOKEN = "token"
    due = {uuid4(): timezone.now() + timedelta(hours=hours) for hours in (-2, -1, 1)}
    for target, at in due.items():
        set_due(scope, kind="chore", target=target, at=at)
    text = Client().get("/metrics", headers={"Authorization": "Bearer token"}).content.decode()
    for target in due:
        clear_due(kind="chore", target=target)
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    chores = {each.name: each.value for each in samples if each.labels == {"kind": "chore"}}
    assert chores["symfonic_overdue_work"] == 2
    assert chores["symfonic_overdue_seconds"] // 3600 == 2
