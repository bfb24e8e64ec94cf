"""Interprets a model server's error: its cause in words, and whether to retry."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_CAUSES = {
    401: "rejected the API key",
    402: "says that the account is out of credit",
    403: "denied access",
    404: "does not know this model or address",
    408: "timed out",
    413: "says that the request is too large",
    429: "is limiting the rate of requests",
    503: "is overloaded",
    529: "is overloaded",
}
# An error in mid-stream comes after a 200, and has only a name.
_STATUS_BY_NAME = {
    "api_error": 500,
    "authentication_error": 401,
    "billing_error": 402,
    "insufficient_quota": 402,
    "internal_error": 500,
    "not_found_error": 404,
    "overloaded_error": 529,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "server_error": 500,
    "server_is_overloaded": 503,
    "service_unavailable_error": 503,
    "timeout_error": 408,
}
_CONTEXT_EXCEEDED = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
    r"|longer than the context length"
)
_LIMIT_SPENT = re.compile(r"reached your (?:specified )?(?:\w+ )?API usage limits|spend limit")


@dataclass
class ServerError(Exception):
    """An error that the server itself reported, with an HTTP status or inside its stream."""

    body: object
    http_status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def fields(self) -> Mapping[str, object]:
        body = self.body[0] if isinstance(self.body, list) and self.body else self.body
        body = body.get("error") or body if isinstance(body, dict) else body
        return body if isinstance(body, dict) else {"message": body}

    @property
    def detail(self) -> str:
        return str(self.fields.get("message") or self.fields.get("detail") or "")

    @property
    def status(self) -> int:
        names = [str(self.fields.get(key) or "") for key in ("code", "type")]
        # These come as a 429, but waiting does not help.
        if "insufficient_quota" in names or _LIMIT_SPENT.search(self.detail):
            return 402
        if self.http_status != 200:
            return self.http_status
        for name in names:
            if name in _STATUS_BY_NAME or re.fullmatch(r"[45]\d\d", name):
                return _STATUS_BY_NAME.get(name) or int(name)
        return 400 if any(names) else 500

    @property
    def cause(self) -> str:
        if 300 <= self.status < 400:
            return f"redirects to another address ({self.status})"
        other = "had an internal error" if self.status >= 500 else "refused the request"
        code = "" if self.http_status == 200 else f" ({self.http_status})"
        return _CAUSES.get(self.status, other) + code

    @property
    def context_exceeded(self) -> bool:
        return self.status == 400 and bool(_CONTEXT_EXCEEDED.search(str(self.fields)))

    @property
    def retryable(self) -> bool:
        if (advice := self.headers.get("x-should-retry")) in ("true", "false"):
            return advice == "true"
        return self.status in (408, 409, 429) or (self.status >= 500 and self.status != 501)

    @property
    def retry_after(self) -> float | None:
        for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
            with suppress(KeyError, ValueError):
                if math.isfinite(seconds := float(self.headers[header]) * unit):
                    return max(seconds, 0)
        with suppress(KeyError, ValueError, TypeError):
            moment = parsedate_to_datetime(self.headers["retry-after"])
            return max((moment - datetime.now(UTC)).total_seconds(), 0)
        return None


def sanitise(text: str, key: str) -> str:
    """A server's message, safe to show and to log. Servers quote keys, whole or half masked."""
    if key:
        # A key such as "x" is a placeholder, and a part of many words.
        pattern = re.escape(key) if len(key) >= 8 else rf"\b{re.escape(key)}\b"
        text = re.sub(pattern, "[key]", text)
    text = re.sub(r"\bsk-[\w*-]+", "[key]", text[:2000])
    text = " ".join("".join(each if each.isprintable() else " " for each in text).split())
    return text if len(text) <= 400 else text[:399] + "…"
