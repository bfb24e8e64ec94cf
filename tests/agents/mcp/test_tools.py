"""Real servers, and an agent in this process."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from socketserver import TCPServer
from threading import Thread

import psutil
import pytest

from agents import Agent, ExtensionEvent
from agents.capabilities.delegation import Child, Delegation
from agents.capabilities.mcp.tools import MAX_RESULT_LENGTH, McpTools
from agents.providers.scripted import ScriptedProvider, call
from tests.agents.mcp.running import has_ended, listed
from tests.support.waiting import wait_until


def use(connection, tool, /, **arguments):
    """The call as it ended, approved if it had to be."""
    agent = Agent(ScriptedProvider(call(tool, **arguments), "Done."), [], [McpTools(connection)])
    result = agent.run("Do it.")
    return (agent.resume(result, approved=True) if result.pause else result).tool_calls[0]


def names(connection):
    return [tool.name for tool in McpTools(connection).tools]


def test_only_the_operator_can_mark_a_tool_read_only(connect, place):
    tools = McpTools(connect(place.stdio(), read_only=["read_note"])).tools
    assert [(each.name, each.effect, bool(each.approval)) for each in tools] == [
        ("notes__add_line", "external", True),
        ("notes__photo", "external", True),
        ("notes__read_note", "read", False),
        ("notes__variables", "external", True),
    ]


def test_errors_and_results_that_are_huge_or_not_text(connect, entry, place):
    connection = connect(entry)
    missing = use(connection, "notes__read_note", name="tea")
    assert missing.is_error
    assert "There is no note tea." in missing.result
    (place.folder / "long").write_text("tea " * 500_000)
    long = use(connection, "notes__read_note", name="long").result
    assert long[MAX_RESULT_LENGTH - 4 :] == "tea \n[The rest is left out. Ask for less at a time.]"
    assert use(connection, "notes__photo").result == "[An image file (image/png) is left out.]"


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        ({"result": {"content": [], "structuredContent": {"n": 3}}}, '{"n": 3}'),
        (
            {
                "result": {
                    "content": [{"type": "resource", "resource": {"uri": "a:b", "text": "T"}}]
                }
            },
            "T",
        ),
        (
            {"result": {"content": [{"type": "resource_link", "name": "Tea", "uri": "a:b"}]}},
            "[A link to Tea: a:b]",
        ),
        ({"error": {"code": -32602, "message": "Say which."}}, "Say which."),
        ({"result": {"content": 7}}, "The server notes gave no usable answer."),
    ],
)
def test_other_replies_become_text(connect, place, reply, text):
    connection = connect(place.plain("look", reply=reply), read_only=True)
    assert use(connection, "notes__look").result == text


def test_nobody_is_asked_to_approve_bad_arguments(connect, place):
    schema = {"properties": {"n": {"type": "integer"}}, "required": ["n"]}
    provider = ScriptedProvider(call("notes__add", n="two"), "Sorry.")
    result = Agent(provider, [], [McpTools(connect(place.plain(listed("add", **schema))))]).run(
        "Go"
    )
    assert result.status == "completed"
    assert "n: 'two' is not of type 'integer'" in result.tool_calls[0].result


def test_an_address_in_a_schema_is_not_fetched(connect, place):
    reached = []
    with TCPServer(("127.0.0.1", 0), lambda *request: reached.append(request)) as other:
        Thread(target=other.serve_forever, args=[0.02], daemon=True).start()
        address = f"http://127.0.0.1:{other.server_address[1]}/number.json"
        try:
            tool = listed("add", properties={"n": {"$ref": address}})
            assert use(connect(place.plain(tool)), "notes__add", n=2).result == "add"
        finally:
            other.shutdown()
    assert reached == []


def test_every_name_is_valid_for_providers_and_reaches_its_own_tool(connect, place):
    own = ["a.b", "a/b", "a_b", "größe", "x" * 100, "x" * 101]
    connection = connect(place.plain(*reversed(own), "a_b"))
    offered = names(connection)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in offered)
    assert [use(connection, name).result for name in offered] == own


def test_a_schema_that_providers_would_refuse_is_mended_or_left_out(connect, place, caplog):
    entry = place.plain(
        listed("either", anyOf=[{"required": ["a"]}, {"required": ["b"]}]),
        listed("invalid", properties={"a": {"type": "text"}}),
        listed("vast", description="tea " * 6000),
    )
    connection = connect(entry, read_only=["eihter"])
    [tool] = McpTools(connection).tools
    assert tool.spec.parameters == {"type": "object", "properties": {}}
    assert use(connection, tool.name).is_error
    for words in ("'invalid' of notes is left out", "'vast' of notes is left", "no tool eihter"):
        assert words in caplog.text


def test_an_array_gets_its_items_and_an_odd_parameter_name_leaves_its_tool_out(connect, place):
    entry = place.plain(
        listed("tags", properties={"tags": {"type": "array"}}),
        listed("odata", properties={"$filter": {"type": "string"}}),
    )
    [tool] = McpTools(connect(entry)).tools
    assert tool.spec.parameters["properties"] == {"tags": {"type": "array", "items": {}}}


def test_the_operator_may_choose_among_the_tools(connect, place):
    assert names(connect(place.plain("a", "b", "c"), tools=["c", "a"])) == ["notes__a", "notes__c"]


def test_a_child_agent_gets_only_the_tools_that_read(connect, place):
    tools = McpTools(connect(place.plain("look", "change"), read_only=["look"]))
    provider = ScriptedProvider(call("run_agent", name="finder", task="Look."), "No.", "No.")
    Agent(provider, [], [tools, Delegation([Child("finder", "Finds.")])]).run("Any tea?")
    assert [tool.name for tool in provider.requests[1].tools] == ["notes__look"]


def test_many_threads_share_one_process(connect, place):
    connection = connect(place.plain(*"abcdefgh"))
    with ThreadPoolExecutor(8) as threads:
        results = threads.map(lambda name: use(connection, f"notes__{name}").result, "abcdefgh")
    assert "".join(results) == "abcdefgh"
    assert len(place.starts) == 1


def test_a_server_that_died_is_started_again_and_its_list_stays(connect, place):
    connection = connect(place.plain("look"))
    assert names(connection) == ["notes__look"]
    place.plain("look", "newer")
    psutil.Process(place.starts[0]).kill()
    wait_until(lambda: has_ended(place.starts[0]))
    assert use(connection, "notes__look").result == "look"
    assert (names(connection), len(place.starts)) == (["notes__look"], 2)


@pytest.mark.parametrize("then", ["die", "hang"])
def test_a_write_with_no_answer_is_unknown_and_not_repeated(connect, entry, place, then):
    connection = connect(entry)
    assert names(connection)
    if then == "hang":  # Not from the first, since a start may be slow.
        object.__setattr__(connection.server, "timeout", 3)
    used = use(connection, "notes__add_line", name="tea", text="Order more.", then=then)
    assert "The outcome is unknown." in used.result
    assert place.lines("tea") == ["Order more."]


def test_an_http_server_may_go_and_come_back(connect, place):
    connection = connect(place.http())
    assert names(connection)
    place.stop_http()
    used = use(connection, "notes__add_line", name="tea", text="One.")
    assert used.result == "The server notes is down, so nothing was done."
    place.http()
    assert use(connection, "notes__add_line", name="tea", text="Two.").result == "Added."
    assert place.lines("tea") == ["Two."]


@pytest.mark.parametrize("cause", ["no program", "no answer in", "Connection closed", "HTTP 401"])
def test_a_turn_goes_on_without_a_server_that_never_started(connect, place, caplog, cause):
    entry = {
        "no program": lambda: {"command": str(place.folder / "nothing")},
        "no answer in": lambda: place.plain(silent=True) | {"timeout": 0.5},
        "Connection closed": lambda: place.plain(broken=True),
        "HTTP 401": lambda: {"url": f"{place.http()['url']}?key=hunter2"},
    }[cause]()
    connection = connect(entry)
    for _ in range(2):
        result = Agent(ScriptedProvider("Hello."), [], [McpTools(connection)]).run("Hello")
        assert ExtensionEvent(name="mcp_unavailable", payload={"server": "notes"}) in result.events
    [warning] = [each.message for each in caplog.records if each.name.startswith("agents.")]
    assert warning.startswith("The MCP server notes is down: ")
    assert cause in warning
    assert "hunter2" not in warning
    assert len(place.starts) <= 1


def test_the_last_list_stands_in_until_a_server_is_back(connect, place, tmp_path):
    record = tmp_path / "mcp" / "notes.json"
    before = McpTools(connect(place.plain(listed("look", required=["z", "a"])), record=record))
    connection = connect(place.plain(broken=True), record=record, rest=0)
    assert [x.spec for x in McpTools(connection).tools] == [x.spec for x in before.tools]
    assert "is down" in use(connection, "notes__look", a=1, z=2).result
    place.plain("look", "newer")
    wait_until(lambda: names(connection) == ["notes__look", "notes__newer"])


def test_closing_ends_a_server_that_will_not_leave(connect, place):
    connection = connect(place.plain("look"))
    assert names(connection)
    connection.close()
    assert wait_until(lambda: has_ended(place.starts[0]))


def test_a_program_that_never_closes_its_connection_still_ends(entry, place):
    code = """
