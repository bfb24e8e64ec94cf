"""Domains: what kind of agent a tenant has, their registry, and how a run's agent is assembled.

An app registers its own in `ready()`.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain
from threading import Lock
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.conf import settings

from agents.capabilities.checking import Checking
from agents.capabilities.clock import Clock
from agents.capabilities.delegation import Child, Delegation
from agents.capabilities.governance import Critic, Guardrail, Selection
from agents.capabilities.governance.pipeline import governed
from agents.capabilities.history import History
from agents.capabilities.json_reply import JsonReply
from agents.capabilities.mcp.servers import Server
from agents.capabilities.memory.capability import MemoryCapability
from agents.capabilities.memory.filters import FilteredProvider
from agents.capabilities.prompting import Prompting, Source
from agents.capabilities.sandbox import NoOutsideWrites
from agents.capabilities.skills import SkillsCapability
from agents.capabilities.staff_approval import StaffApproval
from agents.capabilities.text_calls import TextCalls
from agents.capabilities.tool_hints import ToolHints
from agents.gateway.completer import completer_for
from agents.gateway.connections import is_offline, model_of
from agents.gateway.provider import gateway, shared_provider
from agents.kernel.agent import Agent
from agents.kernel.phases import Capability
from agents.kernel.tools import Tool, ToolScope, as_tool
from agents.prompts.sources import (
    block_sources,
    client_instructions,
    client_opening,
    onboarding_source,
    profile_source,
)
from agents.providers.config import Choice
from agents.providers.endpoints import SELF_HOSTED
from agents.providers.factory import OFFLINE
from agents.runs.approvals import waiting_requests
from agents.scores.investigate import INVESTIGATE
from agents.scores.patterns import Pattern
from agents.suites import Suite
from memory.extraction.extractor import LABELS
from memory.recall.search import recall
from memory.skills import skills_in_use
from memory.store.facts import Fact
from memory.store.writes import write_memory
from tenants.errors import Invalid
from tenants.isolation import isolated
from tenants.keys import NOBODY
from tenants.models import STAFF_ROLES, Person, Role, Tenant, TenantModel
from tenants.models.privacy_rule import Privacy
from tenants.people import is_unnamed
from tenants.privacy.erasure import on_erasure
from tenants.scope import Scope, scoped

if TYPE_CHECKING:
    from agents.capabilities.mcp.connection import Connection

# All that a team's own domain needs, beside the names of `agents`.
__all__ = [
    "Child",
    "Domain",
    "Fact",
    "Guardrail",
    "Page",
    "Person",
    "Privacy",
    "Scope",
    "Suite",
    "TenantModel",
    "isolated",
    "on_erasure",
    "recall",
    "register_domain",
    "scoped",
    "write_memory",
]

TOOL_SCOPES: dict[Role | None, ToolScope] = {
    None: "public",
    Role.CUSTOMER: "public",
    Role.MEMBER: "internal",
    Role.ADMIN: "admin",
    Role.OWNER: "admin",
}
PROFILE_SCHEMA: Mapping[str, Sequence[str]] = {
    "name": ("called", "call me", "goes by"),
    "role": ("job", "works", "owner", "owns", "manager", "manages", "runs"),
    "language": ("speaks", "speak"),
    "location": ("lives", "live", "based", "time zone", "timezone"),
    "health": ("allergic", "allergy", "pregnant", "condition", "medication", "disability"),
    "diet": ("vegan", "vegetarian", "halal", "kosher", "eat", "eats"),
    "family": ("wife", "husband", "partner", "son", "daughter", "children"),
    "style": ("answer", "answers", "answered", "replies", "tone", "format", "units"),
}

_domains: dict[str, "Domain"] = {}
_mcp_connections: dict[str, "Connection"] = {}
_mcp_lock = Lock()


@dataclass(frozen=True)
class Page:
    """A page of the domain's own, for the navigation."""

    label: str
    url_name: str


