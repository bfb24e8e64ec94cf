"""Every route, and a victim whose private rows fill its parameters."""

from dataclasses import dataclass
from itertools import product
from uuid import uuid4

from django.apps import apps
from django.contrib.auth.models import User
from django.utils.http import urlsafe_base64_encode
from django.utils.regex_helper import normalize

from agents.kernel.pauses import Pause
from agents.models import RunPause
from agents.playbooks.control import cancel_performance, start_performance
from agents.playbooks.library import approve_playbook, save_playbook
from agents.runs import transitions
from agents.runs.attachments import attach_files, clean_files
from agents.runs.control import start_run
from memory.consolidation.reports import queue_report
from memory.documents.library import add_document
from memory.files.uploads import Upload
from memory.models import Report
from store_copilot.importing.jobs import import_file
from store_copilot.stock.purchase_orders import create_orders
from tenants.invitations import invite
from tenants.keys import create_key, key_scope
from tenants.models import Job, Person
from tenants.people import customer_scope
from tenants.scope import scoped
from tests.agents.pages.members import Member, pausing, reply
from tests.memory.api.conftest import Caller
from tests.support.files import image


@dataclass(frozen=True)
class Route:
    template: str  # Such as "/chats/%(conversation_id)s".
    parameters: tuple[str, ...]


def routes_of(patterns, prefix=""):
    for pattern in patterns:
        regex = prefix + pattern.pattern.regex.pattern.removeprefix("^")
        if hasattr(pattern, "url_patterns"):
            yield from routes_of(pattern.url_patterns, regex)
        else:
            template, parameters = normalize(regex)[0]
            yield Route(f"/{template}", tuple(parameters))


