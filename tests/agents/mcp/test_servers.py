import json

import pytest

from agents.capabilities.mcp.servers import parse_servers

URL = "http://127.0.0.1:9000/mcp"
GOOD = {"url": URL, "tenants": ["*"]}


def parse(text, **environ):
    text = text if isinstance(text, str) else json.dumps(text)
    return parse_servers({"SYMFONIC_MCP_SERVERS": text, **environ})


def test_unset_means_none():
    assert parse_servers({}) == parse(" ") == {}


def test_another_clients_file_is_read_and_its_secrets_are_never_shown(tmp_path):
    entry = GOOD | {"type": "http", "headers": {"Authorization": "Bearer ${NOTES_KEY}"}}
    path = tmp_path / "mcp.json"
    path.write_text(json.dumps({"mcpServers": {"notes": entry}}), encoding="utf-8-sig")
    server = parse(str(path), NOTES_KEY='se"cret\n')["notes"]
    assert server.headers == {"Authorization": 'Bearer se"cret'}
    assert "cret" not in repr(server)
    assert (server.role, server.is_read_only("anything")) == ("admin", False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{notes}", "is not JSON"),
        ("no/such/file.json", "nor a file: No such file"),
        ([GOOD], "must be a JSON object of names"),
        ({"notes": {"url": URL}}, "'notes' needs tenants"),
        ({"notes": GOOD | {"tenants": "shop"}}, "'notes' needs tenants"),
        ({"my notes": GOOD}, "a name is up to 24"),
        ({"my__notes": GOOD}, "a name is up to 24"),
        ({"notes": GOOD | {"command": "notes"}}, "either command or url"),
        ({"notes": GOOD | {"args": ["hunter2"]}}, "go with command"),
        ({"notes": GOOD | {"url": "hunter2:9000"}}, "url must be an address"),
        ({"notes": GOOD | {"type": "sse"}}, "type: Input should be 'stdio'"),
        ({"notes": GOOD | {"headers": {"Key": "hunter2\nX: y"}}}, "headers has a character"),
        ({"notes": GOOD | {"headers": {"Key": "${NOTES_KEY}"}}}, "needs NOTES_KEY"),
        ({"notes": GOOD | {"readonly": True}}, "readonly: Extra inputs"),
        ({"notes": GOOD | {"read_only": "yes"}}, "read_only"),
        ({"notes": GOOD | {"role": "guest"}}, "role: Input should be 'member' or 'admin'"),
        ({"notes": GOOD | {"timeout": 0}}, "timeout: Input should be greater than 0"),
    ],
)
def test_a_bad_setting_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=f"^SYMFONIC_MCP_SERVERS.*{cause}") as caught:
        parse(text)
    assert "hunter2" not in str(caught.value)
