"""The route that gives an attached file back."""

from uuid import UUID

from django.http import HttpResponse
from django.urls import path
from rest_framework.request import Request

from agents.api.attachments import file_response
from tenants.api.routes import Media, route
from tenants.api.views import KeyView


class File(KeyView):
    @route("Get an attachment", Media(("image/png", "image/jpeg", "application/pdf"), "The file."))
    def get(self, request: Request, file_id: UUID) -> HttpResponse:
        return file_response(self.scope, file_id)


urlpatterns = [path("attachments/<uuid:file_id>", File.as_view())]
