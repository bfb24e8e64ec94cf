"""The schema and its documentation page. Both are public, and hold no tenant's data."""

from functools import cache

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_safe
from django.views.generic import TemplateView
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer


@cache  # The library's own view would make it anew for anyone who asks.
def _document() -> bytes:
    made = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return bytes(OpenApiJsonRenderer().render(made, renderer_context={}))


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


urlpatterns = [
    path("schema", schema, name="api-schema"),
    # The library's own page has an inline style, which the content security policy refuses.
    path("docs", TemplateView.as_view(template_name="api_docs.html"), name="api-docs"),
]
