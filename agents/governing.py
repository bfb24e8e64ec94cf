"""Composes governance for one run in a domain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.conf import settings

from agents.capabilities.governance import Critic, Selection, governed
from agents.gateway.completer import completer_for
from agents.kernel.phases import Capability
from tenants.scope import Scope


def govern(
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
