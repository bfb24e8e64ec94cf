"""Routes for the shop's database connection. No reply holds any part of its address."""

from typing import Any

from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from store_copilot.connecting import managing
from store_copilot.connecting.mapping import Mapping
from store_copilot.connecting.proposing import propose_mapping
from store_copilot.connecting.schedule import next_sync_at
from store_copilot.models import Connection
from tenants.api.views import KeyView, StrictSerializer


class AddressBody(StrictSerializer):
    dsn = serializers.CharField()


class TableBody(StrictSerializer):
    table = serializers.CharField(trim_whitespace=False)
    columns = serializers.DictField(child=serializers.CharField(trim_whitespace=False))


class MappingBody(StrictSerializer):
    sales = TableBody()
    products = TableBody(required=False, allow_null=True)
    since = serializers.DateField(required=False, allow_null=True)
    minor_units = serializers.BooleanField(default=False)


class SyncBody(StrictSerializer):
    everything = serializers.BooleanField(default=False)


class ConnectionView(KeyView):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.require_admin()
        self.query(StrictSerializer)

    def show(self, connection: Connection, status: int = 200) -> Response:
        shown = {
            "state": connection.state,
            "mapping": connection.mapping,
            "confirmed": connection.confirmed,
            "outcome": connection.outcome,
            "error": managing.obstacle_to(self.scope, connection) or connection.error or None,
            "tried_at": connection.tried_at,
            "synced_at": connection.synced_at,
            "next_sync_at": next_sync_at(connection),
        }
        return Response(shown, status)


class ShopConnection(ConnectionView):
    def get(self, request: Request) -> Response:
        return self.show(managing.connection_of(self.scope))

    def put(self, request: Request) -> Response:
        return self.show(managing.connect_database(self.scope, **self.body(AddressBody)))

    def delete(self, request: Request) -> Response:
        managing.disconnect_database(self.scope)
        return Response(status=204)


class Tables(ConnectionView):
    def get(self, request: Request) -> Response:
        tables = managing.list_tables(self.scope)
        proposal = propose_mapping(tables)
        results = [
            {"table": label, "columns": [column._asdict() for column in table.columns]}
            for label, table in tables.items()
        ]
        return Response(
            {"results": results, "next": None, "proposal": proposal and proposal.as_json()}
        )


class ConnectionMapping(ConnectionView):
    def put(self, request: Request) -> Response:
        mapping = Mapping.from_json(self.body(MappingBody))
        return self.show(managing.map_tables(self.scope, mapping=mapping), 202)


class Sync(ConnectionView):
    def post(self, request: Request) -> Response:
        return self.show(managing.request_sync(self.scope, **self.body(SyncBody)), 202)


urlpatterns = [
    path("connection", ShopConnection.as_view()),
    path("connection/tables", Tables.as_view()),
    path("connection/mapping", ConnectionMapping.as_view()),
    path("connection/sync", Sync.as_view()),
]
