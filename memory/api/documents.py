"""Routes for documents and their passages."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api import schemas
from memory.api.fields import Flag
from memory.documents.library import (
    add_document,
    delete_document,
    documents_of,
    find_document,
    passages_of,
    set_for_customers,
)
from memory.documents.parsers import FILE_LIMIT
from memory.documents.search import search_passages
from memory.files.uploads import MEGABYTE, single_upload
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.schemas import Page
from tenants.scope import scoped


class DocumentForm(StrictSerializer):
    file = serializers.FileField(allow_empty_file=True)
    title = serializers.CharField(default="", allow_blank=True)
    for_customers = serializers.BooleanField(default=False)


class DocumentBody(StrictSerializer):
    for_customers = Flag()


class SearchBody(StrictSerializer):
    query = serializers.CharField()
    limit = serializers.IntegerField(default=5)


class Documents(KeyView):
    parser_classes = [MultiPartParser]
    max_body = FILE_LIMIT + MEGABYTE

    @route("List documents", Page[schemas.Document], query=PageQuery)
    def get(self, request: Request) -> Response:
        rows, limit = documents_of(self.scope), self.query()["limit"]
        return self.page(rows, order="-created_at", limit=limit, show=schemas.Document.from_object)

    @route(
        "Add a document",
        {201: schemas.Document, 200: schemas.Document},
        form=DocumentForm,
        admin=True,
    )
    def post(self, request: Request) -> Response:
        options = {name: value for name, value in self.body().items() if name != "file"}
        upload = single_upload(request.FILES.getlist("file"))
        document, created = add_document(self.scope, upload=upload, **options)
        return Response(schemas.Document.from_object(document), status=201 if created else 200)


class DocumentDetail(KeyView):
    @route("Get a document", schemas.WholeDocument)
    def get(self, request: Request, document_id: UUID) -> Response:
        with scoped(self.scope):
            document = find_document(self.scope, document_id)
            passages = [schemas.Passage.of(each) for each in passages_of(self.scope, document)]
        return Response(schemas.WholeDocument.from_object(document, passages=passages))

    @route(
        "Change a document",
        schemas.Document,
        body=DocumentBody,
        admin=True,
        example={"for_customers": True},
    )
    def patch(self, request: Request, document_id: UUID) -> Response:
        document = set_for_customers(self.scope, document_id=document_id, **self.body())
        return Response(schemas.Document.from_object(document))

    @route("Delete a document", None, admin=True)
    def delete(self, request: Request, document_id: UUID) -> Response:
        delete_document(self.scope, document_id=document_id)
        return Response(status=204)


class Search(KeyView):
    @route("Search documents", Page[schemas.FoundPassage], body=SearchBody)
    def post(self, request: Request) -> Response:
        found = search_passages(self.scope, **self.body())
        with scoped(self.scope):
            cited = documents_of(self.scope).filter(pk__in=[x.passage.document_id for x in found])
            titles = dict(cited.values_list("pk", "title"))
        results = [
            schemas.FoundPassage.of(
                each.passage, document_id=pk, title=titles[pk], score=each.score
            )
            for each in found
            if (pk := each.passage.document_id) in titles
        ]
        return Response({"results": results, "next": None})