@dataclass(frozen=True)
class Domain:
    """The persona, tools, pages and options of one kind of agent.

    Attributes:
        unlisted_tools: Names of those that a language model is told of only if a skill uses them.
        labels: The domain's own labels for facts, each with its meaning.
        shared_labels: A learned fact with one of these is the whole tenant's. Others are private.
        profile: The fields of a person's profile, each with words that point to it.
        phases: Keyword arguments for phases of consolidation, by their names.
        memory: Arguments of `MemoryCapability`, in place of the defaults and the operator's modes.
            Likewise `history` of `History`, `checking` of `Checking`, `governance` of `governed`.
        next_step: A page that a new chat invites the person to, such as one for setting up.
        onboarding: What the agent should come to know, by the label of the fact that tells it.
        sources: Further texts for the prompt. With recalled context, they share `prompt_budget`.
        playbooks: Those that each of its tenants starts with, approved.
        suites: Its cases for `evaluate`. The first is the default.
    """

    name: str
    title: str
    persona: Callable[[Tenant], str]
    guardrails: Sequence[str | Guardrail] = ()
    tools: Sequence[Tool] = ()
    capabilities: Callable[[Scope], Sequence[Capability]] = lambda scope: ()
    suggestions: Callable[[Scope], Sequence[str]] = lambda scope: ()
    pages: Sequence[Page] = ()
    next_step: Callable[[Scope], Page | None] = lambda scope: None
    labels: Mapping[str, str] = field(default_factory=dict)
    shared_labels: Collection[str] = ()
    memory: Mapping[str, Any] = field(default_factory=dict)
    profile: Mapping[str, Sequence[str]] = field(default_factory=lambda: PROFILE_SCHEMA)
    phases: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    children: Callable[[Scope], Sequence[Child]] = lambda scope: ()
    onboarding: Mapping[str, str] = field(default_factory=dict)
    sources: Callable[[Scope], Sequence[Source]] = lambda scope: ()
    prompt_budget: int = 12_000
    history: Mapping[str, Any] = field(default_factory=dict)
    checking: Mapping[str, Any] = field(default_factory=dict)
    governance: Mapping[str, Any] = field(default_factory=dict)
    playbooks: Sequence[Pattern] = (INVESTIGATE,)
    suites: Sequence[Suite] = ()
    unlisted_tools: Collection[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "tools", tuple(map(as_tool, self.tools)))
        # Found now, these stop the start. Found by `Agent`, they would fail every turn.
        names = [tool.name for tool in self.tools]
        for tool in self.tools:
            if names.count(tool.name) > 1:
                raise ValueError(f"Two tools of the domain {self.name} are named {tool.name}.")
            for parameter, kind in tool.signature.needs.items():
                if kind not in (Scope, Person):
                    raise TypeError(
                        f"{tool.name} cannot be given its {parameter}. "
                        "A domain's tools are given a Scope and a Person."
                    )

    @property
    def all_labels(self) -> dict[str, str]:
        return {**LABELS, **self.labels}

    @property
    def questions(self) -> dict[str, str]:
        """By a tool's name, a question that it answers."""
        return {
            tool.name: example
            for tool in self.tools
            for example in tool.spec.examples[:1]
            if not set(example) & set("([{=")  # Otherwise it is a pattern.
        }

    @property
    def phase_options(self) -> dict[str, dict[str, Any]]:
        options: dict[str, dict[str, Any]] = {
            "soul_corrections": {"schema": self.profile},
            "procedural_promotion": {
                "tools": {tool.name: tool.spec.description for tool in self.tools},
                "writing": [tool.name for tool in self.tools if tool.effect != "read"],
                "questions": self.questions,
            },
        }
        return options | {n: {**options.get(n, {}), **own} for n, own in self.phases.items()}

    def agent(
        self,
        scope: Scope,
        *,
        conversation_id: UUID,
        run_id: UUID,
        beat: Capability | None = None,
        outcome: Capability | None = None,
    ) -> Agent:
        """An agent for one run of one person.

        With `beat`, the message is a playbook's. With `outcome`, it is a decision by staff.
        """
        completer, dictated = completer_for(scope, run_id=run_id), bool(beat or outcome)
        remembering = self.remembering(
            scope, thread=str(conversation_id), turn_id=run_id, dictated=dictated
        )
        history = {"strategy": settings.SYMFONIC_HISTORY, "completer": completer, **self.history}
        capabilities = [
            History(**history),
            Clock(scope.tenant.zone),
            *([] if is_unnamed(scope.person) else [remembering]),
            SkillsCapability(scope, forcing=settings.SYMFONIC_SKILL_FORCING),
            *self.capabilities(scope),
            *([beat] if beat else []),
            *_mcp_capabilities(scope),
            Delegation(self.children(scope), metered=lambda x: gateway(scope, x, run_id=run_id)),
            *([] if is_offline(scope) else [TextCalls()]),
            Checking(**self._checking_options(scope)),
            JsonReply(),
            Prompting(self._sources(scope, dictated=dictated), budget=self.prompt_budget),
            *([] if dictated else _tool_hints(scope)),
            *([NoOutsideWrites()] if scope.tenant.sandbox_of_id else []),
        ]
        governance = {"guardrails": self.guardrails, **self.governance}
        capabilities = _add_governance(scope, capabilities, run_id=run_id, **governance)
        given = tool_dependencies(scope)
        if outcome:
            capabilities.insert(0, outcome)
        elif scope.is_customer:
            own = [tool.name for tool in remembering.tools]
            capabilities.append(StaffApproval(given, lambda: waiting_requests(scope), exempt=own))
        provider = gateway(scope, run_id=run_id)
        return Agent(
            FilteredProvider(provider) if remembering.inline_extraction else provider,
            self.tools,
            capabilities,
            name=self.name,
            instructions=self.persona(scope.tenant),
            given=given,
            tool_scope=TOOL_SCOPES[scope.role],
            unlisted=self._unlisted(scope),
            timeout=settings.SYMFONIC_TURN_SECONDS,
        )

    def remembering(
        self, scope: Scope, *, thread: str, turn_id: UUID, dictated: bool = False, **options: Any
    ) -> MemoryCapability:
        return MemoryCapability(
            scope,
            thread=thread,
            turn_id=turn_id,
            completer=completer_for(scope, run_id=turn_id),
            labels=self.all_labels,
            shared_labels=self.shared_labels,
            **self._memory_options(scope, dictated=dictated) | options,
        )

    def _unlisted(self, scope: Scope) -> set[str]:
        """By all of the person's skills, and not a turn's, so that the prompt cache stays warm."""
        if not self.unlisted_tools or is_offline(scope):
            return set()
        with scoped(scope, savepoint=False):
            skills = [each.skill for each in skills_in_use(scope)]
        pairs = (pair for each in skills for pair in each.preconditions)
        used = chain(*pairs, *([*each.tools, each.first_tool] for each in skills))
        return set(self.unlisted_tools).difference(used)

    def _sources(self, scope: Scope, *, dictated: bool) -> list[Source]:
        if is_offline(scope):  # It follows no instructions.
            return []
        asks = not (dictated or scope.is_customer or is_unnamed(scope.person))
        return [
            profile_source(self.profile),
            *self.sources(scope),
            *block_sources(scope),
            onboarding_source(scope, self.onboarding if asks else {}),
            client_instructions,
            client_opening,
        ]

    def _checking_options(self, scope: Scope) -> dict[str, Any]:
        options = {"figures": "off", "fabrication": "observe", **self.checking}
        if is_offline(scope):
            # It prints results as they are, and cannot revise. Its figures still get their links.
            figures = "off" if options["figures"] == "off" else "observe"
            options |= {"figures": figures, "fabrication": "off"}
        return options

    def _memory_options(self, scope: Scope, *, dictated: bool) -> dict[str, Any]:
        options = {
            "just_in_time": settings.SYMFONIC_RECALL == "just-in-time",
            "summary": settings.SYMFONIC_SUMMARY,
            "inline_extraction": settings.SYMFONIC_EXTRACTION == "inline",
            **self.memory,
        }
        if dictated or is_unnamed(scope.person):
            options |= {"dictated": dictated, "inline_extraction": False}
        if is_offline(scope):
            # It quotes only what is attached to the last message, and has no use for a near miss.
            options |= {"just_in_time": False, "inline_extraction": False}
            options |= {"reads_history": False, "relevant_only": True}
        return options


