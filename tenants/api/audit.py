"""Routes that read the audit log."""

from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.audit_log.reading import entries_of, entry_json, export_entries


class Filters(StrictSerializer):
    action = serializers.CharField(required=False, max_length=60)
    actor = serializers.CharField(required=False, max_length=60)
    target = serializers.CharField(required=False, max_length=60)
    start = serializers.DateField(required=False)
    end = serializers.DateField(required=False)


class EntriesQuery(Filters, PageQuery):
    pass


class Entries(KeyView):
    def get(self, request: Request) -> Response:
        self.require_admin()
        query = self.query(EntriesQuery)
        limit, _ = query.pop("limit"), query.pop("cursor", None)
        rows = entries_of(self.scope, **query)
        return self.page(rows, order="-sequence", limit=limit, show=entry_json)


class Export(KeyView):
    def get(self, request: Request) -> StreamingHttpResponse:
        self.require_admin()
        return export_entries(self.scope, entries=entries_of(self.scope, **self.query(Filters)))
