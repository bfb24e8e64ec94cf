"""Exports all the data of a person or a tenant as one streamed JSON document."""

import json
from collections.abc import AsyncIterator, Iterator
from datetime import datetime
from typing import Any

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIRequest
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model, QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.utils import timezone

from tenants.audit import audit
from tenants.models import Membership, Person
from tenants.models.privacy_rule import Privacy, ruled_models
from tenants.people import member_name
from tenants.privacy.requests import EXPORT_QUOTA, authorize_request
from tenants.scope import Scope, scoped
from tenants.users import EMAIL_FIELD, SIGNUP_FIELDS, existing_user_fields

BATCH, BULKY_BATCH_SIZE = 1000, 3
ACCOUNT_FIELDS = existing_user_fields(
    EMAIL_FIELD, "first_name", "last_name", *SIGNUP_FIELDS, "date_joined", "last_login"
)


class _Encoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        # Django's own would drop the microseconds, which an audit entry's digest covers.
        return o.isoformat() if isinstance(o, datetime) else super().default(o)


def export_data(scope: Scope, *, user_id: str | None) -> Iterator[str]:
    """The chunks of a person's document, or with `user_id=None` of the whole tenant's.

    It is refused or audited before this returns. No connection is held between two chunks.
    """
    with scoped(scope):
        person = authorize_request(scope, EXPORT_QUOTA, user_id)
        subject = "person" if person else "tenant"
        audit(scope, "data.exported", person.pseudonym if person else None, subject=subject)
    return _document(scope, person)


def download_response(
    request: HttpRequest, scope: Scope, chunks: Iterator[str]
) -> StreamingHttpResponse:
    name = f"{scope.tenant.slug}-{scope.tenant.today()}.json"
    return StreamingHttpResponse(
        # Under ASGI, Django reads a plain iterator to its end before it sends anything.
        _iterate_async(chunks) if isinstance(request, ASGIRequest) else chunks,
        content_type="application/json",
        headers={
            "Content-Disposition": f'attachment; filename="{name}"',
            "Cache-Control": "no-store",
            "X-Accel-Buffering": "no",
        },
    )


async def _iterate_async(chunks: Iterator[str]) -> AsyncIterator[str]:
    while chunk := await sync_to_async(lambda: next(chunks, ""))():
        yield chunk


def _document(scope: Scope, person: Person | None) -> Iterator[str]:
    heading = {
        "tenant": scope.tenant.slug,
        "user_id": person.external_id if person else None,
        "exported_at": timezone.now(),
        "accounts": _accounts(scope, person),
    }
    yield f'{_to_json(heading)[:-1]}, "tables": {{'
    exported = [(model, rule) for model, rule in ruled_models() if rule.exported]
    for index, (model, rule) in enumerate(exported):
        yield f'{"," if index else ""}\n"{model._meta.db_table}": ['
        for count, batch in enumerate(_model_batches(scope, person, model, rule)):
            yield ("," if count else "") + ",".join(f"\n{_to_json(row)}" for row in batch)
        yield "]"
    yield "\n}}\n"


def _accounts(scope: Scope, person: Person | None) -> list[dict[str, Any]]:
    """The subject's user accounts. An account belongs to no one tenant, so it has no rule."""
    members = Membership.objects.filter(tenant=scope.tenant_id).select_related("user")
    with scoped(scope):
        return [
            {"id": member.user_id, "username": member.user.get_username()}
            | {name: member.user.serializable_value(name) for name in ACCOUNT_FIELDS}
            | {"user_id": member_name(member.user_id), "role": member.role}
            for member in members.order_by("pk")
            if person is None or person.external_id == member_name(member.user_id)
        ]


def _model_batches(
    scope: Scope, person: Person | None, model: type[Model], rule: Privacy
) -> Iterator[list[dict[str, Any]]]:
    parts = [rule.rows(model, scope.tenant_id, person.pk if person else None)]
    if person and rule.also_exported:
        also = rule.rows(model, scope.tenant_id, None).filter(rule.also_exported(person))
        parts.append(also.exclude(**{rule.person: person.pk}) if rule.person else also)
    people = [f.attname for f in model._meta.concrete_fields if f.related_model is Person]
    for rows in parts:
        for batch in in_batches(scope, rows, rule.exported_fields(model), bulky=rule.bulky):
            for row in batch if person else ():
                # Hide other people, such as the admin who reviewed this person's skill.
                row.update({name: None for name in people if person and row.get(name) != person.pk})
            yield batch


def in_batches(
    scope: Scope, rows: QuerySet[Any], fields: list[str], *, key: str = "pk", bulky: bool = False
) -> Iterator[list[dict[str, Any]]]:
    """Keyset pagination by a unique `key`. Each batch is read in its own transaction."""
    rest = rows = rows.order_by(key)
    size = BULKY_BATCH_SIZE if bulky else BATCH
    while True:
        with scoped(scope):
            batch = list(rest.values_list(key, *fields)[:size])
        if batch:
            yield [dict(zip(fields, row[1:], strict=True)) for row in batch]
        if len(batch) < size:
            return
        rest = rows.filter(**{f"{key}__gt": batch[-1][0]})


def _to_json(value: object) -> str:
    return json.dumps(value, cls=_Encoder, ensure_ascii=False)
