"""One memory's page: what it says, when it held, where it came from and what it is linked to."""

from typing import Any
from uuid import UUID

from django.forms import model_to_dict
from django.http import HttpResponse
from django.urls import NoReverseMatch, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from memory.models import Hidden, Kind, Memory
from memory.pages.display import MemoryDisplay, for_display, humanize_code, render_page
from memory.pages.edit import may_change
from memory.pages.graph import connections
from memory.pages.profile import is_in_profile
from memory.store.facts import versions_of
from memory.store.graph import neighborhood
from memory.store.links import standing_links
from memory.store.queries import find_memory, reworded_q, sources_of, visible
from memory.store.versions import current_version
from memory.text.hygiene import scrub_data
from tenants.pages.access import MemberRequest, member_required
from tenants.scope import Scope, scoped

MAX_LISTED = 20
SKILL_FIELDS = ("name", "description", "steps", "status", "enabled", "reason", "version")


@require_safe
@never_cache
@member_required
def detail_page(request: MemberRequest, memory_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    memory = find_memory(scope, memory_id)
    sources = _sources(scope, memory)
    around = neighborhood(scope, memory.pk, limit=MAX_LISTED + 1)
    context = {
        "it": MemoryDisplay(memory),
        "may_change": may_change(scope, memory),
        "conversation": _conversation_url(memory),
        "sources": [
            (MemoryDisplay(source), _conversation_url(source)) for source in sources[-MAX_LISTED:]
        ],
        "earlier_sources": len(sources[:-MAX_LISTED]),
        "linked": connections(around)[memory.pk],
        "more_linked": around.truncated,
        **_kind_context(scope, memory),
    }
    return render_page(request, "detail", context)


def _kind_context(scope: Scope, memory: Memory) -> dict[str, Any]:
    match memory.kind:
        case Kind.FACT:
            links = standing_links(scope).filter(fact=memory).select_related("source", "target")
            with scoped(scope):
                asserted = [
                    (
                        MemoryDisplay(link.source),
                        humanize_code(link.relation),
                        MemoryDisplay(link.target),
                    )
                    for link in links[:MAX_LISTED]
                ]
            return {
                "versions": for_display(reversed(versions_of(scope, memory))),
                "replaced": current_version(scope, memory) != memory,
                "in_profile": is_in_profile(scope, memory),
                "asserted": asserted,
            }
        case Kind.EPISODE:
            taught = visible(scope).filter(sources__evidence=memory, kind=Kind.FACT)
            with scoped(scope):
                return {"taught": for_display(taught.order_by("occurred_at")[:MAX_LISTED])}
        case Kind.SKILL:
            with scoped(scope):
                skill = model_to_dict(memory.skill, SKILL_FIELDS)
            return {"skill": scrub_data(skill)}
        case Kind.REMINDER:
            with scoped(scope):
                return {"reminder": memory.schedule}
    return {}


def _sources(scope: Scope, memory: Memory) -> list[Memory]:
    """An edit's source is the version before it, so look through that to what was said."""
    found: dict[UUID, Memory] = {}
    versions = [memory]
    with scoped(scope):
        edited = Memory.objects.filter(reworded_q(), lineage=memory.lineage or memory.pk)
        reworded = set(edited.values_list("pk", flat=True))
    for version in versions:
        for source in sources_of(scope, version):
            if source.lineage and source.lineage == memory.lineage:
                versions += [] if source in versions else [source]
            # An edit hides what told the old wording. Any other hidden message has a fact that was
            # forgotten, which quoting it would bring back.
            elif version.pk in reworded or source.hidden != Hidden.FORGOTTEN:
                found[source.pk] = source
    return sorted(found.values(), key=lambda source: source.occurred_at)


def _conversation_url(memory: Memory) -> str:
    """Only a turn gives an episode a run. Any other thread is its writer's own name for it."""
    if memory.run_id is None or memory.person_id is None:
        return ""
    try:
        return reverse("conversation", args=[memory.thread])
    except NoReverseMatch:
        return ""
