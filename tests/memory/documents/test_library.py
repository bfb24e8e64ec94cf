import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from memory.documents import library
from memory.documents.library import add_document, delete_document, passages_of
from memory.documents.passages import passage_text, passage_title
from memory.documents.search import search_passages
from memory.files.uploads import Upload
from memory.index import reembed
from memory.index.embedding import default_embedder
from memory.index.writer import JOB_KIND
from memory.models import Document, Embedding, Memory, Posting, Sketch, Wording
from memory.recall.search import recall
from memory.store.deletion import forget
from memory.store.queries import visible
from tenants.errors import NotFound
from tenants.models import AuditEntry, Job
from tenants.privacy.erasure import confirmation_for, erase_data
from tenants.privacy.export import export_data
from tenants.scope import Scope, scoped
from tests.support.files import HANDBOOK
from tests.support.jobs import perform_due


class Down:
    name = "down"

    def embed(self, texts):
        raise ConnectionError


def best(scope, query, **options):
    return [passage_title(each.passage) for each in search_passages(scope, query, **options)][:1]


def rows(scope):
    with scoped(scope):
        tables = [Document.objects, Memory.with_passages]
        tables += [model.objects for model in (Embedding, Sketch, Posting, Wording)]
        return [table.count() for table in tables]


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("extinguisher", 3),
        ("How long do people have to get their money back?", 2),
        ("When are you open?", 1),
    ],
)
def test_a_passage_is_found_by_word_or_by_meaning(scope, handbook, query, page):
    assert best(scope, query) == [f"Handbook.pdf, page {page}"]


@pytest.mark.parametrize("query", ["Who painted the Mona Lisa?", "the", "?"])
def test_a_question_about_something_else_finds_nothing(scope, handbook, query):
    assert best(scope, query) == []


def test_a_code_a_date_and_another_script_are_found(scope, handbook):
    text = "# Parts\nThe mixer takes XK4471.\n# Audit\nOn 3 March 2024."
    text += "\n# 退货\n退货期限是三十天。"
    add_document(scope, upload=Upload("a.md", text.encode()), title="Notes")
    assert best(scope, "what on earth is XK4471 used for?") == ["Notes › Parts"]
    assert best(scope, "3 March 2024") == ["Notes › Audit"]
    assert best(scope, "退货期限") == ["Notes › 退货"]


def test_another_tenant_finds_nothing(handbook, make_tenant):
    assert best(Scope(make_tenant().id), "extinguisher") == []


def test_a_passage_is_no_memory(scope, handbook):
    assert recall(scope, "Where is the fire extinguisher?") == []
    with scoped(scope):
        assert not visible(scope).exists()
    with pytest.raises(NotFound):
        forget(scope, memory_ids=[passages_of(scope, handbook)[0].pk])


def test_the_same_text_is_kept_once_also_when_sent_at_once(scope):
    uploads = [Upload("a.txt", b"One.\nTwo."), Upload("b.txt", b"\xef\xbb\xbfOne.\r\nTwo.\r\n")] * 2
    with ThreadPoolExecutor(4) as pool:
        added = list(pool.map(lambda each: add_document(scope, upload=each), uploads))
    assert len({document.pk for document, _ in added}) == sum(new for _, new in added) == 1
    assert rows(scope)[:3] == [1, 1, 1]


def test_passages_with_no_vector_are_found_by_word_and_embedded_later(scope, monkeypatch):
    monkeypatch.setattr(library, "EMBEDDED_AT_ONCE", 1)
    text = "\n".join(f"# {page}" for page in HANDBOOK)
    add_document(scope, upload=Upload("a.md", text.encode()))
    assert rows(scope)[1:3] == [3, 1]
    assert best(scope, "fire extinguisher") == ["a.md › Safety"]
    assert best(scope, "receipt", embedder=Down()) == ["a.md › Returns"]
    waiting = Job.objects.filter(tenant=scope.tenant_id, kind=JOB_KIND)
    assert waiting.update(due_at=timezone.now() - timedelta(days=1)) == 2
    perform_due(JOB_KIND, scope)
    assert rows(scope)[1:3] == [3, 3]


def test_reembedding_reaches_passages(scope):
    add_document(scope, upload=Upload("a.txt", HANDBOOK[0].encode()), embedder=Down())
    assert reembed.reembed(scope, embedder=default_embedder()) == (1, 0)


def test_deleting_leaves_only_an_audit_trail_with_no_words(scope, handbook):
    assert best(scope, "extinguisher")
    delete_document(scope, document_id=handbook.pk)
    assert (rows(scope), best(scope, "extinguisher")) == ([0] * 6, [])
    with scoped(scope):
        entries = AuditEntry.objects.filter(target=handbook.pk).order_by("sequence")
        assert [(each.action, each.details) for each in entries] == [
            ("document.added", {"passages": 3}),
            ("document.deleted", {}),
        ]


@pytest.mark.parametrize("whole", [True, False], ids=["tenant", "uploader"])
def test_documents_are_exported_and_erased_only_with_the_tenant(scope, owner, handbook, whole):
    for number in range(4):
        add_document(scope, upload=Upload("a.txt", b"Rule %d" % number))
    user_id = None if whole else f"member:{owner.user_id}"
    tables = json.loads("".join(export_data(scope, user_id=user_id)))["tables"]
    texts = {row["text"] for row in tables["memory_document"]}
    assert len(texts) == 5
    assert "\f".join(map(passage_text, passages_of(scope, handbook))) in texts
    assert tables["memory_memory"] == []
    before = rows(scope)[:2]
    erase_data(scope, user_id=user_id, confirmation=confirmation_for(scope))
    assert rows(scope) == [0] * 6 if whole else rows(scope)[:2] == before
