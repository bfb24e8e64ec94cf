"""Settings, all from the environment. docs/configuration.md lists the variables."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import environ
import limits
from django.core.exceptions import ImproperlyConfigured
from redis.connection import parse_url

from agents.capabilities.mcp.servers import parse_servers
from agents.observability.endpoint import traces_endpoint
from agents.providers.config import parse_lineup
from agents.providers.endpoints import parse_tenant_providers
from agents.providers.factory import default_model
from agents.providers.prices import parse_prices
from memory.text.hygiene import parse_patterns
from symfonic_site.home import cache, home, secret
from symfonic_site.logs import logging_config
from symfonic_site.openapi.config import SCHEMA_CLASS, SPECTACULAR
from symfonic_site.services.embedded import database_url, redis_url
from tenants.job_kinds import WORKER_QUEUES, JobKind, Queue

env = environ.Env()


def _number(name: str, default: float, kind: type[float] = float) -> Any:
    try:
        return kind(os.environ.get(name, "").strip() or default)
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise ImproperlyConfigured(f"{name} must be {wanted}, such as {default}.") from None


def _list(name: str) -> list[str]:
    return os.environ.get(name, "").replace(",", " ").split()


def _one_of(name: str, *choices: str) -> Any:
    """The first choice is the default."""
    value = os.environ.get(name, "").strip().lower() or choices[0]
    if value not in choices:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(choices)}.")
    return value


def _rate(name: str, default: str) -> limits.RateLimitItem | None:
    variable = f"SYMFONIC_{name.upper()}_RATE"
    text = os.environ.get(variable, "").strip().lower() or default
    try:
        [rate] = [None] if text == "off" else limits.parse_many(text)
    except ValueError:
        raise ImproperlyConfigured(f"{variable} is a rate such as {default}, or off.") from None
    return rate


def _extra_apps() -> list[str]:
    """A team's own apps, from entry points and from SYMFONIC_APPS. One in both counts once."""
    points = entry_points(group="symfonic.apps")
    installed = sorted(point.value.replace(":", ".") for point in points)
    return list(dict.fromkeys([*installed, *_list("SYMFONIC_APPS")]))


def _tick(queue: Queue) -> dict[str, Any]:
    """An entry of beat's schedule, which has a worker look for jobs that have fallen due."""
    options = {"queue": WORKER_QUEUES[queue], "expires": 10}
    return {"task": "tenants.tasks.work", "args": [queue], "schedule": 2, "options": options}


@contextmanager
def _hide_url_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError:  # Its message may quote the password.
        raise ImproperlyConfigured(
            f"{name} cannot be read. Check its port, and in a password write / as %2F, "
            "? as %3F and # as %23."
        ) from None


_PACKAGE = Path(__file__).resolve().parent
ASSETS = _PACKAGE / "_assets" if (_PACKAGE / "_assets").is_dir() else _PACKAGE.parent

try:
    SYMFONIC_MODEL = default_model(os.environ)
    SYMFONIC_LINEUP = parse_lineup(os.environ)
    SYMFONIC_TENANT_PROVIDERS = parse_tenant_providers(
        os.environ.get("SYMFONIC_TENANT_PROVIDERS", "")
    )
    SYMFONIC_MCP_SERVERS = parse_servers(os.environ)
    SYMFONIC_TRACING = traces_endpoint(os.environ)
    SYMFONIC_PRICES = parse_prices(os.environ.get("SYMFONIC_PRICES") or "{}")
    SYMFONIC_SECRET_PATTERNS = parse_patterns(os.environ, "SYMFONIC_SECRET_PATTERNS")
    SYMFONIC_SECRET_FIELDS = parse_patterns(os.environ, "SYMFONIC_SECRET_FIELDS")
except ValueError as error:
    raise ImproperlyConfigured(str(error)) from error
