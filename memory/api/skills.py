"""Routes for skills and their review, under `/procedures`."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api import schemas
from memory.api.fields import Flag, ForPerson
from memory.api.schemas import memory_replies, memory_reply
from memory.models import ReviewStatus
from memory.skills import (
    approve_skill,
    deduplicate_skills,
    delete_skill,
    edit_skill,
    find_skill,
    reject_skill,
    skills_of,
    toggle_skill,
)
from tenants.api.authentication import read_scope
from tenants.api.routes import route
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.errors import Invalid
from tenants.schemas import Page


class DraftsQuery(PageQuery):
    user_id = serializers.CharField(required=False)


class ProceduresQuery(DraftsQuery):
    status = serializers.ChoiceField(ReviewStatus.values, required=False)


class SkillEdit(StrictSerializer):
    content = serializers.CharField(required=False)
    name = serializers.CharField(required=False, allow_blank=True)
    steps = serializers.ListField(child=serializers.CharField(), required=False)
    tools = serializers.ListField(child=serializers.CharField(), required=False)
    first_tool = serializers.CharField(required=False, allow_blank=True)
    preconditions = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField()), required=False
    )


class RejectBody(StrictSerializer):
    reason = serializers.CharField(required=False, allow_blank=True)


class ToggleBody(StrictSerializer):
    enabled = serializers.BooleanField(required=False)


class SkillDeletion(ForPerson):
    all_versions = serializers.BooleanField(default=False)


class DeduplicateBody(StrictSerializer):
    dry_run = Flag(default=False)


class SkillList(KeyView):
    def skills(self, query: dict[str, Any]) -> Response:
        scope = read_scope(self.scope, query.get("user_id"))
        skills = skills_of(scope)
        if "status" in query:
            skills = skills.filter(skill__status=query["status"])
        return self.page_at_once(
            skills,
            order="-created_at",
            limit=query["limit"],
            show_all=lambda page: memory_replies(scope, page),
        )


class Procedures(SkillList):
    @route("List skills", Page[schemas.Skill], query=ProceduresQuery)
    def get(self, request: Request) -> Response:
        return self.skills(self.query())


class Drafts(SkillList):
    @route("List draft skills", Page[schemas.Skill], query=DraftsQuery)
    def get(self, request: Request) -> Response:
        return self.skills(self.query() | {"status": ReviewStatus.DRAFT})


class SkillDetail(KeyView):
    @route("Get a skill", schemas.Skill, query=ForPerson)
    def get(self, request: Request, memory_id: UUID) -> Response:
        scope = read_scope(self.scope, self.query().get("user_id"))
        return Response(memory_reply(scope, find_skill(scope, memory_id).memory))

    @route("Edit a skill", schemas.Skill, body=SkillEdit, example={"steps": ["Count the shelf"]})
    def patch(self, request: Request, memory_id: UUID) -> Response:
        """It gives a new draft, with a new id. An approved version stays in use meanwhile."""
        if not (changes := self.body()):
            raise Invalid(f"Give one of: {', '.join(SkillEdit().fields)}.")
        draft = edit_skill(self.scope, memory_id=memory_id, **changes)
        return Response(memory_reply(self.scope, draft))

    @route("Delete a skill", None, query=SkillDeletion)
    def delete(self, request: Request, memory_id: UUID) -> Response:
        query = self.query()
        scope = read_scope(self.scope, query.get("user_id"))
        find_skill(scope, memory_id)  # `user_id` narrows what is reached, and the key then acts.
        delete_skill(self.scope, memory_id=memory_id, all_versions=query["all_versions"])
        return Response(status=204)


class Deduplicate(KeyView):
    @route(
        "Deduplicate skills",
        schemas.Duplicates,
        body=DeduplicateBody,
        admin=True,
        example={"dry_run": True},
    )
    def post(self, request: Request) -> Response:
        """Each skill that repeats another of its owner's is rejected. None is deleted."""
        body = self.body()
        found = deduplicate_skills(self.scope, **body)
        results = [schemas.Duplicate(id=pk, duplicate_of=kept) for pk, kept in found.items()]
        return Response(schemas.Duplicates(results=results, next=None, **body))


class Approve(KeyView):
    @route("Approve a skill", schemas.Skill, admin=True)
    def post(self, request: Request, memory_id: UUID) -> Response:
        return Response(memory_reply(self.scope, approve_skill(self.scope, memory_id=memory_id)))


class Reject(KeyView):
    @route("Reject a skill", schemas.Skill, body=RejectBody, admin=True)
    def post(self, request: Request, memory_id: UUID) -> Response:
        skill = reject_skill(self.scope, memory_id=memory_id, **self.body())
        return Response(memory_reply(self.scope, skill))


class Toggle(KeyView):
    @route("Switch a skill on or off", schemas.Skill, body=ToggleBody, admin=True)
    def post(self, request: Request, memory_id: UUID) -> Response:
        skill = toggle_skill(self.scope, memory_id=memory_id, **self.body())
        return Response(memory_reply(self.scope, skill))
