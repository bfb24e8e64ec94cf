import json
from contextlib import closing
from http.client import HTTPConnection

import httpx2
import pytest
from websockets.exceptions import ConnectionClosed

from symfonic_site.body_limit import DEFAULT_MAX_BODY_BYTES, MAX_BODY_BYTES
from tests.agents.pages.members import TIMEOUT, Member, read_until

JSON = {"Content-Type": "application/json"}
MEBIBYTE = b" " * 2**20


def test_a_chunked_body_is_read_like_any_other(api):
    response = api.post("/memories/working", content=iter([b'{"content":', b'"Hi"}']), headers=JSON)
    assert "content-length" not in response.request.headers
    assert (response.status_code, response.json()["content"]) == (201, "Hi")


@pytest.mark.parametrize("body", [MEBIBYTE + b"{}", [MEBIBYTE, b"{}"]], ids=["whole", "chunked"])
def test_a_body_is_held_to_the_limit_of_its_route(api, body):
    refused = api.post("/chat", content=body, headers=JSON)
    assert refused.status_code == 413
    assert f"{DEFAULT_MAX_BODY_BYTES:,} bytes" in refused.json()["error"]["message"]
    assert "memories" in api.post("/memories/bulk", content=body, headers=JSON).text


@pytest.mark.parametrize("body", [b"--x--\r\n", b"no parts"])
@pytest.mark.parametrize("path", ["/chat", "/stream", "/documents", "/store/imports"])
def test_a_form_with_no_parts_is_refused_with_its_cause(api, path, body):
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    refused = api.post(path, content=body, headers=form)
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, "invalid")


def test_a_browser_is_refused_with_a_page(stack):
    url, form = f"{stack.url}/sign-in", {"username": "x" * DEFAULT_MAX_BODY_BYTES}
    page = httpx2.post(url, data=form, headers={"Accept": "text/html"}, trust_env=False)
    assert (page.status_code, "<h1>That is too large" in page.text) == (413, True)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_over_the_ceiling_is_refused_before_it_ends(stack, chunked):
    with closing(HTTPConnection("127.0.0.1", stack.port, timeout=TIMEOUT)) as connection:
        connection.putrequest("POST", "/api/v1/memories/bulk")
        header = ("Transfer-Encoding", "chunked") if chunked else ("Content-Length", 10**12)
        connection.putheader(*header)
        connection.endheaders()
        for _ in range(MAX_BODY_BYTES // len(MEBIBYTE) + 1 if chunked else 0):
            connection.send(b"%x\r\n%b\r\n" % (len(MEBIBYTE), MEBIBYTE))
        response = connection.getresponse()
        assert response.status == 413
        assert f"{MAX_BODY_BYTES:,} bytes" in json.load(response)["error"]["message"]


@pytest.mark.parametrize("route", ["chat", "memories/bulk"])
@pytest.mark.parametrize(("depth", "refused"), [(64, False), (65, True), (100_000, True)])
def test_json_is_held_to_its_depth(local_api, route, depth, refused):
    body = '{"a":' * depth + "1" + "}" * depth
    response = local_api.post(f"/api/v1/{route}", body, content_type="application/json")
    assert response.status_code == 400
    assert ("more than 64 levels" in response.text) == refused


def test_a_socket_refuses_a_deep_or_long_frame_and_closes_on_a_huge_one(stack, owner):
    member = Member(owner)
    with member.socket(stack, member.past_run(), compression=None) as socket:
        for frame, cause in [("[" * 100_000, "recursion limit"), (" " * 400_000, "limit is")]:
            socket.send(frame)
            assert cause in read_until(socket, "error")[-1]["error"]["message"]

        def send_too_much():
            socket.send(" " * (len(MEBIBYTE) + 1))
            socket.recv(TIMEOUT)

        with pytest.raises(ConnectionClosed):
            send_too_much()
