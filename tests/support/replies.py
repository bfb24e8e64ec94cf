"""Holds each JSON reply in every test to the shape that its route declares."""

from functools import cache

from pydantic import TypeAdapter

from tenants.api.renderers import ReplyRenderer
from tenants.api.routes import route_of
from tenants.schemas import Error

adapter_of = cache(TypeAdapter)


class CheckedRenderer(ReplyRenderer):
    """Stricter than the schema, which lets a reply gain fields: here each must be declared."""

    def render(self, data, accepted_media_type=None, renderer_context=None):
        content = super().render(data, accepted_media_type, renderer_context)
        status = renderer_context["response"].status_code
        route = route_of(renderer_context["view"], renderer_context["request"].method)
        if route:
            shape = route.replies[status] if status < 400 else route.replies.get(status, Error)
            if shape:
                adapter_of(shape).validate_json(content, strict=True, extra="forbid")
        return content
