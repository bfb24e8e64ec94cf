"""`/metrics`, for whoever holds SYMFONIC_METRICS_TOKEN."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from symfonic_site.metrics.exporter import exposition


def metrics(request: HttpRequest) -> HttpResponse:
    if not (token := settings.SYMFONIC_METRICS_TOKEN):
        return HttpResponse("Metrics are off.\n", "text/plain", status=404)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}"):
        refusal = "Send SYMFONIC_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(refusal, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(exposition(), CONTENT_TYPE_PLAIN_0_0_4)
