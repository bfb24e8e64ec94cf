"""Serves the models that a domain registers with Django's admin, within the selected tenant."""

from typing import Any

from django import forms
from django.contrib.admin import RelatedOnlyFieldListFilter
from django.db.models import Model
from django.http import HttpRequest

from tenants.admin.access import operator_scope
from tenants.audit import audit
from tenants.models import ApiKey, Membership, Tenant, TenantModel
from tenants.users import User


def is_own_admin(admin_class: type) -> bool:
    """Ours decide for themselves who may do what."""
    return bool(getattr(admin_class, "has_own_rules", False))


def with_tenant_rules(admin_class: type, **options: Any) -> type:
    """The team's own methods come first, so that they can narrow these rules."""
    base = next(x for x in admin_class.__mro__ if x.__module__ == "django.contrib.admin.options")
    rules = type("Rules", (_TenantRules, base), {})
    is_plain = admin_class is base or issubclass(base, admin_class)
    return type(admin_class.__name__, (rules,) if is_plain else (admin_class, rules), options)


class _TenantRules:
    """A tenant's table is for its admins. Any other holds everyone's rows, so is a superuser's."""

    model: type[Model]
    change_list_template = "admin/domain_list.html"
    change_form_template = "admin/domain_form.html"
    delete_confirmation_template = "admin/domain_delete.html"
    delete_selected_confirmation_template = "admin/domain_delete.html"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return issubclass(self.model, TenantModel) or getattr(request.user, "is_superuser", False)

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission

    def get_inlines(self, request: HttpRequest, obj: Any) -> list[type]:
        return [with_tenant_rules(x) for x in super().get_inlines(request, obj)]  # type: ignore[misc]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        """The tenant stays in the form, so that constraints which name it are validated."""
        if db_field.related_model is Tenant and issubclass(self.model, TenantModel):
            own = Tenant.objects.filter(pk=(pk := operator_scope(request).tenant_id))
            return forms.ModelChoiceField(own, initial=pk, disabled=True, widget=forms.HiddenInput)
        field = super().formfield_for_dbfield(db_field, request, **options)  # type: ignore[misc]
        # These tables have no row-level security.
        lookups = {User: "memberships__tenant", Membership: "tenant", ApiKey: "tenant"}
        if (lookup := lookups.get(db_field.related_model)) and issubclass(self.model, TenantModel):
            field.queryset = field.queryset.filter(**{lookup: operator_scope(request).tenant_id})
        return field

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        """A filter offers only the values that this tenant's rows have."""
        related = [field.name for field in self.model._meta.get_fields() if field.is_relation]
        filters = super().get_list_filter(request)  # type: ignore[misc]
        return [(x, RelatedOnlyFieldListFilter) if x in related else x for x in filters]

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        _set_tenant(request, obj)
        super().save_model(request, obj, form, change)  # type: ignore[misc]

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        for each in formset.forms:
            _set_tenant(request, each.instance)
        super().save_formset(request, form, formset, change)  # type: ignore[misc]

    # Django's own log holds each row's words, outside row-level security.

    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> None:
        _audit(request, "added", obj)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> None:
        _audit(request, "changed", obj)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> None:
        for row in queryset:
            _audit(request, "deleted", row)


def _set_tenant(request: HttpRequest, row: Model) -> None:
    if isinstance(row, TenantModel):
        row.tenant_id = operator_scope(request).tenant_id


def _audit(request: HttpRequest, verb: str, row: Model) -> None:
    target = None if isinstance(row.pk, str) else row.pk  # Text may be somebody's words.
    audit(operator_scope(request), f"admin.row_{verb}", target, table=row._meta.db_table[:64])