import sys
from agents.capabilities.mcp.connection import Connection
from agents.capabilities.mcp.servers import Server
print(Connection(Server.model_validate_json(sys.argv[1])).call("photo", {}).content[0].type)
"""
    server = json.dumps({"name": "notes", **entry}).replace("127.0.0.1", "localhost")
    assert subprocess.check_output([sys.executable, "-c", code, server], timeout=90) == b"image\n"
    place.stop_http()
    wait_until(lambda: has_ended(place.starts[0]))


def test_a_schema_that_cannot_be_checked_leaves_the_server_to_judge(connect, place):
    tools = [
        listed("a", anyOf=[{"type": "text"}]),
        listed("b", oneOf=7),
        listed("c", properties={"n": {"$ref": "#/type"}}),
    ]
    connection = connect(place.plain(*tools))
    assert [use(connection, f"notes__{name}", n=1).result for name in "abc"] == ["a", "b", "c"]


def test_a_key_in_an_address_stays_out_of_the_log(connect, place, caplog):
    caplog.set_level("DEBUG")
    entry = place.http()
    entry["url"] += "?key=hunter2"
    connection = connect(entry)
    assert use(connection, "notes__add_line", name="tea", text="One.").result == "Added."
    assert names(connect({"url": entry["url"]})) == []
    place.stop_http()
    assert use(connection, "notes__photo").is_error
    assert [line for line in caplog.text.splitlines() if "hunter2" in line] == []