SYMFONIC_CALLBACKS = _list("SYMFONIC_CALLBACKS")
SYMFONIC_TELEMETRY = os.environ.get("SYMFONIC_TELEMETRY", "").strip()
SYMFONIC_METRICS_TOKEN = os.environ.get("SYMFONIC_METRICS_TOKEN", "").strip()
SYMFONIC_STORE_HOSTS = [host.lower() for host in _list("SYMFONIC_STORE_HOSTS")]
SYMFONIC_MCP_RECORDS = home() / "mcp"
SYMFONIC_MODEL_CACHE = cache() / "models"
SYMFONIC_EMBEDDER: str = env.str("SYMFONIC_EMBEDDER", "").strip() or "local"
SYMFONIC_EMBEDDER_BASE_URL: str = env.str("SYMFONIC_EMBEDDER_BASE_URL", "").strip()
SYMFONIC_EMBEDDER_API_KEY: str = os.environ.get("SYMFONIC_EMBEDDER_API_KEY", "").strip()
SYMFONIC_LEASE_SECONDS: float = _number("SYMFONIC_LEASE_SECONDS", 15)
SYMFONIC_PAUSE_SECONDS: float = _number("SYMFONIC_PAUSE_SECONDS", 24 * 3600)
SYMFONIC_TURN_SECONDS: float = _number("SYMFONIC_TURN_SECONDS", 300)
SYMFONIC_NAP_TURNS: int = max(0, _number("SYMFONIC_NAP_TURNS", 10, int))
_nightly = env.str("SYMFONIC_NIGHTLY_AT", "").strip().lower() or "03:00"
try:
    SYMFONIC_NIGHTLY_AT = None if _nightly == "off" else time.fromisoformat(_nightly.zfill(5))
except ValueError as error:
    raise ImproperlyConfigured("SYMFONIC_NIGHTLY_AT is a time such as 03:00, or off.") from error

SYMFONIC_RECALL = _one_of("SYMFONIC_RECALL", "attached", "just-in-time")
SYMFONIC_SUMMARY = _one_of("SYMFONIC_SUMMARY", "off", "extractive", "model")
SYMFONIC_EXTRACTION = _one_of("SYMFONIC_EXTRACTION", "background", "inline", "off")
SYMFONIC_SKILL_FORCING = _one_of("SYMFONIC_SKILL_FORCING", "soft", "off", "hard")
SYMFONIC_TOOL_HINTS = _one_of("SYMFONIC_TOOL_HINTS", "self-hosted", "always", "off")
SYMFONIC_INTENT = _one_of("SYMFONIC_INTENT", "observe", "off", "enforce")
SYMFONIC_HISTORY = _one_of("SYMFONIC_HISTORY", "summarise", "window", "all")

SYMFONIC_PUBLIC_URL: str = env.str("SYMFONIC_PUBLIC_URL", "").strip().rstrip("/")

SYMFONIC_RATES = {
    name: _rate(name, default)
    for name, default in {
        "api": "20000/minute",
        "customer": "60/minute",
        "turn": "600/minute",
        "sign_in": "10/15 minutes",
        "sign_in_address": "100/15 minutes",
        "reset": "5/hour",
        "reset_address": "30/hour",
        "invitation": "200/day",
    }.items()
}

SYMFONIC_ENV = _one_of("SYMFONIC_ENV", "development", "production")
_production = SYMFONIC_ENV == "production"
ALLOW_INSECURE_PROD = _production and _one_of("ALLOW_INSECURE_PROD", "false", "true") == "true"
SYMFONIC_PROXIES: int = max(0, _number("SYMFONIC_PROXIES", 1 if _production else 0, int))
if _production:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

SECRET_KEY = os.environ.get("SECRET_KEY") or secret("secret_key")
DEBUG = env.bool("DEBUG", False)
ALLOWED_HOSTS = env.list("ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])

INSTALLED_APPS = [
    "symfonic_site.apps.OperatorAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "symfonic_site",
    "tenants",
    "memory",
    "agents",
    "store_copilot",
    *_extra_apps(),
]
MIDDLEWARE = [
    "symfonic_site.health.health_check_middleware",
    "django.middleware.security.SecurityMiddleware",
    "symfonic_site.csp.content_security_policy",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "tenants.throttling.RateLimitMiddleware",
]
ROOT_URLCONF = "symfonic_site.urls"
ASGI_APPLICATION = "symfonic_site.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "agents.pages.context_processors.navigation",
            ],
            "libraries": {
                "charts": "agents.pages.charts",
                "icons": "tenants.pages.icons",
                "operating": "tenants.admin.display",
                "prose": "agents.pages.markdown",
            },
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_USE_MANIFEST = False

