from collections import Counter
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memory.index import reembed
from memory.index.embedding import LocalEmbedder, default_embedder
from memory.models import Embedding, Hidden, Memory, Trait, Wording
from memory.profile import profile_of
from memory.store.deletion import forget
from memory.store.edits import edit_memory
from memory.store.episodes import Episode
from memory.store.facts import Fact
from memory.store.notes import Note
from tenants.scope import scoped
from tests.memory.embedding_server import embedding_server
from tests.memory.recall.helpers import Down, found, write
from tests.support.jobs import perform_now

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


def test_reindexing_embeds_only_long_memories_again_and_nothing_forgotten(scope, monkeypatch):
    filler = "The shelves were dusted and the labels checked. " * 20
    texts = ["I am allergic to peanuts.", f"{filler}I hid the key.", f"{filler}I hid the will."]
    *_, hidden = write(scope, *(Episode(text, speaker="user") for text in texts))
    with scoped(scope):
        Memory.objects.filter(pk=hidden.pk).update(hidden=Hidden.FORGOTTEN)
        Wording.objects.filter(passage__gt=0).delete()
        Wording.objects.update(end=None)
        Trait.objects.all().delete()
    embedded, embed = [], default_embedder().embed
    monkeypatch.setattr(default_embedder(), "embed", lambda x: embedded.extend(x) or embed(x))
    perform_now("reindex", scope)
    assert "".join(embedded) == texts[1]
    assert [entry.text for entry in profile_of(scope).entries] == texts[:1]
