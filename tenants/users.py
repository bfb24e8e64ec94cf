"""The user model that AUTH_USER_MODEL names, and its fields, which a custom model may rename."""

from typing import TYPE_CHECKING, Any, TypeAlias

from django.contrib.auth import get_user_model

if TYPE_CHECKING:
    from django.contrib.auth.models import User as User
else:
    User = get_user_model()

UserId: TypeAlias = Any  # A number, a UUID or text, as the model has it.
USERNAME_FIELD: str = User.USERNAME_FIELD
EMAIL_FIELD: str = User.get_email_field_name()
# The fields that a new account must fill in.
SIGNUP_FIELDS = (
    USERNAME_FIELD,
    *(name for name in User.REQUIRED_FIELDS if not getattr(User, name).field.blank),
)


def user_named(username: str) -> User | None:
    return User._default_manager.filter(**{USERNAME_FIELD: username}).first()


def existing_user_fields(*names: str) -> tuple[str, ...]:
    """Those of these names that are fields of the user model, without repeats."""
    known = {field.name for field in User._meta.get_fields()}
    return tuple(name for name in dict.fromkeys(names) if name in known)
