"""The memory tools that MCP serves, called in this process."""

from datetime import UTC, datetime

from agents.api.mcp.tools import MemoryTools
from agents.kernel.messages import ToolCall
from memory.store.edits import edit_memory
from memory.store.episodes import Episode
from memory.store.writes import write_memory
from tenants.scope import Scope


def test_a_date_alone_includes_that_whole_day(scope):
    write_memory(scope, Episode("Milk came", occurred_at=datetime(2026, 5, 12, 14, tzinfo=UTC)))
    recall = MemoryTools(scope, None).tools()[0]
    for as_of, found in (("2026-05-12", True), ("2026-05-11", False), ("2026-05-12T09:00", False)):
        call = ToolCall(id="1", name="recall", arguments={"query": "milk", "as_of": as_of})
        assert ("Milk came" in recall.run(call, ()).content) == found


def test_the_id_of_an_edited_fact_forgets_its_current_version(tenant):
    tools = MemoryTools(Scope(tenant.id), None)
    first = tools.remember("We open at 8")["id"]
    edit_memory(tools.scope, memory_id=first, content="We open at 9")
    assert tools.forget([first]) == {"deleted": 2}
    assert tools.recall("When do we open?") == {"results": []}
