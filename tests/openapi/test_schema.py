import re

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import get_resolver, resolve

from tenants.api.routes import route_of
from tests.support.routes import routes_of

AN_ID = "00000000-0000-4000-8000-000000000000"


@pytest.fixture(scope="module")
def schema():
    return Client().get("/api/schema").json()


def operations(schema):
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield method, re.sub(r"{\w+}", AN_ID, path), operation


def test_the_schema_is_valid_and_made_with_no_warning(tmp_path):
    file = tmp_path / "schema.yaml"
    call_command("spectacular", validate=True, fail_on_warn=True, file=str(file))
    assert file.read_text().startswith("openapi: 3.1")


def test_every_route_and_method_is_in_the_schema(schema):
    served = set()
    for route in routes_of(get_resolver().url_patterns):
        if route.template.startswith("/api/v1/") and route.template != "/api/v1/":
            path = route.template % dict.fromkeys(route.parameters, AN_ID)
            view = resolve(path).func.view_class
            methods = {"get", "post", "put", "patch", "delete"}
            served |= {(method, path) for method in methods if hasattr(view, method)}
    assert {(method, path) for method, path, _ in operations(schema)} == served
    assert ("post", "/api/v1/chat") in served


def test_every_operation_has_a_summary_a_tag_a_key_and_the_error_shape(schema):
    tags = [[tag["name"]] for tag in schema["tags"]]
    for _, path, operation in operations(schema):
        refusal = operation["responses"]["4XX"]["content"]["application/json"]["schema"]
        assert refusal == {"$ref": "#/components/schemas/Error"}, path
        assert operation["summary"], path
        assert operation["tags"] in tags, path
        assert operation["security"] == [{"key": []}], path


def test_a_body_is_described_as_its_serializer_validates_it(schema):
    recall = schema["components"]["schemas"]["RecallBodyRequest"]
    assert (recall["required"], recall["additionalProperties"]) == (["query"], False)
    assert recall["properties"]["limit"] == {"type": "integer", "minimum": 1, "maximum": 200}
    assert "semantic" in recall["properties"]["layers"]["items"]["enum"]


def test_every_example_is_valid(schema):
    routes = [route_of(resolve(path).func.view_class, m) for m, path, _ in operations(schema)]
    bodies = [route.body(data=route.example) for route in routes if route.example]
    assert bodies
    assert [body.errors for body in bodies if not body.is_valid()] == []


def test_every_route_refuses_an_unknown_field(schema, local_api):
    for method, path, _ in operations(schema):
        for_query = local_api.generic(method, f"{path}?colour=red", "{}", "application/json")
        assert "colour: Unknown field" in for_query.text, (method, path)
