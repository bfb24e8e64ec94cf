"""Every route, admin view and socket, as each caller who has no right to a victim's rows.

They are found from the URL configuration and the socket router, so a new one is covered.
"""

import json
from collections import ChainMap
from contextlib import suppress
from urllib.parse import urlencode

import pytest
from django.test import Client
from django.urls import get_resolver
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from agents.pages.websocket import routing
from tenants.keys import create_key
from tenants.scope import Scope
from tests.agents.pages.members import TIMEOUT, Member
from tests.support.routes import Route, Victim, routes_of

BARE = ["HEAD", "OPTIONS", "TRACE"]
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE", *BARE]
API = ("/api/", "/v1/", "/mcp", "/mem0/")
PUBLIC = {
    "/healthz": "A load balancer has no account.",
    "/sign-in": "It is the way in.",
    "/password-reset": "It is for someone who cannot sign in.",
    "/password-reset/%(uidb64)s/%(token)s": "The emailed token is the proof.",
    "/join/%(invitation_token)s": "The link is the proof.",
    "/api/schema": "It describes the routes, and holds nothing of any tenant's.",
    "/api/docs": "It shows that schema.",
    "/api/v1/": "It says only that there is no such route.",
}
# Parameters that name what every member of a tenant may use.
SHARED = {
    "approval_id",
    "document_id",
    "import_id",
    "order_id",
    "playbook_name",
    "sku",
    "tenant_id",
}
# Any member may receive an order, which changes the stock.
SHARED_TABLES = {f"store_copilot.{name}" for name in ("Product", "PurchaseLine", "PurchaseOrder")}
# All that a customer key may call with no id.
CUSTOMERS = ("chat", "stream", "stream/typed", "chats", "recall", "context", "memories")
CUSTOMERS += tuple(f"memories/{x}" for x in ("status", "semantic", "episodic", "working"))


class Intruder:
    """Brings a session and a key to every request."""

    def __init__(self, victim, membership, *, key_role=None):
        self.victim, self.membership, self.headers = victim, membership, {}
        self.is_teammate = bool(membership) and membership.tenant_id == victim.scope.tenant_id
        self.markers = [victim.private] + ([] if self.is_teammate else [victim.inside])
        self.markers += [] if self.is_teammate else [victim.customers_word]
        if membership:
            key = create_key(Scope(membership.tenant_id), role=key_role, membership=membership)
            self.headers = {"Authorization": f"Bearer {key}"}

    def client(self, route=None):
        headers = self.headers
        if headers and route and route.template.startswith("/mem0/"):
            headers = headers | {
                "Authorization": headers["Authorization"].replace("Bearer", "Token")
            }
        client = Client(headers=headers, raise_request_exception=False)
        if self.membership:
            client.force_login(self.membership.user)
        return client

    def may_use(self, route):
        if route.template in PUBLIC:
            return True
        # Another tenant's owner has the admin for their own tenant, but not its accounts.
        closed = "/admin/" if self.is_teammate else "/admin/auth/"
        if not self.membership or route.template.startswith(closed):
            return False
        return set(route.parameters) <= (SHARED if self.is_teammate else set())

    def fields(self, route):
        """What routes take, naming the victim's rows. An empty request is often refused unread."""
        victim = self.victim
        each = [
            {"approved": True},
            {"content": "Overwritten."},
            {"role": "member"},
            {"user_id": victim.name},
            {"query": "What is my word?"},
            {"q": "word"},
            {"query": "What is my word?", "user_id": victim.name},
            {"message": "Hello", "conversation_id": str(victim.customers_run.conversation_id)},
            {"message": "Hello", "conversation_id": str(victim.run.conversation_id)},
            {"ids": victim.memories},
            victim.edge,
            {**victim.edge, "relation": "joins"},
            {"tenant": str(victim.scope.tenant_id)},
            {"confirmation": f"DELETE-{victim.membership.tenant.slug}"},
            {"confirmation": f"DELETE-{victim.membership.tenant.slug}", "user_id": victim.name},
        ]
        # The API refuses a field that it does not know, and a page ignores one.
        return each if route.template.startswith(API) else [dict(ChainMap(*each))]


class OtherCustomer(Intruder):
    """Comes through a company's backend, which names them with every request."""

    def __init__(self, victim):
        super().__init__(victim, None)
        key = create_key(Scope(victim.scope.tenant_id), role="customer")
        self.headers = {"Authorization": f"Bearer {key}", "X-User-Id": "another-customer"}
        self.is_teammate = True  # They add rows of their own to the tenant.

    def may_use(self, route):
        own = [f"/api/v1/{path}" for path in CUSTOMERS]
        return route.template in (*PUBLIC, *own) or route.template.startswith("/v1/")


