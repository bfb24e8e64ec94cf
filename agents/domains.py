"""A domain says what kind of agent a tenant has. An app registers its own in `ready()`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from agents.capabilities.clock import Clock
from agents.capabilities.memory import Remembering
from agents.gateway import gateway
from agents.kernel.agent import Agent
from agents.kernel.phases import Capability
from agents.kernel.tools import Tool, ToolScope
from memory.embedding import default_embedder
from tenants.errors import Invalid
from tenants.models import Role, Tenant
from tenants.scope import Scope

TOOL_SCOPES: dict[Role | None, ToolScope] = {
    None: "public",
    Role.MEMBER: "internal",
    Role.ADMIN: "admin",
    Role.OWNER: "admin",
}


@dataclass(frozen=True)
class Page:
    """A page of the domain's own, for the navigation."""

    label: str
    url_name: str


@dataclass(frozen=True)
class Domain:
    name: str
    title: str
    persona: Callable[[Tenant], str]
    guardrails: Sequence[str] = ()
    tools: Sequence[Tool] = ()
    capabilities: Callable[[Scope], Sequence[Capability]] = lambda scope: ()
    suggestions: Callable[[Scope], Sequence[str]] = lambda scope: ()
    pages: Sequence[Page] = ()

    def agent(self, scope: Scope, *, conversation_id: UUID, run_id: UUID) -> Agent:
        """An agent for one run of one person. Tools get the scope as `Given[Scope]`."""
        rules = "\n".join(f"- {rule}" for rule in self.guardrails)
        remembering = Remembering(
            scope, embedder=default_embedder(), thread=str(conversation_id), turn_id=run_id
        )
        return Agent(
            gateway(scope, run_id=run_id),
            self.tools,
            [Clock(scope.tenant.zone), remembering, *self.capabilities(scope)],
            instructions=f"{self.persona(scope.tenant)}\n\n{rules}".strip(),
            given=[scope],
            tool_scope=TOOL_SCOPES[scope.role],
            timeout=settings.SYMFONIC_TURN_SECONDS,
        )


_domains: dict[str, Domain] = {}


def register_domain(domain: Domain) -> None:
    if _domains.setdefault(domain.name, domain) is not domain:
        raise ValueError(f"Two domains are named {domain.name}.")


def domain_named(name: str) -> Domain:
    if name not in _domains:
        raise Invalid(f"There is no domain {name!r}. Installed: {', '.join(sorted(_domains))}.")
    return _domains[name]
