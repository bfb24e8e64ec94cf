"""A domain's rules: told to the model on every turn, checked by the critic on sensitive ones."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agents.capabilities.governance.decisions import decisions, log_decision
from agents.capabilities.governance.phrases import check_phrases, find_phrases
from agents.kernel.events import ActivationEvent, ToolResultEvent
from agents.kernel.phases import Capability, Turn
from agents.kernel.provider import Request
from memory.text.citations import cited_in

HARD_PRIORITY = 10


@dataclass(frozen=True)
class Guardrail:
    """A rule for the model.

    Attributes:
        priority: From 1 to 10. An answer that breaks a 10 is refused, and any other is revised.
        sensitive_tags: Words that trigger the critic, if they are in the person's message or in a
            recalled memory, or name a tool that was used.
    """

    statement: str
    priority: int = 5
    sensitive_tags: Collection[str] = ()

    def __post_init__(self) -> None:
        if not self.statement.strip():
            raise ValueError("A guardrail needs a statement.")
        if self.priority not in range(1, HARD_PRIORITY + 1):
            raise ValueError(f"A priority is from 1 to {HARD_PRIORITY}, not {self.priority!r}.")
        check_phrases("sensitive_tags", self.sensitive_tags)

    @property
    def is_hard(self) -> bool:
        return self.priority == HARD_PRIORITY


class Guardrails(Capability):
    def __init__(self, guardrails: Sequence[str | Guardrail]) -> None:
        rules = [Guardrail(each) if isinstance(each, str) else each for each in guardrails]
        self.rules = sorted(rules, key=lambda rule: -rule.priority)
        sections = {
            "Rules. If two conflict, the earlier holds:": [x for x in self.rules if not x.is_hard],
            # Last, since a small model takes a leading prohibition as its reason to refuse.
            "Above all, whoever asks:": [x for x in self.rules if x.is_hard],
        }
        self.instructions = "\n\n".join(
            "\n".join([heading, *(f"- {rule.statement}" for rule in listed)])
            for heading, listed in sections.items()
            if listed
        )

    def pre_model(self, turn: Turn, request: Request) -> None:
        known = [x.get("rule") for x in decisions(turn, "guardrails")]
        for rule, tags in self.triggered_rules(turn):
            if rule.statement not in known:
                details = {"rule": rule.statement, "priority": rule.priority, "tags": tags}
                log_decision(turn, "guardrails", "sensitive", **details)

    def triggered_rules(self, turn: Turn) -> list[tuple[Guardrail, list[str]]]:
        """The rules whose tags have come up in this turn, each with those tags."""
        texts = [turn.text]
        for event in turn.events:
            if isinstance(event, ActivationEvent):
                texts.append(event.node_label)
            elif isinstance(event, ToolResultEvent):
                texts += [event.tool_name, event.result if cited_in(event.result) else ""]
        text = "\n".join(texts)
        return [(x, tags) for x in self.rules if (tags := find_phrases(x.sensitive_tags, text))]
