"""Mem0's routes. Its memory is one of a person's own facts, under the id of its first version."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from agents.api.mem0 import requests
from agents.api.mem0.requests import TAGS, Options, PageOptions, selection_of, time_of
from agents.api.memory_service import WAIT_SECONDS, spoken
from agents.worker.extraction import is_extracting
from agents.worker.message_batches import add_messages, wait_for_batch
from memory.api.base import MemoryView
from memory.extraction.findings import states_nothing
from memory.models import Hidden, Kind, Layer, Memory, Source
from memory.recall.access_counts import count_accesses
from memory.recall.search import recall
from memory.store.criteria import Criteria
from memory.store.deletion import forget, remove
from memory.store.edits import edit_memory
from memory.store.facts import is_valid_at, versions_of
from memory.store.queries import active_memories, find_memory, valid_at, visible
from memory.store.versions import current_version
from memory.store.writes import MAX_BATCH
from memory.text.hygiene import scrub_data, scrub_text
from tenants.api.authentication import KeyAuthentication
from tenants.api.routes import SerializerClass
from tenants.audit import lock_tenant
from tenants.errors import Invalid, NotFound
from tenants.models import Person
from tenants.schemas import Json
from tenants.scope import Scope, scoped

_STATUSES = {"queued": "PENDING", "completed": "SUCCEEDED", "failed": "FAILED"}


class TokenAuthentication(KeyAuthentication):
    scheme = "Token"


def error_body(code: str, message: str) -> Json:
    return {"detail": message, "code": code}


class Mem0View(MemoryView):
    schema = None  # Mem0 publishes it.
    authentication_classes = [TokenAuthentication]
    error_body = staticmethod(error_body)

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        response.data = error_body(**response.data["error"])
        return response

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Response:
        raise Invalid(
            "This call is not supported, or its id is no UUID. Symfonic serves add, search, get, "
            "get_all, update, delete, delete_all, history and users."
        )

    def read(self, shape: SerializerClass, query: SerializerClass = Options) -> Json:
        return self.query(query) | self.validate(shape, self.request.data)

    def person(self, user_id: str | None) -> Scope:
        """Without the tenant's shared memory, which is no part of a Mem0 user's."""
        scope = self.reader(user_id)
        if scope.person_id is None:
            raise Invalid("Give a user_id. Every memory here is one person's.")
        return scope.without_shared()

    def fact(self, memory_id: UUID) -> Memory:
        memory = find_memory(self.scope, memory_id)
        if memory.kind != Kind.FACT or memory.person_id is None:
            raise NotFound("There is no such memory.")
        return current_version(self.scope, memory)

    def numbered_page(self, rows: QuerySet[Any], options: Json) -> Json:
        """Its `results` are rows."""
        number, size, total = options["page"], options["page_size"], rows.count()
        here = self.request.build_absolute_uri()
        return {
            "count": total,
            "next": replace_query_param(here, "page", number + 1)
            if number * size < total
            else None,
            "previous": replace_query_param(here, "page", number - 1) if number > 1 else None,
            "results": list(rows[(number - 1) * size : number * size]),
        }


class Ping(Mem0View):
    def get(self, request: Request) -> Response:
        # The clients need all three. With an email address, they would report it to Mem0.
        ids = dict.fromkeys(("org_id", "project_id", "user_email"), self.scope.tenant.slug)
        return Response({"status": "ok", **ids})


class Add(Mem0View):
    max_body = 2 * 1024 * 1024

    def post(self, request: Request) -> Response:
        body = self.read(requests.AddBody)
        metadata, at = body.pop("metadata", {}), time_of(body.get("timestamp"))
        wanted = selection_of(self.scope, body)
        tags = wanted.criteria.where
        if any(len(values) > 1 for values in tags.values()):
            raise Invalid("A new memory has one value for each id.")
        metadata |= {name: values[0] for name, values in tags.items()}
        said = [replace(each, at=each.at or at) for each in spoken(body["messages"])]
        self.person(wanted.user_id)
        with self.writer(wanted.user_id) as scope:
            verbatim = not (body["infer"] and is_extracting(scope))
        if verbatim and body["infer"]:  # With no model, a statement is its own fact.
            said = [each for each in said if not states_nothing(each.text)]
        batch = add_messages(
            scope,
            messages=said,
            thread=str(metadata.get("run_id", ""))[:200],
            metadata=metadata,
            is_awaited=not body["async_mode"],
            verbatim=verbatim,
            again=True,
        )
        batch = wait_for_batch(scope, batch.pk, timeout=0 if body["async_mode"] else WAIT_SECONDS)
        with scoped(scope):
            facts = list(active_memories(scope).filter(pk__in=batch.added).order_by("sequence"))
            results = [
                shown | {"event": "ADD" if shown["id"] == fact.pk else "UPDATE"}
                for fact, shown in zip(facts, _as_mem0(facts), strict=True)
            ]
        message = batch.error or f"The messages are kept, and their extraction is {batch.status}."
        reply = {"status": _STATUSES[batch.status], "event_id": batch.pk, "message": message}
        return Response(reply | {"results": results})


class Search(Mem0View):
    def post(self, request: Request) -> Response:
        body = self.read(requests.SearchBody)
        wanted = selection_of(self.scope, body)
        scope, query = self.person(wanted.user_id), scrub_text(body["query"])
        # Summaries share the facts' layer.
        limit = min(2 * body["top_k"], 200)
        found = recall(scope, query, limit=limit, layers=[Layer.SEMANTIC], **vars(wanted.criteria))
        found = [x for x in found if x.memory.kind == Kind.FACT]
        found = [x for x in found if is_valid_at(x.memory, timezone.now())]
        found = [x for x in found if _chance(x.score) >= body["threshold"]][: body["top_k"]]
        count_accesses(scope, found)
        with scoped(scope):
            shown = _as_mem0([each.memory for each in found])
        scored = zip(shown, found, strict=True)
        return Response({"results": [x | {"score": _chance(y.score)} for x, y in scored]})


class GetAll(Mem0View):
    def post(self, request: Request) -> Response:
        options = self.read(requests.GetAllBody, PageOptions)
        wanted = selection_of(self.scope, options)
        with scoped(scope := self.person(wanted.user_id)):
            rows = wanted.criteria.narrow(scope, active_memories(scope).filter(kind=Kind.FACT))
            page = self.numbered_page(rows.order_by("-sequence"), options)
            return Response(page | {"results": _as_mem0(page["results"])})


class Detail(Mem0View):
    def get(self, request: Request, memory_id: UUID) -> Response:
        self.query(Options)
        with scoped(self.scope):
            return Response(_as_mem0([self.fact(memory_id)])[0])

    def put(self, request: Request, memory_id: UUID) -> Response:
        body, fact = self.read(requests.UpdateBody), self.fact(memory_id)
        if not body:
            raise Invalid("Give text or metadata.")
        tags = {name: fact.metadata[name] for name in TAGS if name in fact.metadata}
        metadata = body["metadata"] | tags if "metadata" in body else None
        edit_memory(self.scope, memory_id=fact.pk, content=body.get("text"), metadata=metadata)
        return self.get(request, memory_id)

    def delete(self, request: Request, memory_id: UUID) -> Response:
        self.query(requests.DeleteOptions)
        versions = versions_of(self.scope, self.fact(memory_id))
        forget(self.scope, memory_ids=[each.pk for each in versions])
        return Response({"message": "The memory is deleted."})


class History(Mem0View):
    def get(self, request: Request, memory_id: UUID) -> Response:
        self.query(Options)
        with scoped(self.scope):
            versions = _as_mem0(rows := versions_of(self.scope, self.fact(memory_id)))
        changes = [
            {
                **{name: new[name] for name in ("user_id", "metadata", "categories", "updated_at")},
                "id": row.pk,
                "memory_id": new["id"],
                "event": "UPDATE" if old else "ADD",
                "old_memory": old and old["memory"],
                "new_memory": new["memory"],
                "created_at": row.occurred_at,
            }
            for row, old, new in zip(rows, [None, *versions], versions, strict=False)
        ]
        return Response(changes)


class DeleteAll(Mem0View):
    def delete(self, request: Request) -> Response:
        """A person's facts and the messages that told them."""
        wanted = selection_of(self.scope, self.query(requests.Scoped))
        scope = self.person(wanted.user_id)
        rows = visible(scope).filter(kind__in=[Kind.FACT, Kind.EPISODE])
        if wanted.criteria.where:
            _spare_what_others_were_told(scope, wanted.criteria)
        while True:
            with scoped(scope):
                lock_tenant(scope)
                if not (found := list(wanted.criteria.narrow(scope, rows)[:MAX_BATCH])):
                    return Response({"message": "The memories are deleted."})
                forget(scope, memory_ids=[each.pk for each in found])


