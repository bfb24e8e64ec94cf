"""A few past conversations, so that the demo has something to consolidate. No model is called."""

from datetime import datetime, time, timedelta

from django.conf import settings

from agents.kernel.agent import Agent
from agents.kernel.messages import Context, Message
from agents.kernel.phases import Attach, Capability, Turn
from agents.kernel.results import Result
from agents.providers.offline import OfflineProvider
from agents.runs.conversations import conversations_of
from agents.runs.transcripts import import_conversation
from agents.worker.consolidation import consolidate_now
from memory.index.embedding import default_embedder
from memory.store.facts import Fact
from memory.store.writes import write_memories
from store_copilot.tools.registry import TOOLS
from tenants.models import AuditEntry
from tenants.scope import Scope, scoped

# Days ago, and what was said. The owner's habit of three questions becomes a draft skill.
CONVERSATIONS = [
    (23, ["What is running low?", "What sold best last week?", "Chart sales for the last 14 days"]),
    (19, ["The bakery order goes to Mill Lane Bakery by noon", "What was my revenue yesterday?"]),
    (16, ["Which products are low on stock?", "Top sellers last week", "Chart sales this month"]),
    (12, ["How much is the sourdough?", "Mill Lane Bakery is closed on bank holidays"]),
    (9, ["Anything running low?", "What sold best last week?", "Chart sales for the last 30 days"]),
]
FACTS = [
    ("SUPPLIER", "Mill Lane Bakery supplies the bread and pastries"),
    ("SUPPLIER", "The bakery order goes to Mill Lane Bakery by noon"),
    ("STORE", "Deliveries come on Tuesday"),
    ("STORE", "Deliveries come on Tuesdays"),
    ("STORE", "The shop closes at 4pm on Sundays"),
]


class _FixedClock(Capability):
    def __init__(self, at: datetime) -> None:
        self.at = at

    def assemble_prompt(self, turn: Turn) -> Attach:
        return Attach([Context(kind="clock", text=f"{self.at:%Y-%m-%d %H:%M, %A}", trusted=True)])


def seed_demo_conversations(scope: Scope) -> None:
    """Once for a shop, as the scope's person. What the owner deletes is not seeded again."""
    with scoped(scope):
        seeded = AuditEntry.objects.filter(tenant=scope.tenant_id, action="conversation.imported")
        if seeded.exists() or conversations_of(scope).exists():
            return
    provider = OfflineProvider(embed=default_embedder().embed, folder=settings.SYMFONIC_MODEL_CACHE)
    talks = []
    for days, messages in CONVERSATIONS:
        at = datetime.combine(
            scope.tenant.today() - timedelta(days), time(8, 30), scope.tenant.zone
        )
        agent = Agent(provider, TOOLS, [_FixedClock(at)], given=[scope])
        history: tuple[Message, ...] = ()
        turns: list[Result] = []
        for message in messages:
            turns.append(agent.run(message, history=history))
            history = turns[-1].messages
        talks.append((at, turns))
    with scoped(scope):
        for at, turns in talks:
            import_conversation(scope, turns=turns, started_at=at)
        first = talks[0][0]
        write_memories(
            scope, [Fact(text, label=label, shared=True, valid_from=first) for label, text in FACTS]
        )
    consolidate_now(Scope(scope.tenant_id), with_model=False)