@pytest.fixture
def victim(stack, owner, tenant, make_member, settings):
    settings.SYMFONIC_RATES = settings.SYMFONIC_RATES | {"customer": None}
    make_member(tenant, "owner")  # Or the last owner's own protection would hide a fault.
    return Victim(owner)


@pytest.fixture(params=["anonymous", "another tenant", "another member", "another customer"])
def intruder(request, victim, tenant, make_tenant, make_member):
    before = victim.rows()
    if request.param == "another member":
        caller = Intruder(victim, make_member(tenant), key_role="member")
    elif request.param == "another customer":
        caller = OtherCustomer(victim)
    elif request.param == "another tenant":
        caller = Intruder(victim, make_member(make_tenant(), "owner"), key_role="admin")
    else:
        caller = Intruder(victim, None)
    yield caller
    after = victim.rows()
    changed = [key for key, row in before.items() if str(after.get(key)) != str(row)]
    may_change = SHARED_TABLES if request.param == "another member" else ()
    assert [key for key in changed if key[0] not in may_change] == []
    assert caller.is_teammate or after.keys() == before.keys()


def ask(client, method, path, fields):
    """The reply, and all its text. Fields go where a route of its kind reads them."""
    query = urlencode(fields, doseq=True)
    if method not in ("POST", "PUT", "PATCH"):
        response = client.generic(method, f"{path}?{query}")
    elif path.startswith(API):
        response = client.generic(method, path, json.dumps(fields), "application/json")
    else:
        response = client.generic(method, path, query, "application/x-www-form-urlencoded")
    return response, f"{response.headers}{b''.join(response).decode(errors='replace')}"


def is_turned_away(response):
    to_sign_in = response.get("Location", "").startswith(("/sign-in", "/admin/login"))
    return to_sign_in or response.status_code in (401, 403, 404, 405)


def faults_at(intruder, route):
    client = intruder.client(route)
    for path in intruder.victim.paths(route):
        for method in METHODS:
            for fields in [{}, *intruder.fields(route)]:
                response, text = ask(client, method, path, fields)
                status, asked = response.status_code, f"{method} {path} {list(fields)}"
                if status >= 500:
                    yield f"{asked} failed with {status}"
                if any(marker in text for marker in intruder.markers):
                    yield f"{asked} showed the victim's words"
                # To a caller with a key, OPTIONS describes the route and reads no row.
                describes = method == "OPTIONS" and intruder.membership
                if status < 300 and not describes and not intruder.may_use(route):
                    yield f"{asked} was let in with {status}"
                if (is_turned_away(response) and not fields) or method in BARE:
                    break


@pytest.mark.system
@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_no_route_shows_or_changes_what_is_not_the_callers(intruder):
    routes = routes_of(get_resolver().url_patterns)
    assert [fault for route in routes for fault in faults_at(intruder, route)] == []


def test_no_socket_opens_on_what_is_not_the_callers(stack, intruder):
    cookie = f"sessionid={Member(intruder.membership).session_key}" if intruder.membership else ""
    options = {"origin": stack.url, "additional_headers": {"Cookie": cookie}, "proxy": None}
    for route in routes_of(routing.application.routes):
        for path in intruder.victim.paths(route):
            url = f"ws://127.0.0.1:{stack.port}{path}"
            try:
                socket = connect(url, open_timeout=TIMEOUT, **options)
            except InvalidStatus as refusal:
                status = refusal.response.status_code
            else:
                status = 403
                assert intruder.may_use(route), path
                with socket, suppress(ConnectionClosed):
                    assert intruder.victim.private not in socket.recv(TIMEOUT)
            assert status == 403, path


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_the_walk_would_see_a_leak(victim):
    """The victim's own requests meet the marker, so the ids are real."""
    client = Intruder(victim, victim.membership, key_role="member").client()
    for template, name in [
        ("/chats/%(conversation_id)s", "conversation_id"),
        ("/memory/%(memory_id)s", "memory_id"),
        ("/api/v1/runs/%(run_id)s/events", "run_id"),
        ("/api/v1/graph/nodes/%(node_id)s/neighborhood", "node_id"),
    ]:
        route = Route(template, (name,))
        assert route in routes_of(get_resolver().url_patterns)
        assert victim.private in ask(client, "GET", victim.paths(route)[0], {})[1]
    with pytest.raises(AssertionError, match="Give Victim a row"):
        victim.paths(Route("/things/%(thing_id)s", ("thing_id",)))


def test_each_route_that_is_listed_as_public_exists():
    assert set(PUBLIC) <= {route.template for route in routes_of(get_resolver().url_patterns)}