def register_domain(domain: Domain) -> None:
    if _domains.setdefault(domain.name, domain) is not domain:
        raise ValueError(f"Two domains are named {domain.name}.")


@contextmanager
def override_domain(domain: Domain) -> Iterator[None]:
    """For tests: register a domain for the block, in place of any that has its name."""
    before = dict(_domains)
    _domains[domain.name] = domain
    try:
        yield
    finally:
        del _domains[domain.name]
        _domains.update(before)


def domain_names() -> list[str]:
    return sorted(_domains)


def get_domain(name: str) -> Domain:
    if name not in _domains:
        raise Invalid(f"There is no domain {name!r}. Installed: {', '.join(domain_names())}.")
    return _domains[name]


def tool_names(scope: Scope) -> list[str]:
    """Of every tool that the tenant's agent has for an owner. It needs no working model."""
    owner, domain = Scope(scope.tenant_id, NOBODY, Role.OWNER), get_domain(scope.tenant.domain)
    just_in_time = domain._memory_options(owner, dictated=False)["just_in_time"]
    capabilities = [
        MemoryCapability(owner, thread="", turn_id=NOBODY, just_in_time=just_in_time),
        *domain.capabilities(owner),
        *_mcp_capabilities(owner),
        Delegation(domain.children(owner)),
        Checking(**domain._checking_options(owner)),
    ]
    return [as_tool(x).name for x in chain(domain.tools, *(each.tools for each in capabilities))]


