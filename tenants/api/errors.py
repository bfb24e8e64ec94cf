"""Every failure of the API as `{"error": {"code", "message"}}`."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException, UnsupportedMediaType, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from tenants.errors import Invalid, NotFound, Refusal, TooLarge, TooMany

logger = logging.getLogger(__name__)


def error_body(code: str, message: str) -> dict[str, dict[str, str]]:
    return {"error": {"code": code, "message": message}}


def handle_exception(error: Exception, context: dict[str, Any]) -> Response:
    match error:
        case Http404():
            error = NotFound("There is no such record.")
        case RequestDataTooBig():
            error = TooLarge("The request's body is too large.")
        case TooManyFieldsSent() | TooManyFilesSent():
            error = TooLarge("The request has too many fields or files.")
        case RecursionError():
            error = Invalid("The request's body is nested too deeply.")
        case ValidationError():
            error = Invalid(" ".join(_flatten(error.detail)))
        case UnsupportedMediaType():
            types = " or ".join(each.media_type for each in context["view"].parser_classes)
            error = UnsupportedMediaType("", f"{error.detail} Send `Content-Type: {types}`.")
    if isinstance(error, Refusal):
        wait = {"Retry-After": str(error.retry_after)} if isinstance(error, TooMany) else None
        return Response(error_body(error.code, str(error)), error.status, headers=wait)
    response = exception_handler(error, context)
    if response is None or not isinstance(error, APIException):
        logger.error("An API request failed", exc_info=error)
        return Response(error_body("server_error", "The server failed. Its log says why."), 500)
    response.data = error_body(error.default_code, str(error.detail))
    return response


@csrf_exempt
def no_such_route(request: HttpRequest) -> JsonResponse:
    hint = " Routes have no trailing slash." if request.path.endswith("/") else ""
    return JsonResponse(error_body("not_found", f"There is no such route.{hint}"), status=404)


def _flatten(detail: object, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _flatten(inner, path if name == "non_field_errors" else (*path, str(name)))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _flatten(inner, path if isinstance(inner, str) else (*path, str(index)))
    else:
        yield f"{'.'.join(path)}: {detail}" if path else str(detail)
