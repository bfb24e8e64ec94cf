"""The Import page: upload a file, check its preview, confirm it, and undo it."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from memory.files.uploads import MEGABYTE, uploads_of
from store_copilot.demo.shop import has_demo
from store_copilot.importing import jobs
from store_copilot.importing.columns import FIELDS
from store_copilot.importing.records import parse_choices
from store_copilot.importing.undo import undo_import
from store_copilot.pages.access import store_page
from store_copilot.pages.import_display import ImportDisplay
from tenants.errors import Invalid, NotFound, TooLarge
from tenants.pages.access import MemberRequest, show_refusals
from tenants.scope import scoped

PAGE_SIZE = 25


@require_safe
@store_page
def list_page(request: MemberRequest) -> HttpResponse:
    scope = request.tenant_scope
    with scoped(scope):
        rows = jobs.jobs_of(scope).order_by("-created_at", "pk")
        has_syncs = rows.filter(is_sync=True).exists()
        only_files = request.GET.get("only") == "files"
        rows = rows.filter(is_sync=False) if only_files else rows
        page = Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))
        shown = [ImportDisplay(job, scope.tenant) for job in page]
    limit = {"limit": jobs.UPLOAD_LIMIT, "limit_mb": jobs.UPLOAD_LIMIT // MEGABYTE}
    context = {"page": page, "imports": shown, "has_demo": has_demo(scope), **limit}
    context |= {"has_syncs": has_syncs, "only_files": only_files}
    return render(request, "imports/list.html", context)


@require_POST
@store_page
def upload(request: MemberRequest) -> HttpResponse:
    with show_refusals(request):
        files = uploads_of(request.FILES.getlist("file"))
        if len(files) != 1:
            raise Invalid("Choose one file.")
        try:
            job = jobs.upload_file(request.tenant_scope, upload=files[0], attended=True)
            return redirect("import", job.pk)
        except TooLarge as refusal:
            messages.error(request, str(refusal))
    return redirect("imports")


upload.max_body = jobs.UPLOAD_LIMIT + MEGABYTE  # type: ignore[attr-defined]


@require_safe
@store_page
def detail_page(request: MemberRequest, import_id: UUID) -> HttpResponse:
    scope = request.tenant_scope
    job = jobs.find_job(scope, import_id)
    context = {"job": job, "shown": ImportDisplay(job, scope.tenant)}
    return render(request, "imports/detail.html", context)


@require_safe
@store_page
def progress(request: MemberRequest, import_id: UUID) -> HttpResponse:
    try:
        job = jobs.find_job(request.tenant_scope, import_id)
    except NotFound:
        if request.headers.get("HX-Request"):  # Discarded in another tab: stop asking.
            return HttpResponseClientRefresh()
        raise
    if not job.is_busy:
        return HttpResponseClientRefresh()
    return render(request, "imports/progress.html", {"job": job})


@require_POST
@store_page
def answer(request: MemberRequest, import_id: UUID) -> HttpResponse:
    jobs.find_job(request.tenant_scope, import_id)
    with show_refusals(request):
        choices = parse_choices(request.POST)
        if choices.keys() & {"kind", "sheet", "encoding"}:  # Other columns apply now.
            choices = {"kind": None, "mapping": None, "overlap": None, **choices}
        jobs.revise_import(request.tenant_scope, job_id=import_id, choices=choices)
    return redirect("import", import_id)


@require_POST
@store_page
def columns(request: MemberRequest, import_id: UUID) -> HttpResponse:
    job = jobs.find_job(request.tenant_scope, import_id)
    with show_refusals(request):
        jobs.require_importer(request.tenant_scope)
        header = (job.layout or {}).get("header", ())
        headings = {str(at): heading for at, heading in enumerate(header)}
        pairs = [
            f"{field}={heading}"
            for field in {field for fields in FIELDS.values() for field in fields}
            if (heading := headings.get(request.POST.get(f"column-{field}", "")))
        ]
        if not pairs:
            raise Invalid("Choose the columns to read.")
        withdrawn = dict.fromkeys(("date_order", "decimal", "tax", "overlap"))
        choices = withdrawn | parse_choices(request.POST, pairs)
        jobs.revise_import(request.tenant_scope, job_id=import_id, choices=choices)
    return redirect("import", import_id)


@require_POST
@store_page
def confirm(request: MemberRequest, import_id: UUID) -> HttpResponse:
    with show_refusals(request):
        seen = request.POST.get("seen", "")
        jobs.confirm_import(request.tenant_scope, job_id=import_id, seen=seen)
    return redirect("import", import_id)


@require_POST
@store_page
def discard(request: MemberRequest, import_id: UUID) -> HttpResponse:
    with show_refusals(request):
        jobs.discard_import(request.tenant_scope, job_id=import_id)
        messages.success(request, "The file was discarded.")
    return redirect("imports")


@require_POST
@store_page
def undo(request: MemberRequest, import_id: UUID) -> HttpResponse:
    with show_refusals(request):
        undo_import(request.tenant_scope, job_id=import_id)
    return redirect("import", import_id)
