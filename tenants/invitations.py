"""Invitations: a link that lets one person join a tenant, once, for a week."""

import logging
import secrets
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.core.mail import send_mail
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from tenants.audit import audit, lock_tenant
from tenants.db import first_or_not_found
from tenants.errors import Conflict, NotFound
from tenants.keys import hash_secret
from tenants.members import add_member, require_can_manage_role, require_valid_email
from tenants.models import Invitation, Membership, Role
from tenants.rate_limits import Rate
from tenants.scope import Scope, scoped
from tenants.text import clean_text, storable
from tenants.users import EMAIL_FIELD, User

logger = logging.getLogger(__name__)

LIFETIME = timedelta(days=7)
_INVALID_LINK = "This invitation was used, was revoked or has expired. Ask for a new one."


def invite(scope: Scope, *, inviter: Membership, email: str, role: str) -> tuple[Invitation, str]:
    """Create an invitation, replacing any earlier one to that address, and return its token."""
    require_can_manage_role(scope, role)
    email = clean_text(email, name="email address", limit=254)
    require_valid_email(email)
    Rate("invitation", "invitations", scope.tenant_id).spend()
    secret = secrets.token_urlsafe(32)
    with scoped(scope):
        lock_tenant(scope)
        live = active_invitations(scope)
        for earlier in live.filter(email__iexact=email):
            revoke_invitation(scope, invitation_id=earlier.pk)
        # Do not keep the email addresses of dead invitations.
        Invitation.objects.filter(tenant=scope.tenant_id).exclude(pk__in=live).delete()
        invitation = Invitation.objects.create(
            tenant_id=scope.tenant_id,
            inviter=inviter,
            email=email,
            role=role,
            digest=hash_secret(secret),
            expires_at=timezone.now() + LIFETIME,
        )
        audit(scope, "invitation.created", invitation.pk, role=role)
    # The token names its tenant, so that the table can stay under row-level security.
    return invitation, f"{scope.tenant_id.hex}.{secret}"


def email_invitation(scope: Scope, *, invitation: Invitation, link: str) -> bool:
    """Send the link. Returns whether a mail server accepted it."""
    if not settings.EMAIL_URL:
        return False
    context = {"invitation": invitation, "tenant": scope.tenant, "link": link}
    body = render_to_string("access/invitation.txt", context)
    try:
        send_mail("You are invited to a workspace on Symfonic", body, None, [invitation.email])
    except (OSError, ValueError) as error:
        # The error's own text may hold the address.
        logger.warning("Invitation %s was not emailed: %s", invitation.pk, type(error).__name__)
        return False
    return True


def active_invitations(scope: Scope) -> QuerySet[Invitation]:
    """Unexpired invitations whose inviter may still assign their role."""
    return Invitation.objects.filter(
        tenant=scope.tenant_id,
        expires_at__gt=timezone.now(),
        inviter__user__is_active=True,
        inviter__role__in=[Role.ADMIN, Role.OWNER],
    ).exclude(role=Role.OWNER, inviter__role=Role.ADMIN)


def revoke_invitation(scope: Scope, *, invitation_id: UUID) -> None:
    with scoped(scope):
        lock_tenant(scope)
        found = active_invitations(scope).filter(pk=invitation_id)
        invitation = first_or_not_found(found, "There is no such invitation.")
        require_can_manage_role(scope, invitation.role)
        invitation.delete()
        audit(scope, "invitation.revoked", invitation_id)


def find_invitation(token: str) -> Invitation:
    scope, secret = _parse_token(token)
    with scoped(scope):
        found = active_invitations(scope).filter(digest=hash_secret(secret))
        return first_or_not_found(found.select_related("tenant"), _INVALID_LINK)


def accept_invitation(*, token: str, user: User) -> Membership:
    """Add the user as a member. An unsaved user is saved only if the link is still valid."""
    scope, _ = _parse_token(token)
    with scoped(scope):
        lock_tenant(scope)
        invitation = find_invitation(token)
        if user._state.adding:
            setattr(user, EMAIL_FIELD, invitation.email)
            user.save()
        elif user.memberships.filter(tenant=scope.tenant_id).exists():
            raise Conflict("You are a member of this workspace already. The link is still unused.")
        membership = add_member(tenant=invitation.tenant, user=user, role=invitation.role)
        audit(scope, "invitation.accepted", invitation.pk, member=membership.pk)
        invitation.delete()
    return membership


def _parse_token(token: str) -> tuple[Scope, str]:
    tenant, _, secret = token.partition(".")
    try:
        return Scope(UUID(hex=tenant)), storable(secret)
    except ValueError:
        raise NotFound(_INVALID_LINK) from None
