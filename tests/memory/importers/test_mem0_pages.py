"""A Mem0 export must be whole."""

import pytest
from django.core.management import CommandError

from memory.models import Memory
from tenants.scope import Scope, scoped


def page(user_id, count, *numbers):
    results = [{"id": f"{user_id}{n}", "memory": f"Likes {n}", "user_id": user_id} for n in numbers]
    return {"count": count, "next": None, "results": results}


@pytest.mark.parametrize(
    "pages",
    [
        page("ana", 3, 1, 2),
        [page("ana", 3, 1, 2), page("ana", 3, 1, 2)],
        [page("ana", 3, 1, 2, 3), page("ben", 3, 1, 2)],
    ],
)
def test_a_file_with_fewer_than_its_count_is_refused(bring, pages):
    with pytest.raises(CommandError, match=r"`count` is 3, and it holds only 2.*Nothing was"):
        bring(pages)


def test_all_the_pages_of_several_people_are_read(bring):
    pages = [page("ana", 3, 1, 2), page("ben", 1, 1), page("ana", 3, 3), page("cy", 0)]
    assert bring(pages)["added"] == {"fact": 4}


def test_a_memory_holds_through_its_expiration_date(bring, tenant):
    memory = {"memory": "Is away", "user_id": "ana", "agent_id": "cook"}
    bring([memory | {"expiration_date": str(tenant.today())}])
    with scoped(Scope(tenant.id)):
        fact = Memory.objects.get()
    assert fact.valid_to.astimezone(tenant.zone).date() == tenant.today()
    assert fact.metadata["agent_id"] == "cook"
