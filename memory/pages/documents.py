"""The Documents page: upload, list, search, read and delete."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from memory.documents.library import (
    add_document,
    delete_document,
    documents_of,
    find_document,
    passages_in,
    set_for_customers,
)
from memory.documents.parsers import FILE_LIMIT, FORMATS
from memory.documents.passages import PASSAGES_PER_PART, passage_text, passage_title, passage_url
from memory.documents.search import search_passages
from memory.files.uploads import MEGABYTE, Upload, uploads_of
from memory.models import Document
from tenants.errors import Invalid, TooLarge
from tenants.pages.access import (
    MemberRequest,
    member_required,
    show_refusals,
)
from tenants.scope import Scope, scoped

PAGE_SIZE = 50
MAX_FILES = 10


@require_safe
@never_cache
@member_required
def list_page(request: MemberRequest) -> HttpResponse:
    scope, query = request.tenant_scope, request.GET.get("q", "").strip()
    context: dict[str, Any] = {
        "is_admin": scope.is_admin,
        "accept": ",".join(FORMATS),
        "file_limit": FILE_LIMIT // MEGABYTE,
        "query": query,
    }
    with scoped(scope):
        rows = documents_of(scope).order_by("-created_at", "pk")
        context["page"] = page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
        context["documents"] = list(page)
    if query:
        with show_refusals(request):
            context["found"] = [
                (passage_title(each.passage), passage_url(each.passage), passage_text(each.passage))
                for each in search_passages(scope, query, limit=10)
            ]
    return render(request, "documents/list.html", context)


@require_POST
@member_required
def upload(request: MemberRequest) -> HttpResponse:
    with show_refusals(request):
        files = request.FILES.getlist("file")
        if not 0 < len(files) <= MAX_FILES:
            raise Invalid(f"Choose from 1 to {MAX_FILES} files.")
        for each in uploads_of(files):
            _add(request, each)
    return redirect("documents")


upload.max_body = 3 * FILE_LIMIT  # type: ignore[attr-defined]


@require_safe
@never_cache
@member_required
def read_page(request: MemberRequest, document_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    with scoped(scope):
        context = _reading(request, find_document(scope, document_id))
    return render(request, "documents/read.html", context | {"is_admin": scope.is_admin})


@require_safe
@never_cache
def public_page(request: HttpRequest, tenant_id: UUID, document_id: UUID) -> HttpResponse:
    """Where a customer's citations lead."""
    with scoped(scope := Scope(tenant_id)):
        document = documents_of(scope).filter(pk=document_id, for_customers=True).first()
        if document is None:
            raise Http404
        context = _reading(request, document) | {"workspace": scope.tenant.name}
    return render(request, "documents/public.html", context)


def _reading(request: HttpRequest, document: Document) -> dict[str, Any]:
    part = Paginator(passages_in(document), PASSAGES_PER_PART).get_page(request.GET.get("part"))
    passages = [{**x.metadata, "text": passage_text(x)} for x in part]
    return {"document": document, "part": part, "passages": passages}


@require_POST
@member_required
def choose_readers(request: MemberRequest, document_id: UUID) -> HttpResponse:
    is_public = request.POST.get("readers") == "customers"
    with show_refusals(request):
        set_for_customers(request.tenant_scope, document_id=document_id, for_customers=is_public)
        messages.success(request, f"{'Customers too' if is_public else 'Only staff'} can read it.")
    return redirect("document", document_id)


@require_POST
@member_required
def delete(request: MemberRequest, document_id: UUID) -> HttpResponse:
    with show_refusals(request):
        delete_document(request.tenant_scope, document_id=document_id)
        messages.success(request, "The document was deleted.")
    return redirect("documents")


def _add(request: MemberRequest, file: Upload) -> None:
    """One file's refusal does not hold up the others."""
    try:
        document, created = add_document(request.tenant_scope, upload=file)
    except (Invalid, TooLarge) as refusal:
        messages.error(request, str(refusal))
        return
    if not created:
        messages.info(request, f"“{file.name}” is here already, as “{document.title}”.")
    elif document.blank_pages:
        messages.warning(request, f"“{document.title}” was added. {_blank_pages_warning(document)}")
    else:
        messages.success(request, f"“{document.title}” was added.")


def _blank_pages_warning(document: Document) -> str:
    return f"No text was found on {document.blank_pages} of its {document.pages} pages."
