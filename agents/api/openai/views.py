"""`/v1/chat/completions` and `/v1/models`."""

import re
from io import BytesIO
from typing import Any

from asgiref.sync import async_to_sync
from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.budget import wait_until_funded
from agents.api.openai import response
from agents.api.openai.client_tasks import answer_client_task
from agents.api.openai.errors import BadParameter, TurnFailed, error_body
from agents.api.openai.exchanges import start_exchange
from agents.api.openai.request import Body, ChatRequest, parse_body
from agents.api.openai.response import JsonStream, ReplyStream, may_retract_text
from agents.api.sse import sse_response
from agents.gateway.connections import is_offline
from agents.models import Status
from memory.files.uploads import MEGABYTE
from tenants.api.authentication import admit_customer, resolve_user_id, write_scope
from tenants.api.parsers import ShallowJSONParser
from tenants.api.views import KeyView
from tenants.errors import Conflict, Forbidden, Invalid, NotFound
from tenants.people import is_unnamed, unnamed_scope
from tenants.scope import Scope


class CompatibleView(KeyView):
    schema = None  # OpenAI publishes it.
    admits_customers = True
    error_body = staticmethod(error_body)

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        param = exc.param if isinstance(exc, BadParameter) else None
        response.data = error_body(
            **response.data["error"], status=response.status_code, param=param
        )
        if isinstance(exc, TurnFailed | Conflict):
            response["X-Should-Retry"] = "false"  # The SDKs retry every 409 and 5xx otherwise.
        return response


class Completions(CompatibleView):
    max_body = 32 * MEGABYTE  # A client resends all of a conversation's files, in base64.

    def post(self, request: Request) -> HttpResponseBase:
        # `request.data` would be held to Django's limit, which stays small for other routes.
        body = parse_body(ShallowJSONParser().parse(BytesIO(request.read(self.max_body))))
        site, scope = self._site(), self._person(body)
        chat = ChatRequest.of(body, is_unnamed=is_unnamed(scope.person))
        if (text := answer_client_task(chat)) is not None:
            return self._respond(body, response.FixedReply(text))
        if chat.schema and is_offline(scope):
            cause = "A JSON reply needs a language model, and this tenant has none."
            raise BadParameter("response_format", cause, code="unsupported_parameter")
        live = bool(body.stream) and not may_retract_text(scope)
        exchange = start_exchange(
            scope,
            chat,
            is_retry=request.headers.get("X-Stainless-Retry-Count", "0") != "0",
            idempotency_key=request.headers.get("Idempotency-Key", ""),
        )
        self.headers["X-Run-Id"] = str(exchange.run_id)
        self.headers["X-Conversation-Id"] = str(exchange.run.conversation_id)
        if body.stream and (run := wait_until_funded(scope, exchange.run)).status == Status.FAILED:
            raise TurnFailed(run)
        if chat.schema:
            return self._respond(body, JsonStream(scope, exchange, chat.schema, site=site))
        return self._respond(body, ReplyStream(scope, exchange, live=live, site=site))

    def _respond(self, body: Body, reply: response.Reply) -> HttpResponseBase:
        if not body.stream:
            return Response(async_to_sync(response.completion)(reply))
        include_usage = bool(body.stream_options and body.stream_options.include_usage)
        return sse_response(response.completion_chunks(reply, include_usage=include_usage))

    def _site(self) -> str:
        """For links. A client's server often knows this one by a name that browsers do not."""
        given = self.request.headers.get("X-Public-Url")
        if given is None:
            return self.request.build_absolute_uri("/").rstrip("/")
        if not re.fullmatch(r"https?://[\w.:\[\]-]{1,260}/?", given, re.ASCII):
            raise Invalid("X-Public-Url is a scheme and a host, such as https://agent.example.com.")
        return given.rstrip("/")

    def _person(self, body: Body) -> Scope:
        """A blank name is refused: it would put someone among those who have none."""
        stated = body.safety_identifier if body.user is None else body.user
        user_id = resolve_user_id(self.request.headers, stated)
        if self.scope.is_customer:
            return admit_customer(self.scope, user_id, create=True)
        if user_id is None and self.scope.person_id is None:
            return unnamed_scope(self.scope)
        try:
            return write_scope(self.scope, user_id)
        except Forbidden:
            cause = "A member's key acts as its member only. Send no `user`, or use an admin key."
            raise Forbidden(cause) from None


class ModelDetail(CompatibleView):
    def get(self, request: Request) -> Response:
        return Response(_model(self.scope))


class Models(CompatibleView):
    def get(self, request: Request) -> Response:
        return Response({"object": "list", "data": [_model(self.scope)]})


class NoSuchRoute(CompatibleView):
    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        raise NotFound(
            f"There is no such route or model. There are /v1/chat/completions and /v1/models, "
            f"and the model is `{response.MODEL}`."
        )


def _model(scope: Scope) -> dict[str, Any]:
    created = int(scope.tenant.created_at.timestamp())
    return {
        "id": response.MODEL,
        "object": "model",
        "created": created,
        "owned_by": scope.tenant.slug,
    }
