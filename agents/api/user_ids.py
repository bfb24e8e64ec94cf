"""Which person a request from an OpenAI-compatible or MCP client is for."""

from django.http.request import HttpHeaders

from tenants.errors import Invalid

USER_HEADERS = ("X-User-Id", "X-OpenWebUI-User-Id")


def resolve_user_id(headers: HttpHeaders, stated: str | None) -> str | None:
    """A gateway sets the header itself, but may pass on a body that its user wrote."""
    header = next((name for name in USER_HEADERS if name in headers), None)
    if header is None:
        return stated
    if stated not in (None, headers[header]):
        raise Invalid(f"{header} and the request itself name different people. Send one name.")
    return headers[header]
