"""A tenant's playbooks. Only an approved version can be performed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.text import slugify

from agents.domains import domain_named
from agents.models import Playbook
from agents.playbooks import IllegalBeatError, Pattern, PlaybookError
from memory.models import ReviewStatus
from memory.store.writes import checked_name
from memory.text.hygiene import scrub_text
from tenants.audit import audit, lock_tenant
from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.scope import Scope, scoped
from tenants.text import checked_text, storable

MOST_IN_USE = 100
_CURRENT = (ReviewStatus.DRAFT, ReviewStatus.APPROVED)


@contextmanager
def refusals() -> Iterator[None]:
    """What the core refuses, as routes, pages and commands show it."""
    try:
        yield
    except PlaybookError as error:
        code = "illegal_beat" if isinstance(error, IllegalBeatError) else None
        raise Invalid(storable(str(error)), code=code) from error


def slug_of(name: str) -> str:
    """So "Why did sales change?" can be typed loosely, and can stand in an address."""
    return slugify(name[:200], allow_unicode=True)[:200]


def versions_of(scope: Scope) -> QuerySet[Playbook]:
    """Every version of every playbook, once the domain's own are among them."""
    rows = Playbook.objects.filter(tenant=scope.tenant_id)
    with scoped(scope):
        held = list(rows.filter(shipped=True).values_list("definition", flat=True))
        for pattern in domain_named(scope.tenant.domain).playbooks:
            if pattern.to_json() not in held:
                _install(scope, pattern)
    return rows


def playbooks_in_use(scope: Scope) -> QuerySet[Playbook]:
    return versions_of(scope).filter(status=ReviewStatus.APPROVED)


def find_playbook(scope: Scope, name: str) -> Playbook:
    with scoped(scope):
        in_use = playbooks_in_use(scope).order_by("slug")
        for slug in (slug_of(name), slug_of(name).removeprefix("the-")):
            if found := in_use.filter(slug=slug).first():
                return found
            if Playbook.objects.filter(tenant=scope.tenant_id, slug=slug).exists():
                raise _not_approved()
        names = ", ".join(f"“{each.pattern.name}”" for each in in_use) or "none"
    raise NotFound(f"There is no such playbook. There are: {names}.")


def require_approved(playbook: Playbook) -> None:
    """As it stands now: it may have been withdrawn since it was found."""
    if not Playbook.objects.filter(pk=playbook.pk, status=ReviewStatus.APPROVED).exists():
        raise _not_approved()


def find_version(scope: Scope, name: str, version: int | None = None) -> Playbook:
    """By default the latest, whatever its status."""
    with scoped(scope):
        rows = versions_of(scope).filter(slug=slug_of(name)).order_by("version")
        found = (rows if version is None else rows.filter(version=version)).last()
    if found is None:
        raise NotFound("There is no such playbook, or no such version of it.")
    return found


def save_playbook(scope: Scope, *, definition: Mapping[str, Any]) -> Playbook:
    """A draft: the first version of its name, or the next. An approved one stays in use."""
    _require_admin(scope)
    with refusals():
        pattern = Pattern.from_json(_taken_in(Pattern.from_json(definition).to_json()))
    if not slug_of(pattern.name):
        raise Invalid("A playbook's name needs a letter or a digit.")
    with scoped(scope):
        lock_tenant(scope)
        last = versions_of(scope).filter(slug=slug_of(pattern.name)).order_by("version").last()
        if last and last.pattern == pattern and last.status in _CURRENT:
            return last
        playbook = _following(scope, last, pattern)
        playbook.author_id = scope.person_id
        playbook.save()
        audit(scope, "playbook.drafted", playbook.pk, version=playbook.version)
    return playbook


def approve_playbook(scope: Scope, *, playbook_id: UUID) -> Playbook:
    """Put this version in use, and retire the one that was. An old one can be put back."""
    with scoped(scope):
        playbook = _for_review(scope, playbook_id)
        if playbook.status != ReviewStatus.APPROVED:
            in_use = playbooks_in_use(scope)
            for old in in_use.filter(slug=playbook.slug):
                old.status = ReviewStatus.RETIRED
                old.save()
                audit(scope, "playbook.retired", old.pk)
            if in_use.count() >= MOST_IN_USE:
                raise Conflict(f"At most {MOST_IN_USE} playbooks can be in use. Reject one first.")
            _review(scope, playbook, ReviewStatus.APPROVED)
    return playbook


def reject_playbook(scope: Scope, *, playbook_id: UUID, reason: str = "") -> Playbook:
    """Refuse a draft, or withdraw an approval. No further beat of it is started."""
    reason = checked_name(reason, name="reason", limit=1000)
    with scoped(scope):
        playbook = _for_review(scope, playbook_id)
        if playbook.status != ReviewStatus.REJECTED:
            _review(scope, playbook, ReviewStatus.REJECTED, reason)
    return playbook


def _install(scope: Scope, pattern: Pattern) -> None:
    """A shipped playbook starts approved. A later edition of it waits for review."""
    lock_tenant(scope)
    rows = Playbook.objects.filter(tenant=scope.tenant_id, slug=slug_of(pattern.name))
    if not rows.filter(shipped=True, definition=pattern.to_json()).exists():
        playbook = _following(scope, rows.order_by("version").last(), pattern)
        playbook.shipped = True
        playbook.status = ReviewStatus.APPROVED if playbook.version == 1 else ReviewStatus.DRAFT
        playbook.save()


def _following(scope: Scope, last: Playbook | None, pattern: Pattern) -> Playbook:
    return Playbook(
        tenant_id=scope.tenant_id,
        slug=slug_of(pattern.name),
        version=last.version + 1 if last else 1,
        definition=pattern.to_json(),
    )


def _taken_in(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _taken_in(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_taken_in, value))
    if isinstance(value, str) and value:
        return scrub_text(checked_text(value, name="playbook", limit=len(value)))
    return value


def _not_approved() -> Conflict:
    return Conflict("This playbook is not approved.", code="not_approved")


def _require_admin(scope: Scope) -> None:
    if not scope.is_admin:
        raise Forbidden("Only an admin can write or review a playbook.")


def _for_review(scope: Scope, playbook_id: UUID) -> Playbook:
    _require_admin(scope)
    lock_tenant(scope)
    playbook = Playbook.objects.filter(tenant=scope.tenant_id, pk=playbook_id).first()
    if playbook is None:
        raise NotFound("There is no such playbook.")
    return playbook


def _review(scope: Scope, playbook: Playbook, status: ReviewStatus, reason: str = "") -> None:
    playbook.mark_reviewed(scope, status, reason)
    playbook.save()
    audit(scope, f"playbook.{status}", playbook.pk)
