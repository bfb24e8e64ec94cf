from datetime import datetime

import pytest
import time_machine

from agents.inbox import emails
from memory import reminders
from tenants.models import Job


@pytest.fixture(autouse=True)
def _nothing_left_due(database):
    yield
    Job.objects.filter(kind__in=[reminders.JOB_KIND, emails.JOB_KIND]).delete()


@pytest.fixture
def clock():
    """Sets the time, in UTC. It is years ahead, so a running beat leaves these reminders alone."""
    with time_machine.travel(datetime.fromisoformat("2055-01-01 00:00Z"), tick=False) as traveller:
        yield lambda text: traveller.move_to(datetime.fromisoformat(f"2055-{text}Z"))
