from memory.models import Memory
from tenants.models import Role
from tenants.people import get_or_create_person
from tenants.scope import Scope, scoped

SECRET = "sk-ant-api03-" + "Ab3dEf6hIj9kLm2n" * 4


def stored(tenant, *fields, **filters):
    with scoped(Scope(tenant.id)):
        rows = Memory.objects.filter(**filters).order_by("sequence")
        return list(rows.values_list(*fields, flat=len(fields) == 1))


def acting(tenant, user_id):
    return Scope(tenant.id, get_or_create_person(Scope(tenant.id), user_id).pk, Role.ADMIN)
