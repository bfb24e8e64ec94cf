"""The product's settings, in a home of their own and cut off from every hosted model."""

import os
import tempfile

# The servers that a test run starts load this module too, and must keep what they were given.
if "SYMFONIC_TEST_HOME" not in os.environ:
    kept = {f"SYMFONIC_{name}" for name in ("CACHE", "LOG_LEVEL", "PROGRAMS", "TEST_CHROMIUM")}
    # Only on request, so that a developer's own servers are never used by accident.
    if os.environ.get("SYMFONIC_TEST_APART"):
        kept |= {"DATABASE_URL", "REDIS_URL"}
    services = ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "_API_KEY", "_BASE_URL")
    for name in os.environ.keys() - kept:
        if name.startswith(("SYMFONIC_", "OTEL_")) or name.endswith(services):
            del os.environ[name]
    # Tests start hundreds of processes, and each would compile the whole product again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Each worker would import every view to check it.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads spin.
    home = tempfile.mkdtemp(prefix="symfonic-test-")
    os.environ["SYMFONIC_TEST_HOME"] = os.environ["SYMFONIC_HOME"] = home

from symfonic_site.settings import *  # noqa: F403
from symfonic_site.settings import CELERY_BEAT_SCHEDULE, INSTALLED_APPS, REST_FRAMEWORK

INSTALLED_APPS = [*INSTALLED_APPS, "tests.support.probe.ProbeConfig"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
SERVESTATIC_AUTOREFRESH = True  # Or each test client would first list every static file.
# A run that starts by itself would take another test's script.
SYMFONIC_NAP_TURNS, SYMFONIC_NIGHTLY_AT = 0, None
SYMFONIC_TOOL_HINTS = "off"  # The loopback model stands for a hosted one.
if os.environ.get("SYMFONIC_TEST_SHARED_STACK"):
    # It gives every tenant recurring jobs, and by the suite's end there are thousands.
    del CELERY_BEAT_SCHEDULE["plan jobs"]
REST_FRAMEWORK["DEFAULT_RENDERER_CLASSES"] = ["tests.support.replies.CheckedRenderer"]
