"""A tenant's episodes with personal data redacted, for evaluation or training."""

from collections.abc import Iterator
from typing import Any

from memory.corpus.redacting import Redactor
from memory.models import Kind, Memory
from memory.store.episodes import ASSISTANT, USER
from tenants.audit import audit
from tenants.models import Membership, Person
from tenants.people import KEY_PREFIX, MEMBER_PREFIX, member_name
from tenants.privacy.export import in_batches
from tenants.scope import Scope, scoped

ROLES = ("", USER, ASSISTANT)  # Speakers that name nobody.
FIELDS = ["person__external_id", "thread", "position", "speaker", "occurred_at", "content"]


def redactor_for(scope: Scope) -> Redactor:
    """One that knows the tenant's members, user ids, speakers and person entities."""
    memories = Memory.objects.filter(tenant=scope.tenant_id)
    members = Membership.objects.filter(tenant=scope.tenant_id).select_related("user")
    people = Person.objects.filter(tenant=scope.tenant_id).order_by("created_at")
    speakers = memories.exclude(speaker__in=ROLES).order_by("speaker").distinct()
    entities = memories.filter(kind=Kind.ENTITY, label__iexact="person").order_by("sequence")
    with scoped(scope):
        accounts = [member.user for member in members.order_by("pk")]
        user_ids = people.values_list("external_id", flat=True)
        names = [
            *(name for name in user_ids if not name.startswith((MEMBER_PREFIX, KEY_PREFIX))),
            *speakers.values_list("speaker", flat=True),
            *entities.values_list("content", flat=True),
        ]
    known = [[user.get_username(), getattr(user, "get_full_name", str)()] for user in accounts]
    aliases = {member_name(user.pk): user.get_username() for user in accounts}
    return Redactor([*known, *([name] for name in names)], aliases=aliases)


def scrubbed_episodes(scope: Scope, redactor: Redactor) -> Iterator[dict[str, Any]]:
    """In the order of writing, without those that were forgotten or are past retention."""
    audit(scope, "corpus.exported")
    episodes = Memory.objects.filter(tenant=scope.tenant_id, kind=Kind.EPISODE, hidden="")
    for batch in in_batches(scope, episodes, FIELDS, key="sequence"):
        for row in batch:
            person, thread, speaker = row["person__external_id"], row["thread"], row["speaker"]
            yield {
                "person": person and redactor.placeholder("PERSON", person),
                "thread": redactor.placeholder("THREAD", f"{person} {thread}") if thread else None,
                "position": row["position"],
                "speaker": speaker if speaker in ROLES else redactor.placeholder("PERSON", speaker),
                "occurred_at": row["occurred_at"].isoformat(),
                "content": redactor.redact(row["content"]),
            }
