"""Routes each model call to the provider for its role, such as extraction or summary."""

from collections.abc import Generator

from agents.kernel.events import ExtensionEvent
from agents.kernel.provider import Piece, Provider, Request

__all__ = ["Routing"]

ROLES = ("action", "extraction", "critic", "summary", "consolidation")


def role_of(request: Request) -> str:
    """Its purpose, or "action" for a turn that follows a skill or must call a tool."""
    planned = request.plan.tools or request.plan.force
    return "action" if request.purpose == "turn" and planned else request.purpose


class Routing:
    """Gives a request to its role's provider. A role that has none goes to the default."""

    def __init__(self, default: Provider, **roles: Provider) -> None:
        if unknown := roles.keys() - set(ROLES):
            raise ValueError(f"There is no role {min(unknown)}. Roles: {', '.join(ROLES)}.")
        self.default, self.roles = default, roles
        self.name, self.model = default.name, default.model

    def stream(self, request: Request) -> Generator[Piece, None, None]:
        role = role_of(request)
        provider = self.roles.get(role, self.default)
        if provider.model != self.model:
            payload = {"role": role, "model": provider.model}
            yield ExtensionEvent(name="model_routed", payload=payload)
        yield from provider.stream(request)
