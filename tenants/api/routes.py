"""`@route` declares a handler's request and replies once, for validation and for OpenAPI.

    class NoteBody(StrictSerializer):
        text = serializers.CharField()

    class Note(Reply):
        id: UUID
        text: str

    class Notes(KeyView):
        @route("List notes", Page[Note], query=PageQuery)
        def get(self, request):
            return self.page(rows, order="-created_at", show=Note.from_object)

        @route("Add a note", {201: Note}, body=NoteBody, admin=True, example={"text": "Hi"})
        def post(self, request):
            return Response(Note.from_object(add_note(self.scope, **self.body())), 201)

`self.body()` and `self.query()` validate with the declared serializers. A route that declares
none refuses every field. The names of serializers and replies are unique across the API.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rest_framework.serializers import Serializer

Handler = TypeVar("Handler", bound=Callable[..., Any])
SerializerClass = type[Serializer[Any]]


@dataclass(frozen=True)
class Media:
    """A reply that is not JSON. `frame` is the shape of each of a stream's events."""

    types: tuple[str, ...]
    description: str
    frame: Any = None


@dataclass(frozen=True)
class Route:
    """
    Attributes:
        replies: By status: a `Reply` or a union of them, a `Media`, or None for no body.
        form: The body as multipart/form-data.
        admin: Whether a member's key is refused, before anything is read.
        customers: Whether a customer key may call it. The view's scope is then that customer's.
        headers: The request headers that it reads, each with what it means.
        example: A body that works, which the documentation page offers.
    """

    summary: str
    replies: Mapping[int, Any]
    body: SerializerClass | None = None
    form: SerializerClass | None = None
    query: SerializerClass | None = None
    admin: bool = False
    customers: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)
    example: Mapping[str, Any] | None = None


def route(summary: str, reply: Any, **options: Any) -> Callable[[Handler], Handler]:
    """`reply` is the 200's, None for a 204, or a dict by status. `options` are `Route`'s."""
    replies = reply if isinstance(reply, dict) else {204 if reply is None else 200: reply}

    def declare(handler: Handler) -> Handler:
        vars(handler)["route"] = Route(summary, replies, **options)
        return handler

    return declare


def route_of(view: object, method: str) -> Route | None:
    """None for OPTIONS, a method that is not allowed, and a view outside the schema."""
    return getattr(getattr(view, method.lower(), None), "route", None)
