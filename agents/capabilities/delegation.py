"""`Delegation`: lets the model hand a task to a child agent, which is built from its parent."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from agents.kernel.agent import Agent
from agents.kernel.errors import ToolError
from agents.kernel.messages import ToolCall
from agents.kernel.phases import Capability, Delegate, Turn
from agents.kernel.provider import Provider
from agents.kernel.tools import Tool, as_tool, tool

__all__ = ["Child", "Delegation"]

_RUN_AGENT = "run_agent"
_BRIEFING = (
    "Here you work as `{name}`. Your message is a task from another agent, and your answer goes "
    "back to it. Give what you found or did, with its sources, and say what you could not do."
)


@dataclass(frozen=True)
class Child:
    """An agent that can be given a task. What is left as None is the parent's.

    Attributes:
        description: What it is good for. The parent's model chooses by this.
        instructions: Follow the parent's, so that the parent's rules still hold.
        tools: Its own. It has none of the parent's but those of inherited capabilities.
        capabilities: Follow the parent's. One of the same class takes the inherited one's place.
        children: Those that it may hand tasks to in turn.
    """

    name: str
    description: str
    _: KW_ONLY
    instructions: str = ""
    tools: Sequence[Tool] = ()
    capabilities: Sequence[Capability] = ()
    children: Sequence["Child"] = ()
    provider: Provider | None = None
    max_rounds: int | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "tools", tuple(map(as_tool, self.tools)))

    @property
    def writes(self) -> bool:
        tools = [*self.tools, *(tool for each in self.capabilities for tool in each.tools)]
        return any(x.spec.writes for x in tools) or any(x.writes for x in self.children)


class Delegation(Capability):
    """Gives the model `run_agent` and `list_agents`.

    Args:
        max_depth: How many generations there may be below this agent.
        metered: Wraps a child's own provider, so that it draws on the parent's budget.
    """

    def __init__(
        self,
        children: Sequence[Child],
        *,
        max_depth: int = 2,
        metered: Callable[[Provider], Provider] = lambda provider: provider,
    ) -> None:
        self.children = {child.name: child for child in children}
        if len(self.children) < len(children):
            raise ValueError("Two children have the same name.")
        self.max_depth = max_depth
        self.metered = metered
        if children and max_depth > 0:
            writes = any(child.writes for child in children)
            runner = tool(effect="database" if writes else "read")(self.run_agent)
            self.tools = [runner, tool(effect="read")(self.list_agents)]
            roster = "\n".join(f"- {child.name}: {child.description}" for child in children)
            self.instructions = f"With {_RUN_AGENT} you can hand a task to:\n{roster}"

    def run_agent(self, name: str, task: str) -> str:
        """Hand a task to another agent, and get its answer. Do simple things yourself.

        Args:
            name: Which agent.
            task: All that it needs to know. It cannot see this conversation.
        """
        raise ToolError("Only an agent's turn can run another agent.")

    def list_agents(self) -> list[dict[str, str]]:
        """List the agents that you can hand a task to."""
        return [{"name": x.name, "description": x.description} for x in self.children.values()]

    def for_child(self) -> None:
        """A child has only the children that it declares, so depth is counted in one place."""

    def delegate(self, turn: Turn, call: ToolCall, parent: Agent) -> Delegate | None:
        if call.name != _RUN_AGENT or not self.tools:
            return None
        args = self.tools[0].signature.bind(call, ())
        if args["name"] not in self.children:
            known = ", ".join(self.children)
            raise ToolError(f"There is no agent named {args['name'][:80]}. Agents: {known}.")
        if not args["task"].strip():
            raise ToolError("The task is empty. Say what the agent should do.")
        return Delegate(self._agent_for(self.children[args["name"]], parent), args["task"])

    def _agent_for(self, child: Child, parent: Agent) -> Agent:
        inherited = _for_child(parent.capabilities)
        own = {type(each): each for each in _for_child(child.capabilities)}
        capabilities = [own.pop(type(each), each) for each in inherited]
        capabilities += [x for x in _for_child(child.capabilities) if type(x) in own]
        # What a capability withholds from children cannot be given to one as a plain tool either.
        barred = _tool_names([*parent.capabilities, *child.capabilities, *capabilities])
        below = Delegation(child.children, max_depth=self.max_depth - 1, metered=self.metered)
        parts = [parent.instructions, _BRIEFING.format(name=child.name), child.instructions]
        return Agent(
            self.metered(child.provider) if child.provider else parent.provider,
            [each for each in child.tools if each.name not in barred],
            [*capabilities, below],
            name=child.name,
            instructions="\n\n".join(filter(None, parts)),
            given=parent.given,
            tool_scope=parent.tool_scope,
            max_rounds=child.max_rounds or parent.max_rounds,
            timeout=child.timeout or parent.timeout,
        )


def _for_child(capabilities: Sequence[Capability]) -> list[Capability]:
    return [passed for each in capabilities if (passed := each.for_child()) is not None]


def _tool_names(capabilities: Sequence[Capability]) -> set[str]:
    return {tool.name for each in capabilities for tool in each.tools}
