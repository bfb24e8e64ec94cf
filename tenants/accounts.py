"""A user's own password and email address. Each of their tenants audits a change."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import IntegrityError, transaction

from tenants.audit import audit
from tenants.errors import Conflict, Invalid
from tenants.members import member_scope, recheck_sockets
from tenants.users import EMAIL_FIELD, USERNAME_FIELD, User


def change_password(*, user: User, password: str, by_reset: bool = False) -> None:
    """Every session and socket that the old password opened ends."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages)) from error
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        _audit_everywhere(user, "member.password_reset" if by_reset else "member.password_changed")
        recheck_sockets(user.pk)


def change_email(*, user: User, email: str) -> None:
    try:
        if email or EMAIL_FIELD == USERNAME_FIELD:
            validate_email(email)
    except ValidationError:
        raise Invalid("That is not an email address.") from None
    try:
        with transaction.atomic():
            setattr(user, EMAIL_FIELD, email)
            user.save(update_fields=[EMAIL_FIELD])
            _audit_everywhere(user, "member.email_changed")
    except IntegrityError:  # A team's own model may want each address to be unique.
        user.refresh_from_db()
        raise Conflict("Another account has that email address.") from None


def _audit_everywhere(user: User, action: str) -> None:
    # In one order, since each entry takes its tenant's lock.
    for membership in user.memberships.order_by("tenant"):
        if scope := member_scope(user.pk, membership.tenant_id):
            audit(scope, action, membership.pk)
