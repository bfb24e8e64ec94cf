"""The tools that write memories: `remember`, with those for forgetting and reminders."""

from collections.abc import Collection
from dataclasses import dataclass

from django.utils import timezone

from agents.capabilities.memory.episodes import TurnRecord
from agents.capabilities.memory.forget import ForgetTool
from agents.capabilities.memory.reminders import ReminderTools
from agents.kernel.tools import Tool, ToolOutput, tool
from agents.tool_errors import as_tool_errors
from memory.extraction.extractor import related_facts
from memory.extraction.findings import covers
from memory.extraction.supersession import Conflict, assess
from memory.extraction.writer import label_of, may_share, write_fact
from memory.prompt_text import prompt_text
from memory.store.facts import Fact
from memory.store.queries import find_memory
from memory.text.citations import cite

_REMEMBER_EXAMPLES = [
    "Remember that {fact...:we close early on Wednesdays}",
    "(do not forget|keep in mind|bear in mind) that {fact...}",
]


@dataclass(frozen=True)
class MemoryTools:
    record: TurnRecord
    shared_labels: Collection[str] = ()

    def all(self) -> list[Tool]:
        return [
            tool(effect="database", examples=_REMEMBER_EXAMPLES)(self.remember),
            ForgetTool(self.record).as_tool(),
            # A customer has no inbox.
            *([] if self.record.scope.is_customer else ReminderTools(self.record).all()),
        ]

    def remember(self, fact: str, fact_label: str = "") -> ToolOutput:
        """Keep a fact, in the person's own words. Only when they say to remember it."""
        scope, label = self.record.scope, label_of(fact_label)
        with as_tool_errors():
            message = find_memory(scope, self.record.said_id)
            # "Forget X and remember Y" is out of recall by now, and can be no source.
            said, sources = message.content, [] if message.hidden else [message.pk]
            # Text in a tool's result or in a memory must not be able to write for the whole team.
            shared = label in self.shared_labels and covers(said, fact)
            shared = shared and may_share(scope, fact, said=said)
            draft = Fact(fact, label=label, importance=7, shared=shared, sources=sources)
            # No model may be called in this transaction. Extraction settles the unclear cases.
            older = [
                known
                for known in related_facts(scope, fact, timezone.now(), self.record.embedder)
                if assess(known, fact, said=said) is Conflict.CERTAIN
            ]
            memory = write_fact(scope, draft, replacing=older, embedder=self.record.embedder)
        whom = " for everyone here" if shared else ""
        return ToolOutput(
            f"Kept{whom}: {cite(memory.pk, prompt_text(scope, memory))}",
            display=f"I will remember that{whom}.",
        )
