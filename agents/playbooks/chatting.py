"""`StartingPlaybooks`: lets a person start a playbook from chat. The approval is its go-gate."""

import json
from collections.abc import Sequence

from django.urls import reverse
from pydantic import BaseModel

from agents.kernel.errors import ToolError
from agents.kernel.markdown import escape
from agents.kernel.pauses import Preview
from agents.kernel.phases import Capability
from agents.kernel.signatures import Unlisted
from agents.kernel.tools import ToolOutput, tool
from agents.models import Playbook
from agents.playbooks.control import advance_to_gate, initial_state, start_performance
from agents.playbooks.library import find_playbook
from agents.playbooks.opening import go_gate_preview
from agents.tool_errors import as_tool_errors
from tenants.errors import Conflict
from tenants.scope import Scope

__all__ = ["StartingPlaybooks"]

_EXAMPLES = [
    "Run the playbook {playbook...:investigate}",
    "(run|start|perform) [the|my|our] playbook {playbook...} for {about...}",
    "(start|perform) [the|my|our] playbook {playbook...}",
    "(run|start|perform) [the|my|our] {playbook...} playbook [for {about...}]",
]


class Setting(BaseModel):
    key: str
    value: str


class StartingPlaybooks(Capability):
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        make = tool(effect="database", scope="internal", approval=self._preview, examples=_EXAMPLES)
        self.tools = [make(self.start_playbook)]

    def for_child(self) -> None:
        """Only what a person asks for starts a playbook."""

    def start_playbook(
        self,
        playbook: str,
        about: str = "",
        context: Unlisted[Sequence[Setting]] = (),
        version: Unlisted[int] = 0,
    ) -> ToolOutput:
        """Start a playbook that the person names, and give its link.

        Args:
            about: Its problem, or the value that it needs.
        """
        with as_tool_errors(escape):
            found = find_playbook(self.scope, playbook)
            if found.version != version:
                raise Conflict("The playbook has changed since it was shown. Ask for it again.")
            problem, values = _parse_about(found, about, context)
            started = start_performance(
                self.scope, playbook=found, problem=problem, context=values, go=True
            )
        link = f"[Follow it]({reverse('performance', args=[started.pk])})"
        return ToolOutput(
            f"It has started. {link}", f"“{escape(started.name)}” has started. {link}."
        )

    def _preview(
        self, playbook: str, about: str, context: Sequence[Setting], version: int
    ) -> Preview:
        with as_tool_errors(escape):
            found = find_playbook(self.scope, playbook)
            gate = advance_to_gate(initial_state(found, *_parse_about(found, about, context)))
        pinned = {"playbook": found.pattern.name, "about": about, "version": found.version}
        arguments = pinned | {"context": [each.model_dump() for each in context]}
        return go_gate_preview(gate).model_copy(update={"arguments": arguments})


def _parse_about(
    playbook: Playbook, about: str, context: Sequence[Setting]
) -> tuple[str, dict[str, str]]:
    """`about` is the one value that is missing, where one is."""
    values = {each.key: each.value for each in context}
    missing = playbook.pattern.missing_from(values)
    if len(missing) == 1 and not playbook.pattern.uses_problem:
        return "", values | {missing[0]: about}
    if missing and not context:
        settings = json.dumps([{"key": key, "value": "…"} for key in missing], ensure_ascii=False)
        raise ToolError(
            f"Call it again with the argument `context`: {settings}",
            display=f"It needs a value for {escape(', '.join(missing))}.",
        )
    return about, values
