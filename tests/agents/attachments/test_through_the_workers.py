import os
from base64 import b64encode

import pytest

from agents.api.attachments import BODY_LIMIT
from tests.support.files import image, pdf
from tests.support.model_server import Reply
from tests.support.turns import chat, frames

PHOTO = ("attachments", ("photo.png", image()))


@pytest.fixture
def tenant(make_tenant):
    return make_tenant(domain="probe")


def test_files_reach_the_model_in_their_turn_and_unchanged_in_the_next(api, stack):
    stack.model.responder = lambda body: Reply("An invoice.")
    invoice = pdf(
        "Invoice", b"%" + os.urandom(1_500_000).hex().encode()
    )  # Over a JSON body's limit.
    files = [PHOTO, ("attachments", ("invoice.pdf", invoice))]
    run = api.post("/chat", data={"message": "What is it?", "user_id": "ana"}, files=files).json()
    assert run["text"] == "An invoice."
    assert [(x["name"], x["pages"]) for x in run["attachments"]] == [
        ("photo.png", 1),
        ("invoice.pdf", 2),
    ]
    picture, document = (api.get(f"/attachments/{x['id']}").content for x in run["attachments"])
    assert document == invoice
    first = stack.model.requests[-1]["messages"]
    parts = first[-1]["content"]
    assert parts[0]["image_url"]["url"] == f"data:image/png;base64,{b64encode(picture).decode()}"
    assert parts[1]["file"]["file_data"].endswith(b64encode(invoice).decode())
    chat(api, "And the total?", conversation_id=run["conversation_id"])
    assert stack.model.requests[-1]["messages"][: len(first)] == first


def test_a_stream_names_the_file_without_its_data(api, stack):
    stack.model.script(Reply("A green square."))
    with api.stream("POST", "/stream/typed", files=[PHOTO]) as response:
        (_, _, said), *_, (_, _, end) = frames(response)
    assert [("data" in x, x["name"]) for x in said["attachments"]] == [(False, "photo.png")]
    assert "A green square." in str(end)


@pytest.mark.parametrize(
    ("fields", "files", "status", "cause"),
    [
        ({}, [("attachments", ("a.png", b"<svg/>"))], 400, "cannot be attached"),
        ({}, [("file", ("a.png", image()))], 400, "Unknown field"),
        ({"attachments": "a.png"}, [PHOTO], 400, "not a file"),
        ({}, [PHOTO] * 101, 413, "too many fields or files"),
        ({"user_id": ""}, [PHOTO], 400, "user_id"),
        ({}, [("message", (None, " "))], 400, "message is empty"),
        ({}, [("attachments", ("a.png", BODY_LIMIT))], 413, f"{BODY_LIMIT:,} bytes"),
    ],
)
def test_a_refused_message_starts_nothing(api, fields, files, status, cause):
    files = [(x, (name, bytes(data) if data == BODY_LIMIT else data)) for x, (name, data) in files]
    refused = api.post("/chat", data=fields, files=files)
    assert (refused.status_code, cause in refused.json()["error"]["message"]) == (status, True)
    assert api.get("/chats").json()["results"] == []
