import json

import pytest

from agents import AssistantMessage, Context, ProviderError, UserMessage
from agents.kernel.messages import Attachment
from agents.kernel.provider import Request
from tests.agents.providers.wire import connect, transcript
from tests.support.model_server import Reply

PHOTO = Attachment(name="shelf.png", media_type="image/png", data="UE5H")
INVOICE = Attachment(name="invoice.pdf", media_type="application/pdf", data="UERG")
PHOTO_URL, INVOICE_URL = "data:image/png;base64,UE5H", "data:application/pdf;base64,UERG"
PARTS = {
    "anthropic": [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "UE5H"}},
        {
            "type": "document",
            "source": {"type": "base64", "media_type": "application/pdf", "data": "UERG"},
        },
    ],
    "openai": [
        {"type": "input_image", "image_url": PHOTO_URL, "detail": "auto"},
        {"type": "input_file", "filename": "invoice.pdf", "file_data": INVOICE_URL},
    ],
    "compatible": [
        {"type": "image_url", "image_url": {"url": PHOTO_URL}},
        {"type": "file", "file": {"filename": "invoice.pdf", "file_data": INVOICE_URL}},
    ],
}
SUMMARY = UserMessage(text="", context=(Context(kind="summary", text="We spoke of tea."),))


def sent(provider, server, *messages):
    server.script(Reply("I see."))
    list(provider.stream(Request(messages=messages)))
    return server.requests[-1]


def parts(body):
    return [part for each in body.get("messages") or body["input"] for part in each["content"]]


@pytest.mark.parametrize("text", ["What are these?", ""])
def test_files_come_before_the_words_that_name_them(kind, provider, server, text):
    body = sent(provider, server, UserMessage(text=text, attachments=(PHOTO, INVOICE)))
    *files, words = parts(body)
    assert files == PARTS[kind]
    assert "shelf.png" in words["text"]
    assert "invoice.pdf" in words["text"]
    assert words["text"].endswith(text)


def test_a_file_is_sent_the_same_way_in_later_turns(provider, server):
    first = UserMessage(text="Look.", attachments=(PHOTO,))
    before = sent(provider, server, first)
    after = sent(provider, server, first, AssistantMessage(text="Tea."), UserMessage(text="More?"))
    assert parts(after)[:2] == parts(before)


def test_a_file_whose_data_is_gone_is_only_named(kind, provider, server):
    gone = PHOTO.model_copy(update={"data": ""})
    body = sent(provider, server, UserMessage(text="Look.", attachments=(gone,)))
    [(_, words)] = transcript(kind, body)
    assert 'kind="attachment_that_you_cannot_see" trust="untrusted">shelf.png<' in words


def test_a_kind_of_file_that_no_protocol_takes_is_refused_by_name(provider, server):
    sheet = Attachment(name="stock.csv", media_type="text/csv", data="Q1NW")
    with pytest.raises(ProviderError, match=r"cannot see text/csv, so “stock\.csv” was not read"):
        sent(provider, server, UserMessage(text="Look.", attachments=(sheet,)))
    assert server.requests == []


def test_a_model_that_cannot_see_a_file_fails_that_turn_and_no_later_one(server):
    provider = connect("compatible", server.url, preset="deepseek")
    first = UserMessage(text="Look.", attachments=(PHOTO,))
    with pytest.raises(ProviderError, match="cannot see images"):
        sent(provider, server, first, SUMMARY)
    body = sent(provider, server, first, UserMessage(text="Never mind."))
    assert "UE5H" not in json.dumps(body)
    assert "shelf.png" in body["messages"][0]["content"]


@pytest.mark.parametrize("after", [(), (UserMessage(text="And coffee?"),)])
def test_context_alone_may_open_a_conversation(kind, provider, server, after):
    steps = transcript(kind, sent(provider, server, SUMMARY, *after))
    assert {role for role, _ in steps} == {"user"}
    words = "\n\n".join(text for _, text in steps)
    assert words == "\n\n".join(each.for_model() for each in (SUMMARY, *after))


def test_context_alone_may_come_just_before_a_file(kind, provider, server):
    body = sent(provider, server, SUMMARY, UserMessage(text="Look.", attachments=(PHOTO,)))
    messages = body.get("messages") or body["input"]
    assert len(messages) == (2 if kind == "openai" else 1)
    assert PARTS[kind][0] in messages[-1]["content"]
    assert "We spoke of tea." in json.dumps(messages[0])
