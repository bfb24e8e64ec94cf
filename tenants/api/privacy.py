"""Export, erasure and retention for the key's own tenant."""

from datetime import datetime
from typing import Any

from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.api.routes import route
from tenants.api.views import KeyView, StrictSerializer
from tenants.errors import Invalid
from tenants.privacy.erasure import erase_data
from tenants.privacy.export import download_response, export_data
from tenants.privacy.requests import own_user_id
from tenants.privacy.retention import retention_days, set_retention
from tenants.schemas import Erased, Json, Reply


class SubjectQuery(StrictSerializer):
    user_id = serializers.CharField(required=False, max_length=200)


class ErasureQuery(SubjectQuery):
    confirmation = serializers.CharField(
        default="", allow_blank=True, help_text="`DELETE-` and the tenant's slug."
    )


class RetentionBody(StrictSerializer):
    conversation_days = serializers.IntegerField(allow_null=True)


class Account(Reply):
    """A user model of a team's own gives those of the optional fields that it has."""

    id: int | str
    user_id: str
    role: str
    username: str | None = None
    email: str | None = None
    first_name: str | None = None
    last_name: str | None = None
    date_joined: datetime | None = None
    last_login: datetime | None = None


class Exported(Reply):
    tenant: str
    user_id: str | None
    exported_at: datetime
    accounts: list[Account]
    tables: dict[str, list[Json]]


class Retention(Reply):
    conversation_days: int | None


class SubjectView(KeyView):
    def subject(self, query: dict[str, Any]) -> str | None:
        """With no user_id, a member's key means its member, and an admin key the tenant."""
        # A user_id that was sent in a body, and overlooked, would leave the whole tenant.
        if self.request.stream or "Transfer-Encoding" in self.request.headers:
            raise Invalid("This route takes no body. Put its arguments in the query.")
        return str(query["user_id"]) if "user_id" in query else own_user_id(self.scope)


class Export(SubjectView):
    http_method_names = ["get", "options"]  # A HEAD would use up one of the day's exports.

    @route("Export all that is held", Exported, query=SubjectQuery)
    def get(self, request: Request) -> StreamingHttpResponse:
        chunks = export_data(self.scope, user_id=self.subject(self.query()))
        return download_response(request._request, self.scope, chunks)


class Data(SubjectView):
    @route("Erase all that is held", Erased, query=ErasureQuery)
    def delete(self, request: Request) -> Response:
        query = self.query()
        erasure = erase_data(
            self.scope, user_id=self.subject(query), confirmation=query["confirmation"]
        )
        return Response(erasure.summary())


class RetentionPeriod(KeyView):
    @route("Get the retention period", Retention)
    def get(self, request: Request) -> Response:
        return Response(Retention(conversation_days=retention_days(self.scope)))

    @route("Set the retention period", Retention, body=RetentionBody, admin=True)
    def put(self, request: Request) -> Response:
        set_retention(self.scope, days=self.body()["conversation_days"])
        return self.get(request)
