"""A pytest plugin for a team's own domain: real turns and real memory, with no model key.

Load it with `-p symfonic_site.testing`. It works in a home of its own, and so reaches no real data.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import django
import pytest

if TYPE_CHECKING:
    from tenants.scope import Scope

__all__ = ["Chat", "new_chat"]

_INHERITED_VARIABLES = {f"SYMFONIC_{name}" for name in ("APPS", "CACHE", "LOG_LEVEL", "PROGRAMS")}


def pytest_configure(config: pytest.Config) -> None:
    for name in os.environ.keys() - _INHERITED_VARIABLES:
        if name.startswith(("SYMFONIC_", "OTEL_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL")):
            del os.environ[name]
    home = tempfile.mkdtemp(prefix="symfonic-test-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    apps = " ".join([os.environ.get("SYMFONIC_APPS", ""), *config.getini("symfonic_apps")])
    os.environ.update(SYMFONIC_HOME=home, SYMFONIC_MODEL="offline", SYMFONIC_APPS=apps)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "symfonic_site.settings")
    django.setup()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("symfonic_apps", "Apps to add, as SYMFONIC_APPS does", type="args")


class Chat:
    """One person's conversation, as an admin. A reply is the run, as `/api/v1/chat` gives it."""

    def __init__(self, scope: "Scope") -> None:
        self.scope = scope
        self._run: Any = None

    def say(self, message: str) -> dict[str, Any]:
        from agents.runs.control import start_run

        thread = self._run.conversation_id if self._run else None
        run = start_run(self.scope, message=message, conversation_id=thread, wake_worker=False)
        return self._perform(run)

    def resume(self, *, approved: bool | None = None, answer: str | None = None) -> dict[str, Any]:
        """Answer the pause at which the last reply stopped."""
        from agents.runs.control import resume_run
        from agents.runs.summary import summarise_run

        pause = summarise_run(self._run)["pause"] if self._run else None
        if pause is None:
            raise ValueError("This conversation is not paused.")
        token = pause["token"]
        run = resume_run(
            self.scope, token=token, approved=approved, answer=answer, wake_worker=False
        )
        return self._perform(run)

    def _perform(self, run: Any) -> dict[str, Any]:
        from agents.runs.conversations import find_run
        from agents.runs.summary import summarise_run
        from agents.worker.runner import perform_run

        perform_run(run.tenant_id, run.pk)
        self._run = find_run(self.scope, run.pk)
        return summarise_run(self._run)


@pytest.fixture(scope="session")
def symfonic_database() -> Iterator[None]:
    from django.test.utils import setup_databases

    from symfonic_site.database.setup import close_connections
    from symfonic_site.services.embedded import running_services

    with running_services():
        setup_databases(verbosity=0, interactive=False, serialized_aliases=[])
        yield
        close_connections()


@pytest.fixture
def new_chat(symfonic_database: None) -> Callable[..., Chat]:
    """`new_chat(domain, user_id=)` begins a conversation. A test has one tenant for each domain."""
    from agents.domains import get_domain
    from tenants.models import Role, Tenant
    from tenants.people import get_or_create_person
    from tenants.provisioning import create_tenant
    from tenants.scope import Scope

    tenants: dict[str, Tenant] = {}

    def begin(domain: str, *, user_id: str = "tester") -> Chat:
        if domain not in tenants:
            name = get_domain(domain).name
            tenants[domain] = create_tenant(slug=uuid4().hex, name="Test", domain=name)
        tenant = Scope(tenants[domain].pk)
        return Chat(Scope(tenant.tenant_id, get_or_create_person(tenant, user_id).pk, Role.ADMIN))

    return begin
