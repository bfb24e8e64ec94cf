"""Downloads of attachments, for whoever may read their conversation."""

from base64 import b64decode
from pathlib import PurePosixPath
from uuid import UUID

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from rest_framework.request import Request

from agents.models import AttachedFile
from agents.runs.attachments import FILE_LIMIT, MAX_MESSAGE_FILES, PDF
from agents.runs.conversations import conversations_of
from memory.files.uploads import MEGABYTE
from tenants.api.routes import Media, route
from tenants.api.views import KeyView
from tenants.db import first_or_not_found
from tenants.scope import Scope, scoped

BODY_LIMIT = MAX_MESSAGE_FILES * FILE_LIMIT + MEGABYTE  # Of a request with files.
_EXTENSIONS = {"image/png": (".png",), "image/jpeg": (".jpg", ".jpeg"), PDF: (".pdf",)}


def file_response(scope: Scope, file_id: UUID) -> HttpResponse:
    """A PDF can hold scripts, so it is downloaded, and never shown as a page of this site."""
    visible = AttachedFile.objects.filter(run__conversation__in=conversations_of(scope))
    with scoped(scope):
        file = first_or_not_found(visible.filter(pk=file_id), "There is no such file.")
    # A saved file is opened by its extension, which must match its real type.
    extensions = _EXTENSIONS[file.media_type]
    fits = PurePosixPath(file.name).suffix.lower() in extensions
    name = file.name if fits else file.name + extensions[0]
    headers = {
        "Content-Disposition": content_disposition_header(file.media_type == PDF, name),
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(b64decode(file.data), content_type=file.media_type, headers=headers)


class File(KeyView):
    @route(
        "Get an attachment",
        Media(("image/png", "image/jpeg", "application/pdf"), "The file."),
        customers=True,
    )
    def get(self, request: Request, file_id: UUID) -> HttpResponse:
        return file_response(self.scope, file_id)