with _hide_url_errors("DATABASE_URL"):
    DATABASES = {"default": env.db_url_config(database_url())}
DATABASES["default"]["ENGINE"] = "symfonic_site.database"
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {
    "min_size": 2,
    "max_size": _number("SYMFONIC_POOL_SIZE", 20, int),
    "max_idle": _number("SYMFONIC_POOL_IDLE_SECONDS", 60),
}
DATABASES["default"]["OPTIONS"]["prepare_threshold"] = 0  # Only `tenants.prepared` asks for it.
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = redis_url()
with _hide_url_errors("REDIS_URL"):
    parse_url(REDIS_URL)  # type: ignore[no-untyped-call]
_VALKEY_TIMEOUTS = {"socket_timeout": 5, "socket_connect_timeout": 2}
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [{"address": REDIS_URL, **_VALKEY_TIMEOUTS}]},
    }
}
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
if REDIS_URL.startswith("rediss://") and "ssl_cert_reqs" not in REDIS_URL:
    # Celery would accept any certificate.
    CELERY_BROKER_URL += f"{'&' if '?' in REDIS_URL else '?'}ssl_cert_reqs=required"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# A message only wakes a worker, so it needs no acknowledgement, and any number may be fetched.
CELERY_BROKER_TRANSPORT_OPTIONS = {"ack_emulation": False, **_VALKEY_TIMEOUTS}
CELERY_WORKER_PREFETCH_MULTIPLIER = 0
CELERY_TASK_DEFAULT_QUEUE = "background"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BEAT_SCHEDULE = {
    **{f"look for {queue}": _tick(queue) for queue in WORKER_QUEUES},
    "plan jobs": {"task": "agents.tasks.plan_jobs", "schedule": 30, "options": {"expires": 30}},
}
# A kind's name is stored with its jobs.
SYMFONIC_JOBS = {
    "run": JobKind("agents.worker.runner.perform_run_job", "turns"),
    "reminder": JobKind("memory.reminders.fire_reminder", "timers"),
    "reminder_email": JobKind("agents.inbox.emails.send_email", lane="email"),
    "budget_notice": JobKind("agents.inbox.budget_notices.notify_admins"),
    "extraction": JobKind("agents.worker.extraction.extract"),
    "messages": JobKind("agents.worker.message_batches.extract_batches"),
    "approval": JobKind("agents.runs.approvals.settle_approval", "timers"),
    "embedding": JobKind("memory.index.reembed.retry_embeddings", lane="index"),
    "reindex": JobKind("memory.index.reindex.reindex_batch", lane="index"),
    "consolidation": JobKind("agents.worker.consolidation.perform_consolidation"),
    "nap": JobKind("agents.worker.consolidation_schedule.nap_if_due"),
    "night": JobKind("agents.worker.consolidation_schedule.start_nightly_run"),
    "evaluation": JobKind("agents.evaluation.runner.perform_next_case"),
    "import": JobKind("store_copilot.importing.worker.perform_import", lane="sales"),
    "store_sync": JobKind("store_copilot.sync.worker.perform_sync", lane="sales"),
    "join_deltas": JobKind("agents.runs.retention.join_saved_deltas"),
    "lost_calls": JobKind("agents.gateway.ledger.settle_lost_calls", every=60),
    "retention": JobKind("agents.runs.retention.apply_retention", every=300),
}

EMAIL_URL = env.str("EMAIL_URL", "")
if EMAIL_URL:
    with _hide_url_errors("EMAIL_URL"):
        vars().update(env.email_url_config(EMAIL_URL))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("EMAIL_FROM", "Symfonic <symfonic@localhost>")

AUTHENTICATION_BACKENDS = ["tenants.throttling.ThrottledBackend"]
PASSWORD_RESET_TIMEOUT = 3600
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["tenants.api.authentication.KeyAuthentication"],
    "DEFAULT_PARSER_CLASSES": ["tenants.api.parsers.ShallowJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["tenants.api.renderers.ReplyRenderer"],
    "DEFAULT_SCHEMA_CLASS": SCHEMA_CLASS,
    "EXCEPTION_HANDLER": "tenants.api.errors.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = SPECTACULAR

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = logging_config(os.environ)
