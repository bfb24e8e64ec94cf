"""The throttling of sign-in attempts, and the page that any rate limit gives."""

from ipaddress import IPv6Address, IPv6Network, ip_address
from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from tenants.errors import TooMany
from tenants.rate_limits import Rate
from tenants.users import User


class ThrottledBackend(ModelBackend):
    """Slows password guessing. Counts are per address, so a stranger locks nobody else out."""

    def authenticate(
        self,
        request: HttpRequest | None,
        username: str | None = None,
        password: str | None = None,
        **kwargs: Any,
    ) -> User | None:
        if request is None:
            return super().authenticate(request, username, password, **kwargs)
        address = client_address(request)
        failures = Rate("sign_in_address", "failed sign-ins from this address", address)
        attempts = Rate("sign_in", "wrong passwords", address, username)
        failures.check()
        attempts.spend()  # Before the password is tried, so that guesses sent at once all count.
        user = super().authenticate(request, username, password, **kwargs)
        (attempts.clear if user else failures.spend)()
        return user


class RateLimitMiddleware(MiddlewareMixin):
    """Answers 429 for any page that meets a rate limit."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, TooMany):
            return None
        response = render(request, "429.html", {"cause": str(error)}, status=error.status)
        response["Retry-After"] = error.retry_after
        return response


def client_address(request: HttpRequest) -> str:
    """The address that our outermost proxy saw. Earlier entries could be forged by the client."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    hops = [*filter(None, map(str.strip, forwarded)), request.META.get("REMOTE_ADDR", "")]
    text: str = hops[-min(len(hops), settings.SYMFONIC_PROXIES + 1)]
    try:
        address = ip_address(text)
    except ValueError:
        return text
    if isinstance(address, IPv6Address):
        # One subscriber holds a whole /64.
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)
