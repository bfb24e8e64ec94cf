"""Skills, and their review."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memory.api.shapes import memory_json
from memory.models import SkillStatus
from memory.skills import approve_skill, edit_skill, reject_skill, skills_of, toggle_skill
from tenants.api.authentication import looking_at
from tenants.api.views import KeyView, PageQuery, StrictSerializer


class DraftsQuery(PageQuery):
    user_id = serializers.CharField(required=False)


class ProceduresQuery(DraftsQuery):
    status = serializers.ChoiceField(SkillStatus.values, required=False)


class EditBody(StrictSerializer):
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


class Procedures(KeyView):
    drafts_only = False

    def get(self, request: Request) -> Response:
        query = self.query(DraftsQuery if self.drafts_only else ProceduresQuery)
        scope = looking_at(self.scope, query.get("user_id"))
        skills = skills_of(scope)
        if status := SkillStatus.DRAFT if self.drafts_only else query.get("status"):
            skills = skills.filter(skill__status=status)
        return self.page(
            skills, order="-created_at", limit=query["limit"], show=lambda m: memory_json(scope, m)
        )


class Edit(KeyView):
    def post(self, request: Request, memory_id: UUID) -> Response:
        draft = edit_skill(self.scope, memory_id=memory_id, **self.body(EditBody))
        return Response(memory_json(self.scope, draft), 201)


class Approve(KeyView):
    def post(self, request: Request, memory_id: UUID) -> Response:
        self.body(StrictSerializer)
        return Response(memory_json(self.scope, approve_skill(self.scope, memory_id=memory_id)))


class Reject(KeyView):
    def post(self, request: Request, memory_id: UUID) -> Response:
        skill = reject_skill(self.scope, memory_id=memory_id, **self.body(RejectBody))
        return Response(memory_json(self.scope, skill))


class Toggle(KeyView):
    def post(self, request: Request, memory_id: UUID) -> Response:
        skill = toggle_skill(self.scope, memory_id=memory_id, **self.body(ToggleBody))
        return Response(memory_json(self.scope, skill))
