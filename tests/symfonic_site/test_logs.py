import io
import json
import logging
import subprocess
import sys
from functools import partial
from uuid import uuid4

import psycopg
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpResponse
from django.test import Client
from django.urls import path

from symfonic_site.logs import JsonFormatter, log_format, logging_config
from tenants.job_kinds import JobKind
from tenants.job_worker import perform
from tenants.jobs import Lease
from tenants.scope import Scope
from tests.support.stack import process_environment

PRIVATE = "marzipan"
STRAY = """
import django, sys, threading, warnings
django.setup()
warnings.warn(sys.argv[1])
type("Dropped", (), {"__del__": lambda self: int(sys.argv[1])})()
threading.Thread(target=int, args=[sys.argv[1]]).start()
"""


def broken_view(request, run_id, token) -> HttpResponse:
    raise KeyError(token)


urlpatterns = [path("runs/<uuid:run_id>/<str:token>", broken_view)]


def broken_task(lease):
    raise ValueError(PRIVATE)


@pytest.fixture
def lines():
    """Gives what was logged, which never holds the private word."""
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(JsonFormatter())
    logging.getLogger().addHandler(handler)

    def read():
        assert PRIVATE not in handler.stream.getvalue()
        return [json.loads(line) for line in handler.stream.getvalue().splitlines()]

    yield read
    logging.getLogger().removeHandler(handler)


def test_an_exception_gives_its_types_and_stack_but_no_message(lines):
    try:
        try:
            raise ExceptionGroup(PRIVATE, [psycopg.errors.UniqueViolation(PRIVATE)])
        except ExceptionGroup as group:
            raise ConnectionRefusedError(111, PRIVATE) from group
    except OSError as error:
        logging.getLogger("agents.tools").exception("The tool %s failed: %s", "search", error)
    [line] = lines()
    assert line["message"].startswith("The tool search failed: ConnectionRefusedError")
    types = [each["type"] for each in line["exceptions"]]
    assert types[1:] == ["ExceptionGroup", "UniqueViolation (23505)"]
    assert "test_logs.py" in line["exceptions"][0]["stack"][0]


def test_only_words_that_are_written_in_code_are_kept(lines):
    library, said = logging.getLogger("some.library"), PRIVATE.upper().lower()
    library.warning("Sent %r in %d tries", {"text": said}, 3)
    library.warning("Got %(body)s", {"body": said})
    library.warning("Got %d", True)
    for logger in (library, logging.getLogger("agents")):
        logger.warning(f"Asked about {said}")
        logger.warning(f"Asked about {said} %d times", 2)
        logger.warning(ValueError(said), extra={"text": said})
    expected = ["Sent … in 3 tries", "Got …", "Got 1", *["…"] * 6]
    assert [line["message"] for line in lines()] == expected


def test_no_words_come_through_keys_objects_or_a_call_that_is_malformed(lines):
    library, ours = logging.getLogger("some.library"), logging.getLogger("agents")
    library.warning("Got %s", {PRIVATE: 1})
    ours.warning("The callback %r failed", partial(print, PRIVATE))
    for message, arguments in [("Got 5%, %s", (PRIVATE,)), ("Got %(a)s", ({"b": PRIVATE},))]:
        record = library.makeRecord("some.library", logging.ERROR, "", 0, message, arguments, None)
        assert PRIVATE not in JsonFormatter().format(record)
    assert [line["message"] for line in lines()] == ["Got …", "The callback partial failed"]


def test_a_failed_job_is_named_with_its_ids(lines, tenant, settings):
    tenant_id, run_id = str(tenant.id), str(uuid4())
    settings.SYMFONIC_JOBS = {"run": JobKind(f"{__name__}.broken_task")}
    perform(Lease(Scope(tenant.id), "run", run_id, uuid4()))
    logging.getLogger("agents").warning("Afterwards")
    failure, afterwards = lines()
    assert (failure["tenant_id"], failure["run_id"]) == (tenant_id, run_id)
    assert failure["task"] == "run"
    assert failure["exceptions"][0]["type"] == "ValueError"
    assert "run_id" not in afterwards


def test_a_failed_request_is_logged_by_its_route_and_not_its_path(lines, settings, database):
    settings.ROOT_URLCONF, run_id = __name__, str(uuid4())
    Client(raise_request_exception=False).get(f"/runs/{run_id}/{PRIVATE}?q={PRIVATE}")
    [line] = lines()
    assert (line["route"], line["status"]) == ("runs/<uuid:run_id>/<str:token>", 500)
    assert line["run_id"] == run_id


def test_the_plain_log_names_the_route_too(caplog, settings, database):
    settings.ROOT_URLCONF = __name__
    Client(raise_request_exception=False).get(f"/runs/{uuid4()}/{PRIVATE}")
    assert caplog.messages == ["Internal Server Error: /runs/<uuid:run_id>/<str:token>"]


def test_warnings_and_dying_threads_go_through_the_log(database):
    environment = process_environment(SYMFONIC_LOG_FORMAT="json")
    command = [sys.executable, "-c", STRAY, PRIVATE]
    written = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert PRIVATE not in written
    messages = [json.loads(line)["message"] for line in written.splitlines()]
    assert messages == ["UserWarning at <string>:4", "A finalizer failed", "A thread failed"]


def test_production_logs_json_unless_told_otherwise():
    production = {"SYMFONIC_ENV": "production"}
    assert (log_format({}), log_format(production)) == ("plain", "json")
    assert log_format(production | {"SYMFONIC_LOG_FORMAT": "plain"}) == "plain"


@pytest.mark.parametrize("variable", ["SYMFONIC_LOG_FORMAT", "SYMFONIC_LOG_LEVEL"])
def test_a_mistyped_variable_is_named(variable):
    with pytest.raises(ImproperlyConfigured, match=variable):
        logging_config({variable: "loud"})
