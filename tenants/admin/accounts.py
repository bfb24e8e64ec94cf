"""Django's users and groups, for superusers alone."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group
from django.db import transaction
from django.http import HttpRequest

from tenants.admin.site import site
from tenants.audit import audit
from tenants.members import recheck_sockets
from tenants.scope import Scope
from tenants.users import EMAIL_FIELD, SIGNUP_FIELDS, USERNAME_FIELD, User, existing_user_fields

_PERSONAL_FIELDS = existing_user_fields(
    USERNAME_FIELD, "first_name", "last_name", EMAIL_FIELD, *User.REQUIRED_FIELDS
)[1:]
_DATE_FIELDS = existing_user_fields("last_login", "date_joined")

site.unregister([model for model in (User, Group) if site.is_registered(model)])


class _SuperuserOnlyMixin:
    has_own_rules = True
    actions: Any = None
    filter_horizontal: Any = ()
    show_facets: Any = admin.ShowFacets.NEVER

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return isinstance(request.user, User) and request.user.is_superuser

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        """Django's own log is never written: it is outside row-level security."""

    log_change = log_deletions = log_addition


@admin.register(User, site=site)
class AccountAdmin(_SuperuserOnlyMixin, UserAdmin):  # type: ignore[type-arg]
    list_display = existing_user_fields(USERNAME_FIELD, EMAIL_FIELD, "is_active", "is_superuser")
    search_fields = existing_user_fields(USERNAME_FIELD, EMAIL_FIELD, "first_name", "last_name")
    ordering = (USERNAME_FIELD,)
    list_filter = ("is_active", "is_superuser")
    # Memberships decide the rest, so the staff flag and permissions would only mislead.
    fieldsets = (
        (None, {"fields": (USERNAME_FIELD, "password")}),
        ("Personal info", {"fields": _PERSONAL_FIELDS}),
        ("Access", {"fields": ("is_active", "is_superuser", "groups")}),
        ("Dates", {"fields": _DATE_FIELDS}),
    )
    add_fieldsets = (
        (None, {"fields": (*SIGNUP_FIELDS, "usable_password", "password1", "password2")}),
    )
    readonly_fields = _DATE_FIELDS

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False  # It could take a tenant's only owner. Make the user inactive instead.

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        recheck_sockets(obj.pk)

    def user_change_password(self, *args: Any, **kwargs: Any) -> Any:
        with transaction.atomic():  # Django's change form has one already.
            return super().user_change_password(*args, **kwargs)

    def log_change(self, request: HttpRequest, obj: User, message: Any) -> Any:
        """A change to an account, its password too, is audited wherever it is a member."""
        for membership in obj.memberships.order_by("tenant"):
            scope = Scope(membership.tenant_id)
            audit(scope, "admin.account_changed", membership.pk, superuser=request.user.pk)


@admin.register(Group, site=site)
class AccountGroupAdmin(_SuperuserOnlyMixin, GroupAdmin):
    pass
