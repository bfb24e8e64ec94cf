"""Puts the approved skills that match a turn in its prompt, and enforces their tool order."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from agents.kernel.errors import ForcingError
from agents.kernel.events import ActivationEvent
from agents.kernel.history import latest_tool_results, latest_turn_start
from agents.kernel.messages import AssistantMessage, Context, ToolCall, UserMessage
from agents.kernel.phases import Attach, Capability, Skip, Turn
from agents.kernel.provider import Plan, Request
from memory.models import SkillVersion
from memory.prompt_text import prompt_text
from memory.skills import count_uses, matching_skills
from tenants.scope import Scope, scoped

Forcing = Literal["off", "soft", "hard"]
MAX_QUERY_LENGTH = 2000


class SkillsCapability(Capability):
    """For one turn of one person.

    Args:
        forcing: Whether the best skill's first tool is forced. Where the provider cannot do that,
            "soft" leaves the choice to the model and "hard" fails the turn.
    """

    instructions = "Follow `skill` context where it applies."

    def __init__(self, scope: Scope, *, forcing: Forcing = "soft", limit: int = 2) -> None:
        self.scope = scope
        self.forcing = forcing
        self.limit = limit

    def for_child(self) -> None:
        """A skill is for what a person asked, and may force a tool that a child does not have."""

    def assemble_prompt(self, turn: Turn) -> Attach:
        # Not caught: a skill's preconditions are guards, and a turn must not go on without them.
        skills = matching_skills(self.scope, turn.text[:MAX_QUERY_LENGTH], self.limit)
        if skills:
            count_uses(self.scope, memory_ids=[skill.pk for skill in skills])
        words = {str(skill.pk): prompt_text(self.scope, skill) for skill in skills}
        return Attach(
            [
                Context(kind="skill", text=text, ref=ref, trusted=True, pinned=True)
                for ref, text in words.items()
            ],
            [
                ActivationEvent(node_id=ref, node_label=text, score=1, layer="procedural")
                for ref, text in words.items()
            ],
        )

    def pre_model(self, turn: Turn, request: Request) -> Request | None:
        if not (skills := self._attached_skills(turn)):
            return None
        force = self._tool_to_force(turn, skills)
        if force and all(tool.name != force for tool in request.tools):
            if self.forcing == "hard":
                raise ForcingError(f"A skill begins with {force}, which this person cannot use.")
            force = None
        plan = Plan(
            tools=skills[0].tools,
            preconditions=tuple(pair for skill in skills for pair in skill.preconditions),
            force=force,
            strict=self.forcing == "hard",
        )
        return request.model_copy(update={"plan": plan})

    def post_model(self, turn: Turn, reply: AssistantMessage) -> None:
        force = self.forcing == "hard" and self._tool_to_force(turn, self._attached_skills(turn))
        # Some servers accept a forced choice and then ignore it.
        if force and [call.name for call in reply.tool_calls[:1]] != [force]:
            raise ForcingError(f"A skill begins with {force}, and the model did not call it.")

    def pre_tool(self, turn: Turn, call: ToolCall) -> Skip | None:
        done = {each.tool_name for each in latest_tool_results(turn.messages)}
        for skill in self._attached_skills(turn):
            for before, after in skill.preconditions:
                if after == call.name and before not in done:
                    return Skip(
                        f"An approved skill requires {before} before {after}. Call it first."
                    )
        return None

    def _tool_to_force(self, turn: Turn, skills: Sequence[SkillVersion]) -> str | None:
        if self.forcing == "off" or turn.rounds or not skills:
            return None
        return skills[0].first_tool or None

    def _attached_skills(self, turn: Turn) -> list[SkillVersion]:
        """Read from the message, so that they still hold after a pause or a crash."""
        message = turn.messages[latest_turn_start(turn.messages)]
        assert isinstance(message, UserMessage)
        refs = [UUID(item.ref) for item in message.context if item.kind == "skill" and item.ref]
        if not refs:
            return []
        with scoped(self.scope):
            skills = SkillVersion.objects.filter(tenant=self.scope.tenant_id, pk__in=refs)
            return sorted(skills, key=lambda skill: refs.index(skill.pk))
