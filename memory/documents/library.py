"""Documents. Admins change them, staff read all, and customers those marked for them."""

from hashlib import sha256
from uuid import UUID

from django.db.models import QuerySet

from memory.documents.parsers import Content, read_file
from memory.documents.splitter import Passage, split
from memory.files.uploads import NAME_LIMIT, Upload, one_line
from memory.index.embedding import Embedder
from memory.index.writer import IndexBatch
from memory.models import PASSAGE, Document, Memory
from memory.store.deletion import hide_dependent_answers
from tenants.audit import audit, lock_tenant
from tenants.db import Deletion
from tenants.errors import Forbidden, NotFound, TooLarge
from tenants.prepared import prepared
from tenants.scope import Scope, scoped
from tenants.text import clean_text

PASSAGE_LIMIT = 4000
EMBEDDED_AT_ONCE = 64  # The rest are found by keyword until a worker has given them vectors.


def documents_of(scope: Scope) -> QuerySet[Document]:
    return Document.objects.filter(tenant=scope.tenant_id).defer("text")


def has_documents(scope: Scope) -> bool:
    return bool(_any_document(scope))


@prepared
def _any_document(scope: Scope) -> QuerySet[Document, UUID]:
    return Document.objects.filter(tenant=scope.tenant_id).values_list("pk", flat=True)[:1]


def find_document(scope: Scope, document_id: UUID) -> Document:
    with scoped(scope):
        document = documents_of(scope).filter(pk=document_id).first()
    if document is None:
        raise NotFound("There is no such document.")
    return document


def passages_of(scope: Scope, document: Document) -> list[Memory]:
    with scoped(scope):
        return list(passages_in(document))


def passages_in(document: Document) -> QuerySet[Memory]:
    return Memory.with_passages.filter(document=document).order_by("metadata__number")


def add_document(
    scope: Scope,
    *,
    upload: Upload,
    title: str = "",
    for_customers: bool = False,
    embedder: Embedder | None = None,
) -> tuple[Document, bool]:
    """The document, and whether it is new. The same text again gives the first, with its title."""
    _require_admin(scope)
    title = clean_text(one_line(title) or upload.name, name="title", limit=NAME_LIMIT)
    content = read_file(upload)
    document = build_document(scope, title, content)
    document, is_new = save_document(scope, document, content, name=upload.name, embedder=embedder)
    if for_customers:
        document = set_for_customers(scope, document_id=document.pk, for_customers=True)
    return document, is_new


def set_for_customers(scope: Scope, *, document_id: UUID, for_customers: bool) -> Document:
    """Customers' turns search such a document, and whoever has its link can read it."""
    with scoped(scope):
        lock_tenant(scope)
        document = find_document(scope, document_id)
        _require_admin(scope)
        if document.for_customers != for_customers:
            document.for_customers = for_customers
            document.save(update_fields=["for_customers"])
            audit(scope, "document.updated", document_id, for_customers=for_customers)
    return document


def build_document(scope: Scope, title: str, content: Content) -> Document:
    text = "\f".join(content.pages)
    return Document(
        tenant_id=scope.tenant_id,
        uploader_id=scope.person_id,
        title=title,
        format=content.format,
        text=text,
        digest=sha256(text.encode()).hexdigest(),
        pages=len(content.pages) if content.format == Document.Format.PDF else None,
        blank_pages=content.pages.count(""),
    )


def save_document(
    scope: Scope,
    document: Document,
    content: Content,
    *,
    name: str = "",
    embed_all: bool = False,
    embedder: Embedder | None = None,
) -> tuple[Document, bool]:
    """Save what `build_document` returned, with its passages, unless its text is known."""
    same = documents_of(scope).filter(digest=document.digest)
    with scoped(scope):
        if known := same.first():
            return known, False
    if len(parts := split(content)) > PASSAGE_LIMIT:
        raise TooLarge(f"“{name or document}” has more than {PASSAGE_LIMIT:,} sections. Split it.")
    passages = [_passage_row(document, part, number) for number, part in enumerate(parts, 1)]
    indexing = IndexBatch(scope, passages if embed_all else passages[:EMBEDDED_AT_ONCE], embedder)
    with scoped(scope):
        lock_tenant(scope)
        if known := same.first():  # Another request has added it meanwhile.
            return known, False
        document.save()
        indexing.save(Memory.with_passages.bulk_create(passages, batch_size=500))
        audit(scope, "document.added", document.pk, passages=len(passages))
    return document, True


def delete_document(scope: Scope, *, document_id: UUID) -> None:
    """Its passages leave every replay, and the answers that drew on them leave recall."""
    with scoped(scope):
        lock_tenant(scope)
        document = find_document(scope, document_id)
        _require_admin(scope)
        hide_dependent_answers(scope, passages_of(scope, document))
        Deletion().delete(Document.objects.filter(pk=document.pk))
        audit(scope, "document.deleted", document_id)


def _require_admin(scope: Scope) -> None:
    if not scope.is_admin:
        raise Forbidden("Only an admin can add, change or delete documents.")


def _passage_row(document: Document, passage: Passage, number: int) -> Memory:
    name = " › ".join(filter(None, [document.title, passage.heading]))
    return Memory(
        tenant_id=document.tenant_id,
        document=document,
        layer=PASSAGE,
        kind=PASSAGE,
        content=f"{name}\n{passage.text}",
        metadata={"number": number, "page": passage.page, "heading": passage.heading},
    )
