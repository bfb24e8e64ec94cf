"""What each list costs in SQL statements, which must not depend on how many rows it shows."""

import re

from django.contrib.auth.models import User
from django.db import connection

from tests.admin.operator import Operator
from tests.support.full_shop import FullShop

MORE_ROWS = 3
# These open a scope, and read nothing.
SCOPING = re.compile(r"(RELEASE |ROLLBACK TO )?SAVEPOINT |SELECT set_config\(")

PAGES = {
    "/": 18,
    "/chats?before=2999-01-01": 8,
    "/chats/{chat}": 18,
    "/chats/{chat}/earlier?before=2999-01-01": 11,
    "/insights": 26,
    "/products": 20,
    "/reorder": 19,
    "/reorder.csv": 14,
    "/orders": 13,
    "/imports": 14,
    "/playbooks": 16,
    "/memory": 20,
    "/memory?q=supplier": 29,
    "/memory/graph": 14,
    "/memory/{fact}": 22,
    "/memory/{fact}/graph": 16,
    "/documents": 12,
    "/documents?q=refunds": 21,
    "/inbox": 19,
    "/settings/members": 12,
    "/settings/keys": 12,
    "/usage": 16,
    "/admin/": 24,
    "/admin/memory/skillversion/": 13,
    "/admin/memory/report/": 13,
    "/admin/memory/report/{report}/": 17,
    "/admin/memory/memory/": 14,
    "/admin/agents/playbook/": 14,
    "/admin/agents/performance/": 15,
    "/admin/agents/promptblock/": 13,
    "/admin/agents/conversation/": 14,
    "/admin/agents/conversation/{chat}/": 19,
    "/admin/agents/run/": 15,
    "/admin/tenants/budget/": 17,
    "/admin/tenants/auditentry/": 14,
}
API_LISTS = {
    "/chats": 2,
    "/chats/{chat}": 8,
    "/memories": 5,
    "/edges": 2,
    "/graph/nodes/{fact}/neighborhood": 7,
    "/graph/clusters": 4,
    "/procedures": 3,
    "/procedures/drafts": 3,
    "/documents": 2,
    "/inbox": 2,
    "/memory/reports": 3,
    "/memory/reports/{report}/changes": 5,
    "/playbooks": 4,
    "/playbooks/redrafted": 6,
    "/performances": 2,
    "/admin/audit": 3,
    "/admin/prompt-blocks": 2,
    "/admin/prompt-blocks/tone": 2,
    "/admin/tenants/{slug}/usage": 8,
    "/metrics/conversations": 4,
    "/metrics/conversations/{chat}": 8,
    "/store/products": 3,
    "/store/imports": 2,
    "/store/reorder": 10,
    "/store/orders": 4,
    "/store/insights": 17,
}


def cost(client, address):
    """The number of statements, and the size of the reply."""
    statements = []

    def note(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        response = client.get(address)
    assert response.status_code == 200, address
    return sum(not SCOPING.match(sql) for sql in statements), len(response.content)


def costs(shop):
    found = {path: cost(shop.client, path.format_map(shop.ids)) for path in PAGES}
    for path in API_LISTS:
        found[f"/api/v1{path}"] = cost(shop.api.client, f"/api/v1{path.format_map(shop.ids)}")
    return found


def test_each_list_takes_a_fixed_number_of_queries_with_few_rows_and_with_many(owner, make_member):
    shop = FullShop(owner, make_member)
    costs(shop)  # A first visit may write, such as the audit entry for entering the admin.
    few = costs(shop)
    for _ in range(MORE_ROWS):
        shop.grow()
    many = costs(shop)

    pinned = PAGES | {f"/api/v1{path}": count for path, count in API_LISTS.items()}
    assert {path: count for path, (count, _) in few.items()} == pinned
    assert {path: count for path, (count, _) in many.items()} == pinned
    assert [path for path in pinned if many[path][1] <= few[path][1]] == [], "These did not grow."


def test_a_superusers_lists_take_a_fixed_number_of_queries(owner, make_tenant, make_member):
    make_tenant()
    client = Operator(User.objects.create_superuser(f"root-{owner.pk}"), owner.tenant).client
    pinned = {"/admin/tenants/": 6, "/admin/auth/user/": 8}
    assert {path: cost(client, path)[0] for path in pinned} == pinned
    for _ in range(MORE_ROWS):
        make_member(make_tenant())
    assert {path: cost(client, path)[0] for path in pinned} == pinned
