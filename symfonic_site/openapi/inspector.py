"""Turns each handler's `Route` into an OpenAPI operation."""

import re
from functools import cache
from http import HTTPStatus
from typing import Any

from drf_spectacular.drainage import error
from drf_spectacular.extensions import (
    OpenApiAuthenticationExtension,
    OpenApiSerializerExtension,
    OpenApiSerializerFieldExtension,
)
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiRequest, OpenApiResponse
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from symfonic_site.openapi.config import TAGS
from tenants.api.routes import Media, Route, route_of
from tenants.schemas import Error, Json

JSON, FORM = "application/json", "multipart/form-data"
REFERENCE = "#/components/schemas/{model}"


class RouteSchema(AutoSchema):
    @property
    def route(self) -> Route:
        return route_of(self.view, self.method) or Route("", {})

    def is_excluded(self) -> bool:
        if not self.route.replies:
            error(f"{self.method} {self.path} has no @route.")
        return not self.route.replies

    def get_operation_id(self) -> str:
        """The summary, so that a generated client has `list_memories`."""
        words = re.findall(r"[a-z]+", self.route.summary.lower().replace("'s", ""))
        return "_".join(word for word in words if word not in ("a", "an", "the"))

    def get_summary(self) -> str:
        return self.route.summary

    def get_description(self) -> str:  # type: ignore[override]
        about = getattr(self.view, self.method.lower()).__doc__ or ""
        keys = ["Needs an admin key."] * self.route.admin
        keys += ["A customer key may call it."] * self.route.customers
        return " ".join([*about.split(), *keys])

    def get_tags(self) -> list[str]:
        path = "/".join(self._tokenize_path())
        return [next((tag for tag, starts in TAGS.items() if path.startswith(starts)), "Other")]

    def get_auth(self) -> list[Json]:
        # The authenticator itself refuses a request with no key, so no permission class says so.
        return [way for way in super().get_auth() if way]

    def get_override_parameters(self) -> list[Any]:
        naming = {"X-User-Id": "With a customer key, the customer."} if self.route.customers else {}
        headers = [
            OpenApiParameter(name, location="header", description=meaning)
            for name, meaning in {**self.route.headers, **naming}.items()
        ]
        return [*headers, self.route.query] if self.route.query else headers

    def get_request_serializer(self) -> Any:
        route = self.route
        examples = [OpenApiExample("Example", route.example)] if route.example is not None else []
        bodies = {JSON: route.body and OpenApiRequest(route.body, examples=examples)}
        return {kind: body for kind, body in (bodies | {FORM: route.form}).items() if body}

    def get_response_serializers(self) -> Any:
        responses: dict[Any, OpenApiResponse] = {}
        for status, reply in self.route.replies.items():
            if isinstance(reply, Media):
                shape = self._schema_of(reply.frame) if reply.frame else {"type": "string"}
                responses[status, *reply.types] = OpenApiResponse(shape, reply.description)
            else:
                shape = reply and self._schema_of(reply)
                responses[status] = OpenApiResponse(shape, HTTPStatus(status).phrase)
        return responses | {"4XX": OpenApiResponse(self._schema_of(Error), "Refused")}

    def _schema_of(self, reply: Any) -> Json:
        """The library's own pydantic support takes no union, and lets two models share a name."""
        listed = _list_schema(reply)
        for name, part in listed["$defs"].items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name)  # type: ignore[no-untyped-call]
            self.registry.register_on_missing(component)
            if self.registry[component].schema != part:
                error(f"Two shapes are named {name}.")
        return dict(listed["items"])


@cache
def _list_schema(reply: Any) -> Json:
    """Inside a list, the reply itself is named as its parts are."""
    return TypeAdapter(list[reply]).json_schema(
        ref_template=REFERENCE, schema_generator=UntitledJsonSchema, mode="serialization"
    )


class UntitledJsonSchema(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(re.sub(r"^Page\[(\w+)]$", r"\1Page", name))


class BearerKeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "tenants.api.authentication.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: AutoSchema) -> Json:
        return {"type": "http", "scheme": "bearer", "description": "A tenant's API key."}


class StrictSerializerExtension(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = "tenants.api.views.StrictSerializer"
    match_subclasses = True

    def map_serializer(self, auto_schema: Any, direction: Any) -> Json:
        schema: Json = auto_schema._map_serializer(self.target, direction, bypass_extensions=True)
        schema.pop("description", None)  # A docstring, often inherited, is for whoever reads code.
        return schema | {"additionalProperties": False}


class OneOfFieldExtension(OpenApiSerializerFieldExtension):  # type: ignore[no-untyped-call]
    target_class = "memory.api.fields.OneOf"

    def map_serializer_field(self, auto_schema: AutoSchema, direction: Any) -> Json:
        return {"type": "string", "enum": [str(choice) for choice in self.target.choices]}
