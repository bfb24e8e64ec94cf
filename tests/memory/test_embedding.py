import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from agents.gateway.embeddings import embedding_meter
from memory.index import calibration
from memory.index.embedding import (
    EmbedderDown,
    LocalEmbedder,
    configured_embedder,
    default_embedder,
    meter_embeddings,
)
from memory.index.writer import JOB_KIND
from memory.models import Embedding
from memory.store.facts import Fact
from tenants.models import Job
from tenants.scope import scoped
from tests.memory.embedding_server import embedding_server
from tests.memory.recall.helpers import found, write
from tests.support.jobs import perform_due


@pytest.fixture
def server(settings):
    with embedding_server(settings) as server:
        yield server


def models(scope):
    with scoped(scope):
        return list(Embedding.objects.values_list("model", flat=True))


def test_a_hosted_model_with_another_scale_keeps_the_floor(scope, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-chat-key")
    write(scope, Fact("She adopted a puppy"), Fact("The rent is due on Friday"))
    assert models(scope) == ["openai:narrow"] * 2
    assert found(scope, "Does she have a dog?", relevant_only=True) == ["She adopted a puppy"]
    assert found(scope, "Why is the sky blue?", relevant_only=True) == []
    assert {(r["model"], r["key"]) for r in server.requests} == {("narrow", "Bearer unused")}
    assert default_embedder().name == LocalEmbedder.name


def test_the_local_scale_is_what_the_local_model_gives():
    expected = (calibration.LOCAL_UNRELATED, calibration.LOCAL_RELATED)
    assert calibration.anchor_cosines(default_embedder()) == pytest.approx(expected, abs=0.015)


def test_each_hosted_call_passes_its_tenants_meter(scope, server, settings, request):
    calls = []

    def meter(paying, model):
        @contextmanager
        def metering(texts):
            yield lambda tokens: calls.append((paying.tenant_id, model, tokens))

        return metering

    meter_embeddings(meter)
    request.addfinalizer(lambda: meter_embeddings(embedding_meter))
    settings.SYMFONIC_EMBEDDER_API_KEY = "its-own-key"
    write(scope, Fact("One"), Fact("Two"))
    assert calls == [(scope.tenant_id, "narrow", 2)]
    assert server.requests[0]["key"] == "Bearer its-own-key"


def test_two_failures_in_six_lose_nothing_and_are_retried(scope, server):
    fruit = ["apples", "pears", "plums", "figs", "limes", "dates"]
    facts = [f"We stock {each}" for each in fruit]
    server.status = lambda texts: 400 if {facts[1], facts[2]} & set(texts) else 200
    write(scope, *map(Fact, facts))
    assert len(models(scope)) == 4
    assert [found(scope, each, relevant_only=True)[0] for each in fruit] == facts
    waiting = Job.objects.filter(tenant=scope.tenant_id, kind=JOB_KIND)
    for status, stored in ((503, 4), (200, 6)):
        assert waiting.update(due_at=timezone.now() - timedelta(1)) == 2
        server.status = lambda texts, status=status: status
        perform_due(JOB_KIND, scope)
        assert len(models(scope)) == stored
    assert not waiting.exists()


def test_an_endpoint_that_is_down_is_asked_once_for_a_whole_write(scope, server):
    server.status = lambda texts: 503
    write(scope, *(Fact(f"Crate {n}") for n in range(70)))
    assert len(server.requests) == 1


def test_a_vector_that_cannot_be_stored_does_not_lose_the_memory(scope):
    class Broken:
        name = "broken"

        def embed(self, texts):
            return np.full((len(texts), 4), np.nan)

    write(scope, Fact("We stock figs"), embedder=Broken())
    assert (models(scope), found(scope, "figs")) == ([], ["We stock figs"])


@pytest.mark.parametrize("choice", ["openai:", "word2vec", "openai:no-key-or-address"])
def test_a_wrong_setting_is_named(scope, settings, choice):
    settings.SYMFONIC_EMBEDDER = choice
    with pytest.raises(EmbedderDown, match="SYMFONIC_EMBEDDER"):
        configured_embedder(scope)


def test_the_network_is_needed_only_for_a_first_run(settings, tmp_path):
    default_embedder().embed(["It is cached by now."])
    script = """
import pathlib, sys
from memory.index.embedding import EmbedderDown, LocalEmbedder
for folder in sys.argv[1:]:
    try:
        print(LocalEmbedder(pathlib.Path(folder)).embed(["Hello"]).shape)
    except EmbedderDown as error:
        print(error)
"""
    prelude = "import django; django.setup()"
    command = [sys.executable, "-c", prelude + script, settings.SYMFONIC_MODEL_CACHE, tmp_path]
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, env=offline, capture_output=True, text=True, check=True)
    cached, first = done.stdout.splitlines()
    assert (cached, done.stderr) == ("(1, 384)", "")
    assert "could not be downloaded" in first
