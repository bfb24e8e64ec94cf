"""Reads the OTLP endpoint for spans. Settings import this, so it loads no OpenTelemetry."""

from collections.abc import Mapping

from agents.providers.endpoints import is_web_address

TRACES_VARIABLE, BASE_VARIABLE = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"


def traces_endpoint(environ: Mapping[str, str]) -> str:
    """Empty unless the operator gave an address. The exporter's own default is never used."""

    def value(name: str) -> str:
        return environ.get(name, "").strip()

    variable = TRACES_VARIABLE if value(TRACES_VARIABLE) else BASE_VARIABLE
    off = value("OTEL_SDK_DISABLED").lower() == "true" or value("OTEL_TRACES_EXPORTER") == "none"
    if off or not (url := value(variable)):
        return ""
    protocol = value("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or value("OTEL_EXPORTER_OTLP_PROTOCOL")
    if not is_web_address(url) or protocol == "grpc":
        raise ValueError(
            f"{variable} must be an address that takes OTLP over HTTP, not gRPC, such as "
            "http://localhost:4318. OTEL_TRACES_EXPORTER=none sends no spans."
        )
    return url if variable == TRACES_VARIABLE else f"{url.rstrip('/')}/v1/traces"