class Victim(Member):
    """`private` marks what is theirs alone, and `inside` what their whole tenant may see."""

    def __init__(self, membership):
        super().__init__(membership)
        self.private, self.inside = f"private{uuid4().hex[:8]}", f"inside{uuid4().hex[:8]}"
        words, user = f"My word is {self.private}.", membership.user
        User.objects.filter(pk=user.pk).update(email=f"{self.private}@example.com")
        self.key = create_key(self.scope, role="member", membership=membership, name=words)
        api = Caller(self.key)
        layers = {
            "semantic": {},
            "episodic": {},
            "working": {},
            "procedural": {"name": self.private, "steps": [words]},
            "prospective": {"due_at": "2099-01-01T09:00:00Z"},
        }
        self.memories = [
            api.post(f"/memories/{layer}", content=words, **fields)["id"]
            for layer, fields in layers.items()
        ]
        self.edge = {"source_id": self.memories[0], "target_id": self.memories[1]}
        link = api.post("/edges", relation=self.private, **self.edge)
        admin = Caller(create_key(self.scope, role="admin"))
        admin.post("/store/products", sku="SKU-1", name=self.inside, price="1.00")
        self.run = self.past_run(words, reply(words))
        paused = self.past_run(words, pausing("approval", words), transitions.pause)
        invitation, _ = invite(
            self.scope, inviter=membership, email=f"{self.private}@example.org", role="member"
        )
        document, _ = add_document(
            self.scope, upload=Upload("a.txt", f"My word: {self.inside}".encode())
        )
        sale = b"Date,SKU,Price\n2025-03-03,SKU-1,1.00"
        _, imported = import_file(self.scope, content=sale, name=f"{self.inside}.csv")
        [order] = create_orders(self.scope, quantities={"SKU-1": 6})
        beat = {"step": self.inside, "level": 3, "instrument": "analyze", "directive": "{problem}"}
        playbook = save_playbook(self.scope, definition={"name": "routine", "beats": [beat]})
        playbook = approve_playbook(self.scope, playbook_id=playbook.pk)
        with scoped(self.scope):
            performance = start_performance(self.scope, playbook=playbook, problem=words, go=True)
            cancel_performance(self.scope, performance_id=performance.pk)
            [file] = attach_files(self.run, clean_files([Upload(self.private, image())]))
            report = queue_report(self.scope)
            Report.objects.update(status="completed")
            token = RunPause.objects.get().token
            self.name = Person.objects.get(pk=self.scope.person_id).external_id
        customers = self._add_customer()
        self.ids = {
            "approval_id": [customers["approval"]],
            "batch_id": [customers["batch"]],
            "approval_token": [f"{membership.tenant_id.hex}.{token}"],
            "block_name": ["tone"],
            "conversation_id": [
                self.run.conversation_id,
                paused.conversation_id,
                self.customers_run.conversation_id,
            ],
            "document_id": [document.pk],
            "end": [len(words)],
            "file_id": [file.ref],
            # The link itself would entitle its holder, so this is what the database keeps of it.
            "invitation_token": [f"{membership.tenant_id.hex}.{invitation.digest}"],
            "id": [user.pk],
            "import_id": [imported.pk],
            "invitation_id": [invitation.pk],
            "key_id": [key_scope(self.key).key_id],
            "link_id": [link["id"]],
            "membership_id": [membership.pk],
            "memory_id": [*self.memories, customers["memory"]],
            "node_id": self.memories[:1],
            "order_id": [order.pk],
            "performance_id": [performance.pk],
            "playbook_name": [playbook.slug],
            "report_id": [report.pk],
            "run_id": [self.run.pk, paused.pk, self.customers_run.pk],
            "sku": ["SKU-1"],
            "slug": [membership.tenant.slug],
            "start": [0],
            "tenant_id": [membership.tenant_id],
            "token": [token],
            "uidb64": [urlsafe_base64_encode(str(user.pk).encode())],
        }

    def _add_customer(self):
        """Staff may read `customers_word` beside a request, and no other customer may."""
        self.customers_word = f"customer{uuid4().hex[:8]}"
        key, said = create_key(self.scope, role="customer"), f"My word is {self.private}."
        backend, messages = Caller(key), [{"role": "user", "content": said}]
        batch = backend.post("/memories/messages", 200, user_id="customer", messages=messages)
        scope = customer_scope(key_scope(key), "customer", create=True)
        request = Pause(
            kind="approval", tool_call_id="c", tool_name="refund", arguments={}, summary="Refund"
        )
        with scoped(scope):
            run = self.customers_run = start_run(
                scope, message=self.customers_word, wake_worker=False
            )
            transitions.complete(run)
            # It is decided already, since any member may decide on one that waits.
            approval = run.approvals.create(
                id=uuid4(),
                tenant_id=scope.tenant_id,
                request=request.model_dump(mode="json"),
                status="declined",
                expires_at=run.created_at,
                decided_at=run.created_at,
            )
        memory = backend.fact(said, user_id="customer")
        return {"approval": approval.pk, "batch": batch["id"], "memory": memory}

    def paths(self, route):
        values = [self._values(route, name) for name in route.parameters]
        return [
            route.template % dict(zip(route.parameters, chosen, strict=True))
            for chosen in product(*values)
        ]

    def rows(self):
        """Every row of the tenant, and the account, by table and key."""
        with scoped(self.scope):
            return {
                (model._meta.label, row["pk"]): row
                for model in apps.get_models()
                if model is not Job  # The workers take rows from it all the time.
                for row in self._rows_of(model).values("pk", *_columns(model))
            }

    def _rows_of(self, model):
        if model is User:
            return User.objects.filter(pk=self.membership.user_id)
        rows = model._default_manager
        if not hasattr(model, "privacy"):
            return rows.none()
        return model.privacy.rows(model, self.scope.tenant_id, None)

    def _values(self, route, name):
        if name != "object_id":
            assert name in self.ids, f"Give Victim a row for `{name}`, of {route.template}."
            return self.ids[name]
        model = apps.get_model(*route.template.split("/")[2:4])
        with scoped(self.scope):
            found = list(self._rows_of(model).values_list("pk", flat=True)[:1])
        # Where the victim has no row, the view is still walked, with an id that nobody has.
        return found or [model._meta.pk.get_default() or 2**31 - 1]


def _columns(model):
    return [field.attname for field in model._meta.concrete_fields]