def tool_dependencies(scope: Scope) -> list[object]:
    """The values of `Given[Scope]` and, if the scope has one, of `Given[Person]`."""
    return [scope, *filter(None, [scope.person])]


def _add_governance(
    scope: Scope, capabilities: Sequence[Capability], *, run_id: UUID, **options: Any
) -> list[Capability]:
    """`options` are those of `governed`, but `critic` holds the options of a metered `Critic`."""
    completer = completer_for(scope, run_id=run_id)
    critic = options.pop("critic", {})
    # Observing leaves the tool list alone, and so keeps the prompt cache warm.
    selection = options.pop("selection", Selection(mode="observe"))
    return governed(
        *capabilities,
        **{"intent": settings.SYMFONIC_INTENT, **options},
        selection=selection and replace(selection, role=str(scope.role or "")),
        critic=Critic(completer, **critic) if completer and critic is not None else None,
    )


def _tool_hints(scope: Scope) -> list[Capability]:
    mode, kind = settings.SYMFONIC_TOOL_HINTS, model_of(scope).partition(":")[0]
    is_wanted = mode == "always" or (mode == "self-hosted" and kind in SELF_HOSTED)
    return [ToolHints(shared_provider(Choice(OFFLINE)))] if is_wanted and kind != OFFLINE else []


def _mcp_capabilities(scope: Scope) -> list[Capability]:
    """The MCP servers that the scope may use. A process connects to each once, on first use."""
    servers = [each for each in settings.SYMFONIC_MCP_SERVERS.values() if _may_use(scope, each)]
    if not servers:
        return []
    # The SDK is slow to load, and most processes never need it.
    from agents.capabilities.mcp.connection import Connection
    from agents.capabilities.mcp.tools import McpTools

    with _mcp_lock:
        for server in servers:
            if server.name not in _mcp_connections:
                record = settings.SYMFONIC_MCP_RECORDS / f"{server.name}.json"
                _mcp_connections[server.name] = Connection(server, record=record)
    return [McpTools(_mcp_connections[server.name]) for server in servers]


def _may_use(scope: Scope, server: Server) -> bool:
    has_role = scope.is_admin if server.role == "admin" else scope.role in STAFF_ROLES
    return has_role and server.serves((scope.tenant.sandbox_of or scope.tenant).slug)
