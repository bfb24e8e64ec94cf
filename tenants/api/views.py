"""Base classes for API views and serializers: key scopes, strict validation and pagination."""

from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, cast

from django.core.exceptions import ValidationError
from django.db import DataError
from django.db.models import QuerySet
from rest_framework import exceptions, serializers
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from tenants.api.authentication import admit_customer, resolve_user_id
from tenants.api.routes import Route, SerializerClass, route_of
from tenants.errors import Forbidden, Invalid, TooLarge
from tenants.roles import require_admin
from tenants.scope import Scope, scoped
from tenants.text import storable


class StrictSerializer(serializers.Serializer[Any]):
    """Refuses a field that it does not know, which is usually a mistyped one."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        # A program whose variable is unset must not write for the whole tenant.
        is_null = isinstance(data, Mapping) and data.get("user_id", "") is None
        if is_null and self.context.get("is_admin") and data.get("shared") is not True:
            raise serializers.ValidationError({"user_id": "It is null. Name someone, or omit it."})
        return super().run_validation(data)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := sorted(set(data) - set(self.fields))):
            known = ", ".join(self.fields) or "none"
            faults = {storable(name): f"Unknown field. Known fields: {known}." for name in unknown}
            raise serializers.ValidationError(faults)
        return super().to_internal_value(data)


class PageQuery(StrictSerializer):
    cursor = serializers.CharField(required=False)
    limit = serializers.IntegerField(min_value=1, max_value=500, default=50)


class KeyView(APIView):
    """Its handlers declare their shapes with `tenants.api.routes.route`."""

    max_body = 1024 * 1024
    admits_customers = False  # For a view outside the schema, which then narrows the scope itself.

    @property
    def route(self) -> Route | None:
        return route_of(self, self.request.method or "")

    @property
    def is_form(self) -> bool:
        return self.request.content_type.startswith("multipart/")

    @property
    def scope(self) -> Scope:
        """The key's own scope. `read_scope` and `write_scope` narrow it to a person."""
        return cast(Scope, self.request.auth)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        if int(request.META.get("CONTENT_LENGTH") or 0) > self.max_body:
            raise TooLarge(f"The request's body is over the limit of {self.max_body:,} bytes.")
        route = self.route
        if self.scope.is_customer and route and route.customers:
            request.auth = self._customer()
        elif self.scope.is_customer and not self.admits_customers:
            raise Forbidden("A customer key reaches only a customer's turns, chats and memories.")
        if route:
            if route.admin:
                require_admin(self.scope, "This needs a key with the admin role.")
            # A `?dry_run=true` or a `user_id` in the wrong place must not be ignored.
            self.query()
            if not (route.body or route.form) and request.method == "POST":
                self.body()

    def _customer(self) -> Scope:
        """Named in the body, the query or a header, on any route. The handler gets no `user_id`."""
        request = self.request
        named = request.query_params.getlist("user_id")
        if request.method in ("POST", "PATCH") and isinstance(request.data, Mapping):
            named += [request.data["user_id"]] if request.data.get("user_id") is not None else []
        if any(type(each) not in (str, int) for each in named):
            raise Invalid("user_id: Must be text.")
        if len(names := set(map(str, named))) > 1:
            raise Invalid("The request gives different user_ids. Send one.")
        user_id = resolve_user_id(request.headers, next(iter(names), None))
        return admit_customer(self.scope, user_id, create=request.method == "POST")

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # A client that accepts only text/event-stream still gets its errors, as JSON.
        return super().perform_content_negotiation(request, force=True)

    def body(self) -> dict[str, Any]:
        shape = None
        if route := self.route:
            shape = route.form if self.is_form else route.body
            if route.form and not shape:
                raise Invalid("Send the file as multipart/form-data, in the field `file`.")
        return self.validate(shape or StrictSerializer, self.request.data)

    def query(self, shape: SerializerClass | None = None) -> dict[str, Any]:
        """Only a view outside the schema passes a `shape`."""
        if route := self.route:
            shape = route.query
        # Given a QueryDict, DRF reads `user_id=` as absent, which would widen it to everyone.
        given = {
            name: values[0] if len(values) == 1 else values
            for name, values in self.request.query_params.lists()
        }
        return self.validate(shape or StrictSerializer, given)

    def validate(self, shape: SerializerClass, data: Any) -> dict[str, Any]:
        if self.scope.is_customer and type(data) is dict:
            data = {name: value for name, value in data.items() if name != "user_id"}
        elif not self.scope.is_customer:
            data = self._with_header(shape, data)
        serializer = shape(data=data, context={"is_admin": self.scope.is_admin})
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def _with_header(self, shape: SerializerClass, data: Any) -> Any:
        """If a header that names someone were overlooked, the request would mean the tenant."""
        headers = self.request.headers
        if resolve_user_id(headers, None) is None or not isinstance(data, dict):
            return data
        if "memories" in (fields := shape().fields):
            raise Invalid("A header cannot name the people of a bulk write. Name each in user_id.")
        if "user_id" in fields:
            stated, data = data.get("user_id"), copy(data)
            data["user_id"] = resolve_user_id(headers, None if stated is None else str(stated))
        return data

    def page(
        self, rows: QuerySet[Any], *, order: str, show: Callable[[Any], object], limit: int = 0
    ) -> Response:
        """By default the size of a page is the query's `limit`."""
        return self.page_at_once(
            rows, order=order, limit=limit, show_all=lambda page: [show(row) for row in page]
        )

    def page_at_once(
        self,
        rows: QuerySet[Any],
        *,
        order: str,
        show_all: Callable[[list[Any]], Any],
        limit: int = 0,
    ) -> Response:
        """For rows that need further queries, which `show_all` makes once for the whole page."""
        pages = CursorPagination()
        pages.ordering, pages.page_size = (order, "pk"), limit or self.query()["limit"]
        with scoped(self.scope):
            try:
                found = pages.paginate_queryset(rows, self.request) or []
            except (exceptions.NotFound, ValidationError, DataError, ValueError) as error:
                raise Invalid("cursor: Take it from the `next` of an earlier page.") from error
            return Response({"results": show_all(found), "next": pages.get_next_link()})
