"""One story, as it starts the whole application: a team's package, settings and user model."""

import json
import re
from uuid import UUID

import httpx2
import pytest
from websockets.sync.client import connect

from tests.agents.pages.members import read_until
from tests.support.apart import free_port

pytestmark = pytest.mark.system

PASSWORD = "correct horse battery"
FILES = {
    "settings.py": """
from symfonic_site.settings import *

AUTH_USER_MODEL = "crew.Account"
ROOT_URLCONF = "crew.urls"
""",
    "models.py": """
from uuid import uuid4

from django.contrib.auth.models import AbstractBaseUser, BaseUserManager, PermissionsMixin
from django.db import models

from agents.domains import Privacy, TenantModel, isolated


class Account(AbstractBaseUser, PermissionsMixin):
    uuid = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    address = models.EmailField("email address", unique=True)
    is_active = models.BooleanField(default=True)

    objects = BaseUserManager()
    USERNAME_FIELD = EMAIL_FIELD = "address"
""",
    "urls.py": """
from django.contrib import admin
from django.urls import path

from symfonic_site.urls import urlpatterns

urlpatterns = [*urlpatterns, path("django-admin/", admin.site.urls)]
""",
    "tools.py": '''
import sys

from agents import Given, tool
from agents.domains import Person, Scope


@tool(effect="read", examples=["Who is asking?"])
def opening_hours(scope: Given[Scope], person: Given[Person]) -> list:
    """Says who asks, and where this runs."""
    return [scope.tenant.slug, person.external_id, __file__, "--queues=turns" in sys.argv]
''',
}
# Added after the first migration, which must hold the user model alone.
LATER_FILES = {
    "models.py": FILES["models.py"]
    + """

class Boat(TenantModel):
    name = models.CharField(max_length=40)
    privacy = Privacy()

    class Meta:
        constraints = [*isolated(), models.UniqueConstraint(fields=["tenant", "name"], name="one")]
""",
    "admin.py": """
from django.contrib import admin

from crew.models import Boat


@admin.register(Boat)
class BoatAdmin(admin.ModelAdmin):
    list_display = ["name"]
""",
}
PROMOTE = "from crew.models import Account; Account.objects.update(is_superuser=True)"


class Browser(httpx2.Client):
    def submit(self, page, action=None, **fields):
        """As a form on that page would, with its hidden fields."""
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.get(page).text)
        return self.post(action or page, data=dict(hidden) | fields)


def test_an_installed_domain_answers_through_a_worker_under_its_own_user_model(
    terminal, installation
):
    folder, port = installation.folder, free_port()
    terminal("symfonic startdomain crew")
    for files in (FILES, LATER_FILES):
        for name, text in files.items():
            (folder / "crew" / "crew" / name).write_text(text)
        terminal(
            "cd crew; SYMFONIC_APPS=crew symfonic makemigrations crew --settings=crew.settings"
        )
    made = terminal("""
        cd crew
        export DJANGO_SETTINGS_MODULE=crew.settings
        pip install . >&2
        cd .. && rm -r crew
        symfonic create_tenant yard --domain crew --owner owner@example.com --json
    """)
    own = {"PYTHONPATH": str(folder / "site")}
    serve = installation.manage("serve", "--settings=crew.settings", "--port", port, **own)
    url = f"http://127.0.0.1:{port}"
    serve.wait_for(url)
    installation.manage("shell", "--settings=crew.settings", "-c", PROMOTE, **own).finish()
    options = {"base_url": url, "trust_env": False, "follow_redirects": True, "timeout": 120}

    with Browser(**options) as owner, Browser(**options) as guest:
        wrong = owner.submit("/sign-in", username="owner@example.com", password="wrong")
        assert "That email address and password do not match" in wrong.text
        owner.submit(
            "/sign-in", username="owner@example.com", password=json.loads(made)["password"]
        )
        invited = owner.submit("/settings/members", email="guest@example.com", role="member")
        link = re.search(r"/join/[\w.-]+", invited.text)[0]
        assert (
            "guest@example.com" in guest.submit(link, password1=PASSWORD, password2=PASSWORD).text
        )

        chat = guest.submit("/", "/chats/new", message="Who is asking?").json()["url"]
        with connect(
            f"ws://127.0.0.1:{port}/ws/chat/{chat.rpartition('/')[2]}?format=json",
            origin=url,
            additional_headers={"Cookie": f"sessionid={guest.cookies['sessionid']}"},
            proxy=None,
        ) as socket:
            run = read_until(socket, "response_complete")[-1]["run"]
        slug, user_id, source, in_worker = json.loads(run["tool_calls"][0]["result"])
        assert (slug, source, in_worker) == ("yard", str(folder / "site/crew/tools.py"), True)
        key = UUID(user_id.removeprefix("member:"))

        for page in ("/settings/keys", "/settings/members", "/settings/account"):
            assert guest.get(page).status_code == 200
        change = {"change": "email", "current": PASSWORD}
        taken = guest.submit("/settings/account", email="owner@example.com", **change)
        assert "Another account has that email address." in taken.text
        for page in (
            "crew/account/?q=guest",
            f"crew/account/{key}/change/",
            "agents/conversation/",
        ):
            assert "guest@example.com" in owner.get(f"/admin/{page}").text
        passwords = {"password1": PASSWORD, "password2": PASSWORD, "usable_password": "true"}
        added = owner.submit("/admin/crew/account/add/", address="new@example.com", **passwords)
        assert added.url.path.endswith("/change/")
        boats = "/admin/crew/boat/"
        assert "was added" in owner.submit(f"{boats}add/", name="Puffin").text
        assert "already exists" in owner.submit(f"{boats}add/", name="Puffin").text
        for mount in ("admin", "django-admin"):
            assert "Boats" in owner.get(f"/{mount}/").text
            assert "Puffin" in owner.get(f"/{mount}/crew/boat/").text
        assert guest.get(boats).status_code == 403
        assert "was deleted" in owner.submit(f"{boats}1/delete/", post="yes").text
        bearer = {"Authorization": f"Bearer {json.loads(made)['api_key']}"}
        exported = owner.get("/api/v1/tenants/me/export", headers=bearer).json()
        assert exported["accounts"][1]["username"] == "guest@example.com"

    serve.process.terminate()
    assert "Traceback" not in serve.finish().stderr
