"""Routes that read the audit log."""

from django.http import StreamingHttpResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.api.routes import Media, route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.audit import export_csv, filter_entries
from tenants.schemas import AuditEntry, Page


class Filters(StrictSerializer):
    action = serializers.CharField(required=False, max_length=60)
    actor = serializers.CharField(required=False, max_length=60)
    target = serializers.CharField(required=False, max_length=60)
    start = serializers.DateField(required=False)
    end = serializers.DateField(required=False)


class EntriesQuery(Filters, PageQuery):
    pass


class Entries(KeyView):
    @route("List audit entries", Page[AuditEntry], query=EntriesQuery, admin=True)
    def get(self, request: Request) -> Response:
        filters = {name: value for name, value in self.query().items() if name in Filters().fields}
        rows = filter_entries(self.scope, **filters)
        return self.page(rows, order="-sequence", show=AuditEntry.from_object)


class Export(KeyView):
    @route("Export the audit log", Media(("text/csv",), "Oldest first."), query=Filters, admin=True)
    def get(self, request: Request) -> StreamingHttpResponse:
        return export_csv(self.scope, entries=filter_entries(self.scope, **self.query()))
