"""A tenant's playbooks: finding, saving and reviewing versions. Only approved ones can run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.text import slugify

from agents.domains import get_domain
from agents.models import Playbook
from agents.playbooks import IllegalBeatError, Pattern, PlaybookError
from memory.models import ReviewStatus
from memory.store.writes import clean_name
from memory.text.hygiene import scrub_text
from tenants.audit import audit, lock_tenant
from tenants.db import first_or_not_found
from tenants.errors import Conflict, Invalid, NotFound
from tenants.roles import require_admin
from tenants.scope import Scope, scoped
from tenants.text import clean_text, storable

MAX_APPROVED = 100
_ADMINS_ONLY = "Only an admin can write or review a playbook."
_CURRENT = (ReviewStatus.DRAFT, ReviewStatus.APPROVED)


@contextmanager
def as_invalid() -> Iterator[None]:
    """Turn the core's errors into `Invalid`, which routes, pages and commands can show."""
    try:
        yield
    except PlaybookError as error:
        code = "illegal_beat" if isinstance(error, IllegalBeatError) else None
        raise Invalid(storable(str(error)), code=code) from error


def slug_of(name: str) -> str:
    """So "Why did sales change?" can be typed loosely, and can be part of a URL."""
    return slugify(name[:200], allow_unicode=True)[:200]


def playbook_versions(scope: Scope) -> QuerySet[Playbook]:
    """Every version of every playbook. It first installs any of the domain's that are missing."""
    rows = Playbook.objects.filter(tenant=scope.tenant_id)
    with scoped(scope):
        installed = list(rows.filter(shipped=True).values_list("definition", flat=True))
        for pattern in get_domain(scope.tenant.domain).playbooks:
            if pattern.to_json() not in installed:
                _install(scope, pattern)
    return rows


def approved_playbooks(scope: Scope) -> QuerySet[Playbook]:
    return playbook_versions(scope).filter(status=ReviewStatus.APPROVED)


def find_playbook(scope: Scope, name: str) -> Playbook:
    with scoped(scope):
        in_use = approved_playbooks(scope).order_by("slug")
        for slug in (slug_of(name), slug_of(name).removeprefix("the-")):
            if found := in_use.filter(slug=slug).first():
                return found
            if Playbook.objects.filter(tenant=scope.tenant_id, slug=slug).exists():
                raise _not_approved()
        names = ", ".join(f"“{each.pattern.name}”" for each in in_use) or "none"
    raise NotFound(f"There is no such playbook. There are: {names}.")


def require_approved(playbook: Playbook) -> None:
    """Reads it again: it may have been withdrawn since it was found."""
    if not Playbook.objects.filter(pk=playbook.pk, status=ReviewStatus.APPROVED).exists():
        raise _not_approved()


def find_version(scope: Scope, name: str, version: int | None = None) -> Playbook:
    """By default the latest, whatever its status."""
    with scoped(scope):
        rows = playbook_versions(scope).filter(slug=slug_of(name)).order_by("version")
        found = (rows if version is None else rows.filter(version=version)).last()
    if found is None:
        raise NotFound("There is no such playbook, or no such version of it.")
    return found


def require_unused_name(scope: Scope, name: str) -> None:
    if playbook_versions(scope).filter(slug=slug_of(name)).exists():
        raise Conflict("A playbook has this name. Choose another, or open that one and edit it.")


def save_playbook(scope: Scope, *, definition: Mapping[str, Any]) -> Playbook:
    """A draft: the first version of its name, or the next. An approved one stays in use."""
    require_admin(scope, _ADMINS_ONLY)
    with as_invalid():
        pattern = Pattern.from_json(_validate_and_redact(Pattern.from_json(definition).to_json()))
    if not slug_of(pattern.name):
        raise Invalid("A playbook's name needs a letter or a digit.")
    with scoped(scope):
        lock_tenant(scope)
        last = (
            playbook_versions(scope).filter(slug=slug_of(pattern.name)).order_by("version").last()
        )
        if last and last.pattern == pattern and last.status in _CURRENT:
            return last
        playbook = _next_version(scope, last, pattern)
        playbook.author_id = scope.person_id
        playbook.save()
        audit(scope, "playbook.drafted", playbook.pk, version=playbook.version)
    return playbook


def approve_playbook(scope: Scope, *, playbook_id: UUID) -> Playbook:
    """Put this version in use, and retire the one that was and any earlier draft.

    An old one can be put back.
    """
    with scoped(scope):
        playbook = _lock_for_review(scope, playbook_id)
        if playbook.status != ReviewStatus.APPROVED:
            in_use = approved_playbooks(scope)
            outdated = Q(status=ReviewStatus.DRAFT, version__lt=playbook.version)
            versions = Playbook.objects.filter(tenant=scope.tenant_id, slug=playbook.slug)
            for old in versions.filter(Q(status=ReviewStatus.APPROVED) | outdated):
                old.status = ReviewStatus.RETIRED
                old.save()
                audit(scope, "playbook.retired", old.pk)
            if in_use.count() >= MAX_APPROVED:
                raise Conflict(f"At most {MAX_APPROVED} playbooks can be in use. Reject one first.")
            _review(scope, playbook, ReviewStatus.APPROVED)
    return playbook


def reject_playbook(scope: Scope, *, playbook_id: UUID, reason: str = "") -> Playbook:
    """Refuse a draft, or withdraw an approval. No further beat of it is started."""
    reason = clean_name(reason, name="reason", limit=1000)
    with scoped(scope):
        playbook = _lock_for_review(scope, playbook_id)
        if playbook.status != ReviewStatus.REJECTED:
            _review(scope, playbook, ReviewStatus.REJECTED, reason)
    return playbook


def _install(scope: Scope, pattern: Pattern) -> None:
    """A shipped playbook starts approved. A later edition of it waits for review."""
    lock_tenant(scope)
    rows = Playbook.objects.filter(tenant=scope.tenant_id, slug=slug_of(pattern.name))
    if not rows.filter(shipped=True, definition=pattern.to_json()).exists():
        playbook = _next_version(scope, rows.order_by("version").last(), pattern)
        playbook.shipped = True
        playbook.status = ReviewStatus.APPROVED if playbook.version == 1 else ReviewStatus.DRAFT
        playbook.save()


def _next_version(scope: Scope, last: Playbook | None, pattern: Pattern) -> Playbook:
    return Playbook(
        tenant_id=scope.tenant_id,
        slug=slug_of(pattern.name),
        version=last.version + 1 if last else 1,
        definition=pattern.to_json(),
    )


def _validate_and_redact(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _validate_and_redact(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_validate_and_redact, value))
    if isinstance(value, str) and value:
        return scrub_text(clean_text(value, name="playbook", limit=len(value)))
    return value


def _not_approved() -> Conflict:
    return Conflict("This playbook is not approved.", code="not_approved")


def _lock_for_review(scope: Scope, playbook_id: UUID) -> Playbook:
    require_admin(scope, _ADMINS_ONLY)
    lock_tenant(scope)
    found = Playbook.objects.filter(tenant=scope.tenant_id, pk=playbook_id)
    return first_or_not_found(found, "There is no such playbook.")


def _review(scope: Scope, playbook: Playbook, status: ReviewStatus, reason: str = "") -> None:
    playbook.mark_reviewed(scope, status, reason)
    playbook.save()
    audit(scope, f"playbook.{status}", playbook.pk)
