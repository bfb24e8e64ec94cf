"""A shop with something in every list, for tests that go through all the pages."""

from decimal import Decimal
from itertools import count

from django.utils import timezone

from agents.inbox.deliveries import deliver
from agents.kernel import events as e
from agents.kernel.messages import Context
from agents.models import ModelCall
from agents.playbooks.control import cancel_performance, start_performance
from agents.playbooks.library import approve_playbook, save_playbook
from agents.prompts.blocks import save_block
from agents.runs import transitions
from memory.consolidation.reports import queue_report
from memory.documents.library import add_document
from memory.files.uploads import Upload
from memory.models import Change, Memory, Report
from memory.reminders import Occurrence
from memory.store.episodes import Episode
from memory.store.writes import write_memory
from store_copilot.stock.purchase_orders import create_orders
from tenants.invitations import invite
from tenants.keys import create_key
from tenants.scope import Scope, scoped
from tests.agents.pages.members import Member, calling, reply
from tests.memory.api.conftest import Caller
from tests.store_copilot.shop import bring, stock


class FullShop(Member):
    """Its owner. `ids` names the first row of each kind, for an address to be formatted with."""

    def __init__(self, owner, make_member):
        super().__init__(owner)
        self.api = Caller(create_key(self.scope, role="admin"))
        self.ids = {"slug": owner.tenant.slug}
        self._make_member = make_member
        self._numbers = count(1)
        self.grow()

    def grow(self):
        """One more of everything."""
        n = next(self._numbers)
        for add in (self._access, self._trade, self._memories, self._talk, self._plans):
            add(n)

    def _first(self, name, pk):
        return self.ids.setdefault(name, pk)

    def _access(self, n):
        teammate = self._make_member(self.membership.tenant)
        create_key(self.scope, role="member", membership=teammate, name=f"Till {n}")
        invite(self.scope, inviter=self.membership, email=f"{n}@example.org", role="member")

    def _trade(self, n):
        stock(self.scope, f"Tea {n}", f"T{n}", count=2, category=f"Shelf {n}", reorder_level=5)
        sale = f"{self.scope.tenant.today()} 00:00,T{n},1,2.50,{n}"
        self._first("import", bring(self.scope, "Date,SKU,Qty,Price,Order", sale).pk)
        self._first("order", create_orders(self.scope, quantities={f"T{n}": 1})[0].pk)

    def _memories(self, n):
        said = write_memory(self.scope, Episode(f"Word {n}", speaker="user", thread="t")).memory
        fact = self.api.fact(f"Supplier {n} delivers on day {n}", label="SUPPLIER")
        self._first("episode", said.pk)
        other = self.api.fact(f"Shelf {n} holds {n} teas")
        self.api.post("/edges", source_id=self._first("fact", fact), target_id=other, relation="r")
        steps = {"name": f"Routine {n}", "steps": [f"Count shelf {n}"]}
        self._first("skill", self.api.post("/memories/procedural", content=f"{n}", **steps)["id"])
        due = {"content": f"Cash up {n}", "due_at": "2099-01-01T09:00:00Z"}
        reminder = self.api.post("/memories/prospective", **due)["id"]
        text = f"# Policy {n}\n\nRefunds take {n} days.".encode()
        self._first("document", add_document(self.scope, upload=Upload(f"{n}.md", text))[0].pk)
        with scoped(self.scope):
            fired = Occurrence(Memory.objects.get(pk=reminder), timezone.now())
            deliver(Scope(self.scope.tenant_id), fired)
            report = self._first("report", queue_report(self.scope).pk)
            Report.objects.update(status="completed")
            change = {"phase": "strengthen", "action": "update", "reason": "It is often recalled."}
            Change.objects.create(**self._own, **change, report_id=report, memory_id=fact)

    def _talk(self, n):
        events = [
            e.ContextEvent(context=(Context(kind="memory", text="", ref=self.ids["fact"]),)),
            *calling("list_low_stock"),
            e.ToolResultEvent(tool_call_id="c", tool_name="list_low_stock", result="Tea"),
            *reply("| Product | Stock |\n|---|--:|\n| Tea | 2 |"),
        ]
        failed = self.past_run(f"Fail {n}", [], lambda run: transitions.fail(run, "broke", "No."))
        run = self.past_run(f"Ask {n}", events, within=self._first("chat", failed.conversation_id))
        self._first("run", run.pk)
        call = {"purpose": "turn", "model": f"model-{n}", "outcome": "completed"}
        with scoped(self.scope):
            for each in (failed, run):
                ModelCall.objects.create(**self._own, **call, run_id=each.pk, cost_usd=Decimal(n))

    def _plans(self, n):
        self._first("block", save_block(self.scope, name="tone", text=f"Use {n} words.").pk)
        save_block(self.scope, name=f"rule-{n}", text="Be kind.")
        beat = {"step": "Look", "level": 3, "instrument": "analyze", "directive": "Look."}
        draft = save_playbook(self.scope, definition={"name": f"plan-{n}", "beats": [beat]})
        playbook = approve_playbook(self.scope, playbook_id=draft.pk)
        redraft = {"name": "redrafted", "description": f"Try {n}", "beats": [beat]}
        self._first("playbook", save_playbook(self.scope, definition=redraft).pk)
        with scoped(self.scope):
            performance = start_performance(self.scope, playbook=playbook, go=True)
            cancel_performance(self.scope, performance_id=performance.pk)
        self._first("performance", performance.pk)

    @property
    def _own(self):
        return {"tenant_id": self.scope.tenant_id}
