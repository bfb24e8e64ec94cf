"""Authorises and rate-limits requests for an export or an erasure."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.timesince import timeuntil

from tenants.db import advisory_lock, first_or_not_found
from tenants.errors import Forbidden, NotFound, TooMany
from tenants.models import Person, PrivacyRequest
from tenants.people import find_person
from tenants.roles import has_owner_rights, is_operator
from tenants.scope import Scope, scoped
from tenants.text import clean_text


@dataclass(frozen=True)
class Quota:
    action: str
    count: int
    period: timedelta
    wording: str


EXPORT_QUOTA = Quota("export", 5, timedelta(days=1), "exported 5 times a day")
ERASURE_QUOTA = Quota("erase", 1, timedelta(hours=1), "erased once an hour")


def own_user_id(scope: Scope) -> str | None:
    """The `user_id` of the scope's person, if it has one."""
    if scope.person_id is None:
        return None
    with scoped(scope):
        found = Person.objects.filter(pk=scope.person_id)
        return first_or_not_found(found, "This person has just been erased.").external_id


def authorize_request(scope: Scope, quota: Quota, user_id: str | None) -> Person | None:
    """Return the person named, or None for the whole tenant, which only `user_id=None` means.

    Call it in the request's transaction, so that one which fails or is refused does not count.
    An operator's command, whose scope has no role, has no limit.
    """
    if user_id is not None:
        user_id = clean_text(user_id, name="user_id", limit=200)
    if not is_operator(scope) and (user_id is None or user_id != own_user_id(scope)):
        raise Forbidden("A member can export and erase only their own data. Leave out user_id.")
    if user_id is None and not has_owner_rights(scope):
        raise Forbidden("Only an owner, or an owner's key, can export or erase a whole workspace.")
    if scope.role:
        _consume_quota(scope, quota, user_id)
    if user_id is None:
        return None
    if person := find_person(scope, user_id):
        return person
    raise NotFound("Nothing is held about anyone with this user_id.")


def drop_old_requests(scope: Scope) -> None:
    longest = max(EXPORT_QUOTA.period, ERASURE_QUOTA.period)
    with scoped(scope):
        requests = PrivacyRequest.objects.filter(tenant=scope.tenant_id)
        requests.filter(at__lte=timezone.now() - longest).delete()


def _consume_quota(scope: Scope, quota: Quota, user_id: str | None) -> None:
    name = f"{scope.tenant_id} {quota.action} {user_id or ''}"
    subject = salted_hmac("privacy request", name, algorithm="sha256").hexdigest()
    # Two processes must not both use the last of the quota.
    advisory_lock(subject)
    now = timezone.now()
    made = PrivacyRequest.objects.filter(tenant=scope.tenant_id, subject=subject)
    recent = list(made.filter(at__gt=now - quota.period).order_by("-at"))
    if len(recent) >= quota.count:
        wait = ceil((recent[quota.count - 1].at + quota.period - now).total_seconds())
        shown = timeuntil(now + timedelta(minutes=ceil(wait / 60)), now).replace("\xa0", " ")
        raise TooMany(f"This data can be {quota.wording}. Try again in {shown}.", retry_after=wait)
    PrivacyRequest.objects.create(
        tenant_id=scope.tenant_id, action=quota.action, subject=subject, at=now
    )