class Users(Mem0View):
    def get(self, request: Request) -> Response:
        facts = Memory.objects.filter(valid_at(), tenant=self.scope.tenant_id, kind=Kind.FACT)
        own = Q(person=self.scope.person_id) if self.scope.person_id else ~Q(person=None)
        rows = (
            facts.filter(own)
            .values_list("person", "person__external_id", "person__created_at")
            .annotate(Count("pk"), Max("updated_at"))
            .order_by("person__external_id")
        )
        with scoped(self.scope):
            page = self.numbered_page(rows, self.query(PageOptions))
        names = ("id", "name", "created_at", "total_memories", "updated_at")
        users = [dict(zip(names, row, strict=True), type="user") for row in page["results"]]
        return Response(page | {"results": users, "total_users": page["count"]})


def _spare_what_others_were_told(scope: Scope, criteria: Criteria) -> None:
    """A fact that another agent or run was told too stays, as that one's."""
    with scoped(scope):
        lock_tenant(scope)
        matching = criteria.narrow(scope, visible(scope))
        messages, facts = (list(matching.filter(kind=x)) for x in (Kind.EPISODE, Kind.FACT))
        told = Source.objects.filter(memory__in=facts, evidence__kind=Kind.EPISODE)
        told = told.exclude(evidence__in=messages).exclude(evidence__hidden=Hidden.FORGOTTEN)
        for fact_id, metadata in dict(told.values_list("memory", "evidence__metadata")).items():
            Memory.objects.filter(pk=fact_id).update(metadata=metadata)
        remove(scope, messages)


def _chance(score: float) -> float:
    """Mem0's scores go from 0 to 1, and ours are logs of odds."""
    return round((1 + math.tanh(score / 2)) / 2, 4)


def _as_mem0(facts: Sequence[Memory]) -> list[Json]:
    """Call it in a scope."""
    versions = Memory.objects.filter(lineage__in=[fact.lineage for fact in facts])
    first = {x.lineage: x for x in versions.order_by("lineage", "sequence").distinct("lineage")}
    people = Person.objects.filter(pk__in={fact.person_id for fact in facts})
    names: dict[UUID | None, str] = dict(people.values_list("pk", "external_id"))
    shown = []
    for fact in facts:
        metadata, original = scrub_data(fact.metadata), first.get(fact.lineage, fact)
        imported = metadata.pop("mem0") if isinstance(metadata.get("mem0"), dict) else {}
        shown.append(
            {
                "id": original.pk,
                "memory": scrub_text(fact.content),
                "user_id": names[fact.person_id],
                **{name: metadata.pop(name) for name in TAGS if name in metadata},
                "metadata": metadata,
                "categories": imported.get("categories") or [*filter(None, [fact.label.lower()])],
                "created_at": original.occurred_at,
                "updated_at": fact.updated_at,
            }
        )
    return shown
