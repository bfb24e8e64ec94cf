"""Each service's base URL and API key, read from the environment and validated."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Endpoint:
    url: str
    key: str = field(default="", repr=False)

    @property
    def host(self) -> str:
        """Safe to show: a URL's other parts may hold a secret."""
        return urlsplit(self.url).netloc.rpartition("@")[2]


@dataclass(frozen=True)
class Service:
    """A service's key and address are in `{prefix}_API_KEY` and `{prefix}_BASE_URL`."""

    name: str  # As genai-prices knows it.
    prefix: str
    url: str = ""
    needs_key: bool = True

    def endpoint(
        self,
        api_key: str | None = None,
        base_url: str | None = None,
        environ: Mapping[str, str] = os.environ,
    ) -> Endpoint:
        key_name, url_name = f"{self.prefix}_API_KEY", f"{self.prefix}_BASE_URL"
        key = (environ.get(key_name, "") if api_key is None else api_key).strip()
        url = (base_url or environ.get(url_name, "")).strip() or self.url
        if self.needs_key and not key:
            raise ValueError(f"This model needs a key. Set {key_name}.")
        if not all("!" <= character <= "~" for character in key):
            raise ValueError(f"{key_name} has a space or a character that no key has.")
        if not url:
            raise ValueError(f"This model needs its server's address. Set {url_name}.")
        if not is_web_address(url):
            raise ValueError(f"{url_name} must be an address such as http://localhost:8080/v1.")
        return Endpoint(url, key)


SERVICES = {
    "anthropic": Service("anthropic", "ANTHROPIC", "https://api.anthropic.com"),
    "openai": Service("openai", "OPENAI", "https://api.openai.com/v1"),
    "compatible": Service("compatible", "OPENAI", needs_key=False),
    "ollama": Service("ollama", "OLLAMA", "http://localhost:11434/v1", needs_key=False),
    "deepseek": Service("deepseek", "DEEPSEEK", "https://api.deepseek.com"),
    "gemini": Service(
        "google", "GEMINI", "https://generativelanguage.googleapis.com/v1beta/openai"
    ),
    "kimi": Service("moonshotai", "MOONSHOT", "https://api.moonshot.ai/v1"),
}
SELF_HOSTED = ("ollama", "compatible")
VENDORS = tuple(kind for kind in SERVICES if kind not in SELF_HOSTED)


def parse_tenant_providers(text: str) -> tuple[str, ...]:
    """Read `SYMFONIC_TENANT_PROVIDERS`: vendors by name, and servers by their base URLs."""
    entries = text.replace(",", " ").split() or list(VENDORS)
    if entries == ["none"]:
        return ()
    for entry in entries:
        if entry not in VENDORS and (not is_web_address(entry) or "@" in urlsplit(entry).netloc):
            raise ValueError(
                f"SYMFONIC_TENANT_PROVIDERS holds none, or any of {', '.join(VENDORS)} and "
                "addresses with no password, such as http://localhost:11434/v1."
            )
    return tuple(dict.fromkeys(entries))


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
