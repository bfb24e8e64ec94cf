"""Routes for the shop's database connection. No reply holds any part of its address."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from store_copilot.api import schemas
from store_copilot.models import Connection
from store_copilot.sync import connections
from store_copilot.sync.mapping import Mapping, propose_mapping
from tenants.api.routes import route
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
    missing = serializers.ChoiceField(["keep", "remove"], required=False)


class ConnectionView(KeyView):
    def show(self, connection: Connection, status: int = 200) -> Response:
        reply = schemas.Connection.from_object(
            connection,
            error=connections.address_error(self.scope, connection) or connection.error or None,
            next_sync_at=connections.next_sync_at(connection),
        )
        return Response(reply.model_dump(mode="json"), status)  # Or decimals would be floats.


class ShopConnection(ConnectionView):
    @route("Get the database connection", schemas.Connection, admin=True)
    def get(self, request: Request) -> Response:
        return self.show(connections.get_connection(self.scope))

    @route("Connect a database", schemas.Connection, body=AddressBody, admin=True)
    def put(self, request: Request) -> Response:
        return self.show(connections.connect_database(self.scope, **self.body()))

    @route("Disconnect the database", None, admin=True)
    def delete(self, request: Request) -> Response:
        connections.disconnect_database(self.scope)
        return Response(status=204)


class Tables(ConnectionView):
    @route("List the database's tables", schemas.Tables, admin=True)
    def get(self, request: Request) -> Response:
        tables = connections.list_tables(self.scope)
        results = [
            schemas.Table(table=label, columns=map(schemas.Column.from_object, table.columns))
            for label, table in tables.items()
        ]
        return Response(
            schemas.Tables(results=results, next=None, proposal=propose_mapping(tables))
        )


class ConnectionMapping(ConnectionView):
    @route("Map the tables", {202: schemas.Connection}, body=MappingBody, admin=True)
    def put(self, request: Request) -> Response:
        mapping = Mapping.model_validate({"products": None, "since": None} | self.body())
        return self.show(connections.map_tables(self.scope, mapping=mapping), 202)


class Sync(ConnectionView):
    @route("Sync the database", {202: schemas.Connection}, body=SyncBody, admin=True)
    def post(self, request: Request) -> Response:
        return self.show(connections.request_sync(self.scope, **self.body()), 202)
