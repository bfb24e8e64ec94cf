"""Routes for a tenant's prompt blocks."""

from datetime import datetime

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from agents.prompts.blocks import block_versions, latest_versions, save_block
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.errors import NotFound
from tenants.schemas import Page, Reply


class BlockBody(StrictSerializer):
    text = serializers.CharField()
    replaces = serializers.IntegerField(min_value=0, required=False)


class BlockVersion(Reply):
    name: str
    version: int
    text: str
    proposed: bool
    created_at: datetime


class Blocks(KeyView):
    @route("List prompt blocks", Page[BlockVersion], query=PageQuery, admin=True)
    def get(self, request: Request) -> Response:
        rows = latest_versions(self.scope).exclude(text="")
        return self.page(rows, order="name", show=BlockVersion.from_object)


class Block(KeyView):
    @route("List a prompt block's versions", Page[BlockVersion], query=PageQuery, admin=True)
    def get(self, request: Request, block_name: str) -> Response:
        rows = block_versions(self.scope, block_name.lower())
        response = self.page(rows, order="-version", show=BlockVersion.from_object)
        if not response.data["results"]:
            raise NotFound("There is no such block.")
        return response

    @route(
        "Save a prompt block",
        BlockVersion,
        body=BlockBody,
        example={"text": "Be brief."},
        admin=True,
    )
    def put(self, request: Request, block_name: str) -> Response:
        block = save_block(self.scope, name=block_name, **self.body())
        return Response(BlockVersion.from_object(block))

    @route("Remove a prompt block", None, admin=True)
    def delete(self, request: Request, block_name: str) -> Response:
        save_block(self.scope, name=block_name, text="")
        return Response(status=204)
