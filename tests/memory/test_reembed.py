from collections import Counter
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memory.index import reembed
from memory.index.embedding import LocalEmbedder, default_embedder
from memory.models import Embedding
from memory.store.deletion import forget
from memory.store.edits import edit_memory
from memory.store.facts import Fact
from memory.store.notes import Note
from tenants.scope import scoped
from tests.memory.embedding_server import embedding_server
from tests.memory.recall.helpers import Down, found, write

FRUIT = ["apples", "pears", "plums", "figs", "limes"]


def models(scope):
    with scoped(scope):
        return Counter(Embedding.objects.values_list("model", flat=True))


def test_an_interrupted_move_resumes_while_reads_and_writes_go_on(
    scope, tenant, settings, monkeypatch
):
    monkeypatch.setattr(reembed, "BATCH_SIZE", 2)
    write(scope, *(Fact(f"We stock {each}") for each in FRUIT))
    with embedding_server(settings) as server:
        server.status = lambda texts: 200 if len(server.requests) == 1 else 503
        with pytest.raises(CommandError, match="status 503"):
            call_command("reembed", tenant=tenant.slug)
        assert models(scope) == {"openai:narrow": 2, LocalEmbedder.name: 3}

        server.status = lambda texts: 200
        write(scope, Fact("She adopted a puppy"))
        assert found(scope, "Does she have a dog?")[0] == "She adopted a puppy"
        assert [found(scope, each)[0] for each in FRUIT] == [f"We stock {each}" for each in FRUIT]

        output = StringIO()
        call_command("reembed", tenant=tenant.slug, stdout=output)
    assert output.getvalue() == f"{tenant.slug}: 3 memories moved to openai:narrow.\n"
    assert models(scope) == {"openai:narrow": 6}


def test_what_changes_while_it_is_embedded_keeps_the_change(scope):
    edited, gone = write(scope, Note("Ring Quentin"), Note("Sweep up"), embedder=Down())

    class Slow:
        name = LocalEmbedder.name

        def embed(self, texts):
            edit_memory(scope, memory_id=edited.pk, content="Buy a puppy")
            forget(scope, memory_ids=[gone.pk])
            return default_embedder().embed(texts)

    reembed.reembed(scope, embedder=Slow())
    assert found(scope, "a young dog", layers=["working"], relevant_only=True) == ["Buy a puppy"]
    assert models(scope) == {LocalEmbedder.name: 1}


def test_an_unknown_tenant_is_named(database):
    with pytest.raises(CommandError, match="no tenant 'nowhere'"):
        call_command("reembed", tenant="nowhere")
