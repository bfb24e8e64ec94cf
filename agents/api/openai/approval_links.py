"""Links to the approval page, for chat clients that have no buttons, and who may use one."""

import re
from dataclasses import dataclass, replace
from uuid import UUID

from django.urls import reverse

from agents.models import RunPause
from tenants.errors import NotFound
from tenants.keys import NOBODY, scope_of_key
from tenants.members import member_scope
from tenants.people import MEMBER_PREFIX, account_of
from tenants.scope import Scope, scoped
from tenants.users import UserId

INVALID_LINK = "This link is not valid, or its request is no longer there."
_TOKEN = r"([0-9a-f]{32})\.([\w-]{32})"


@dataclass(frozen=True)
class Approval:
    """A pause that a link leads to.

    Attributes:
        scope: That of the run's person, in which the decision is made.
        user_id: The account that must be signed in. A person with none has only the link.
    """

    pause: RunPause
    scope: Scope
    user_id: UserId | None


def approval_path(pause: RunPause) -> str:
    return reverse("approval", args=[f"{pause.tenant_id.hex}.{pause.token}"])


def redact_approval_links(text: str) -> str:
    """A model must never be shown what would approve its own request."""
    return re.sub(f"(?<=/approvals/){_TOKEN}", "removed", text)


def find_approval(link_token: str) -> Approval:
    """A link grants no more access than the API key that it was sent to has now."""
    if not (parts := re.fullmatch(_TOKEN, link_token, re.ASCII)):
        raise NotFound(INVALID_LINK)
    tenant_id = UUID(parts[1])
    pauses = RunPause.objects.select_related("run__conversation__person")
    with scoped(Scope(tenant_id)):
        pause = pauses.filter(tenant=tenant_id, token=parts[2]).first()
        exchange = pause.run.exchanges.order_by("after").last() if pause else None
        if pause is None or exchange is None or exchange.key_id is None:
            raise NotFound(INVALID_LINK)
        person, user_id = pause.run.conversation.person, None
        scope = scope_of_key(exchange.key_id)
        if scope and person.external_id.startswith(MEMBER_PREFIX):
            user_id = account_of(person.external_id)
            scope = member_scope(user_id, tenant_id)
    if scope is None or scope.person_id not in (None, NOBODY, person.pk):
        raise NotFound(INVALID_LINK)
    return Approval(pause, replace(scope, person_id=person.pk), user_id)
