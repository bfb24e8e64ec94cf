"""Real rows for schemathesis to name."""

from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from agents.kernel.pauses import Pause
from agents.models import Approval
from store_copilot.models import Connection
from store_copilot.sync.addresses import DSN_CIPHER
from tenants.keys import create_key
from tenants.scope import Scope, scoped
from tests.support.files import image
from tests.support.model_server import Reply
from tests.support.turns import chat


def seed(api, stack, owner):
    """Values by parameter, under patterns of "METHOD /path". A later pattern overrides."""
    tenant = owner.tenant

    def post(path, **body):
        return api.post(path, json=body).raise_for_status().json()

    def upload(path, name, content, field="file", **data):
        return api.post(path, files={field: (name, content)}, data=data).raise_for_status().json()

    def memory(layer, content, **fields):
        return post(f"/memories/{layer}", content=content, **fields)["id"]

    def edge(relation):
        return post("/edges", source_id=fact, target_id=episode, relation=relation)["id"]

    def sales(days_ago, **options):
        day = tenant.today() - timedelta(days_ago)
        rows = f"Date,SKU,Quantity,Price\n{day} 10:00,OAT-9,2,1.90\n{day} 11:00,OAT-9,1.5,1.90"
        return upload("/store/imports", "sales.csv", rows.encode(), **options)["id"]

    def order():
        return post("/store/orders", lines=[{"sku": "OAT-9", "quantity": 6}])["results"][0]["id"]

    def playbook(name):
        beat = {"step": "Stock", "level": 2, "instrument": "analyze", "directive": "What is low?"}
        return post("/playbooks", name=name, beats=[beat])["slug"]

    fact, episode = memory("semantic", "We open at 8."), memory("episodic", "It rained yesterday.")
    memory("working", "Counting the shelf.")
    memory("prospective", "Count the crates.", on_event="delivery", user_id="ana")
    post("/events", name="delivery", user_id="ana")
    post("/store/products", sku="OAT-9", name="Oat milk", price="1.90", stock=3, reorder_level=5)
    api.put("/admin/prompt-blocks/tone", json={"text": "Be brief."}).raise_for_status()
    run = upload("/chat", "shelf.png", image(), "attachments", message="Look", user_id="ana")
    stack.model.script(Reply(calls=[("update_stock", {"product": "OAT-9", "change": 2})]))
    paused = chat(api, "Add 2 oat milk.", user_id="ana")
    stack.model.script(Reply(calls=[("update_stock", {"product": "OAT-9", "change": 3})]))
    stopped = post(f"/runs/{chat(api, 'Add 3 oat milk.', user_id='ana')['id']}/cancel")
    post(f"/playbooks/{playbook('used')}/approve")
    with scoped(scope := Scope(tenant.pk)):
        Connection.objects.create(tenant=tenant, sealed_dsn=DSN_CIPHER.encrypt(scope, "no address"))
    stack.model.script(Reply("I have asked."))
    with stack.client(create_key(scope, role="customer")) as backend:
        asked = chat(backend, "Refund me.", user_id="customer")["id"]
    request = Pause(kind="approval", tool_call_id="c", tool_name="refund", arguments={}, summary="")
    with scoped(scope):
        approval = Approval.objects.create(
            id=uuid4(),
            tenant=tenant,
            run_id=asked,
            request=request.model_dump(mode="json"),
            expires_at=timezone.now() + timedelta(days=1),
        )
    said = [{"role": "user", "content": "I live in Leeds."}]
    return {
        "": {
            "approval_id": str(approval.pk),
            "batch_id": post("/memories/messages", user_id="ana", messages=said)["id"],
            "block_name": "tone",
            "confirmation": f"DELETE-{tenant.slug}",
            "conversation_id": run["conversation_id"],
            "document_id": upload("/documents", "a.txt", b"Returns take 28 days.")["id"],
            "fact_id": fact,
            "file_id": run["attachments"][0]["id"],
            "import_id": sales(1),
            "link_id": edge("ABOUT"),
            "memory_id": fact,
            "node_id": fact,
            "order_id": order(),
            "performance_id": post("/playbooks/used/performances")["id"],
            "playbook_name": "used",
            "report_id": post("/memory/consolidate")["id"],
            "run_id": run["id"],
            "sku": "OAT-9",
            "slug": tenant.slug,
            "source_id": fact,
            "target_id": episode,
            "token": paused["pause"]["token"],
            "user_id": "ana",
        },
        "/runs/.*/retry": {"run_id": stopped["id"]},
        "/procedures": {"memory_id": memory("procedural", "Restock.", steps=["Count", "Order"])},
        "/playbooks/.*/reject": {"playbook_name": playbook("unwanted")},
        "POST .*/products": {"sku": "NEW-1"},
        "/orders/.*/receive": {"order_id": order()},
        "/orders/.*/cancel": {"order_id": order()},
        "/reminders": {"memory_id": memory("prospective", "Renew.", due_at="2099-01-01")},
        "/memories/bulk-delete": {"ids": memory("episodic", "A van came.")},
        "/edges/bulk-delete": {"ids": edge("NEAR")},
        "DELETE .*/memories": {"memory_id": memory("episodic", "A bus came.")},
        "DELETE .*/chats": {"conversation_id": chat(api, user_id="ana")["conversation_id"]},
        "DELETE .*/imports": {"import_id": sales(2, dry_run="true")},
        "/imports/.*/undo": {"import_id": sales(3)},
    }
