"""Renders a `Reply`, alone or inside other data, as JSON."""

from typing import Any

from rest_framework.renderers import JSONRenderer
from rest_framework.utils.encoders import JSONEncoder

from tenants.schemas import Reply


class ReplyEncoder(JSONEncoder):
    def default(self, obj: Any) -> Any:
        return obj.model_dump() if isinstance(obj, Reply) else super().default(obj)


class ReplyRenderer(JSONRenderer):
    encoder_class = ReplyEncoder
