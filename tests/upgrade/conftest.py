"""Gives each test a migrated copy of a release's database, and runs the product on it in-process.

A test module supplies the fixture `release`. Nothing here knows one format from another.
"""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from uuid import uuid4

import psycopg
import pytest
import time_machine
from celery import current_app
from django.conf import settings as django_settings
from django.core.management import call_command
from django.db import connection
from django.db.models import F

from agents.providers.prices import parse_prices
from tenants import jobs
from tenants.models import Job
from tests.support.model_server import ModelServer


def connect(**options):
    """As the application's own role, to the database that Django is using unless told another."""
    return psycopg.connect(**connection.get_connection_params() | options, autocommit=True)


@contextmanager
def new_database(template="template1"):
    name = f"upgrade_{uuid4().hex}"
    with connect() as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield name
        finally:
            # FORCE refuses to end an autovacuum worker, which a plain DROP does.
            try:
                server.execute(f"DROP DATABASE {name} WITH (FORCE)")
            except psycopg.errors.InsufficientPrivilege:
                server.execute(f"DROP DATABASE {name}")


@contextmanager
def using_database(name):
    """Every thread's connection reads the same settings, so all of them follow."""

    def switch(to):
        connection.close()
        connection.close_pool()
        connection.settings_dict["NAME"] = to

    usual = connection.settings_dict["NAME"]
    switch(name)
    try:
        yield
    finally:
        switch(usual)


@pytest.fixture(scope="module")
def migrated_template(django_db_setup, release):
    with new_database() as name:
        with connect(dbname=name) as database:
            database.execute(release.read("database.sql.gz"))
        with using_database(name), time_machine.travel(release.saved_at):
            call_command("migrate", interactive=False, verbosity=0)
        yield name


@pytest.fixture
def clock(release):
    """Starts a minute after the dump, while its approvals, notes and budget periods are current."""
    with time_machine.travel(release.saved_at + timedelta(minutes=1)) as traveller:
        yield traveller


@pytest.fixture
def model(settings, monkeypatch):
    # Providers are cached by model name, with their server's address.
    name = f"scripted-{uuid4().hex}"
    prices = {name: {"input": 2, "output": 10, "cache_read": 0, "cache_write": 0}}
    settings.SYMFONIC_MODEL = f"compatible:{name}"
    settings.SYMFONIC_PRICES = parse_prices(json.dumps(prices))
    with ModelServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        yield server


def run_task(name, args=(), kwargs=None, **_):
    """In a thread, so that it has a connection and a scope of its own, as in a worker."""

    def run():
        try:
            current_app.tasks[name](*args, **kwargs or {})
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()


@pytest.fixture
def upgraded(migrated_template, release, clock, model, settings, monkeypatch, request):
    """Tasks run as they are sent, since a real worker would have another clock and database."""
    settings.SECRET_KEY = release.secret_key
    current_app.loader.import_default_modules()
    monkeypatch.setattr(jobs, "wake", lambda queue: run_task("tenants.tasks.work", [queue]))
    with new_database(migrated_template) as name, using_database(name):
        if "run_scheduled_tasks" not in request.fixturenames:  # Or it would take the test's script.
            Job.objects.filter(kind="run").update(due_at=F("due_at") + timedelta(days=30))
        yield


@pytest.fixture
def run_scheduled_tasks(upgraded):
    """Runs each of beat's tasks once."""

    def run():
        for entry in django_settings.CELERY_BEAT_SCHEDULE.values():
            run_task(entry["task"], entry.get("args", ()))

    return run
