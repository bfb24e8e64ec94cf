"""Views and queries for routes whose `user_id` is in the query string."""

from rest_framework import serializers

from tenants.api.authentication import read_scope
from tenants.api.views import KeyView, PageQuery, StrictSerializer
from tenants.scope import Scope


class PersonQuery(StrictSerializer):
    user_id = serializers.CharField(required=False)


class PersonPageQuery(PageQuery, PersonQuery):
    pass


class PersonView(KeyView):
    @property
    def person_scope(self) -> Scope:
        """Narrowed to the person whom the query's `user_id` names."""
        return read_scope(self.scope, self.query().get("user_id"))
