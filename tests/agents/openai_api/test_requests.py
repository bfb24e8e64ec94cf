"""What a request may hold, and what comes back."""

import threading
from base64 import b64encode
from decimal import Decimal

import httpx2
import openai
import pytest

from tenants.budgets import set_budget
from tenants.keys import create_key
from tenants.scope import Scope
from tests.agents.openai_api.chats import Chat, assistant, remembered, runs, user
from tests.support.files import image, pdf
from tests.support.model_server import Reply
from tests.support.waiting import wait_until

TOOL = {"type": "function", "function": {"name": "f"}}


def picture(url):
    return {"type": "image_url", "image_url": {"url": url}}


def data_url(kind, data):
    return f"data:{kind};base64,{b64encode(data).decode()}"


def test_the_one_model_is_listed(client):
    assert [model.id for model in client.models.list()] == ["symfonic"]
    assert client.models.retrieve("symfonic").object == "model"
    with pytest.raises(openai.NotFoundError, match="the model is `symfonic`"):
        client.models.retrieve("another")


def test_a_completion_has_its_usage_and_ignores_what_only_tunes_a_model(client, stack):
    stack.model.script(Reply("Cut o", stop="max_tokens", cache_read_tokens=60))
    answer = client.chat.completions.create(
        model="any", messages=[user("Hi")], temperature=0.3, n=1, tools=[], extra_body={"new": 1}
    )
    type(answer).model_validate(answer.to_dict())
    assert (answer.choices[0].message.content, answer.choices[0].finish_reason) == (
        "Cut o",
        "length",
    )
    assert (answer.usage.total_tokens, answer.usage.prompt_tokens_details.cached_tokens) == (
        120,
        60,
    )
    assert "temperature" not in stack.model.requests[0]


def test_system_messages_reach_the_model_once_and_leave_its_system_prompt(new_chat, stack, tenant):
    chat = new_chat({"role": "system", "content": "Speak French."})
    sent = []
    for word, prompt in (("a", "French"), ("b", "French"), ("c", "Welsh"), ("d", "French")):
        chat.messages[0]["content"] = [{"type": "text", "text": f"Speak {prompt}."}]
        chat.say(word)
        sent.append(f"Speak {prompt}." in stack.model.requests[-1]["messages"][-1]["content"])
    assert sent == [True, False, True, True]
    assert len({each["messages"][0]["content"] for each in stack.model.requests}) == 1
    assert remembered(tenant) == list("abcd")
    assert len({run.conversation_id for run in runs(tenant)}) == 1


def test_files_are_attached_once_however_often_they_are_resent(new_chat, api, stack):
    chat = new_chat()
    file = {"filename": "a.pdf", "file_data": data_url("application/pdf", pdf("Words"))}
    chat.say(
        [picture(data_url("image/png", image())), {"type": "file", "file": file}], Reply("Ok.")
    )
    first = api.get(f"/runs/{chat.run}").json()
    chat.say([{"type": "text", "text": "And its colour?"}], Reply("Teal."))
    assert [x["media_type"] for x in first["attachments"]] == ["image/png", "application/pdf"]
    assert chat.conversation == first["conversation_id"]
    assert str(stack.model.requests[-1]).count("data:image/png") == 1


def test_what_cannot_be_honoured_is_refused_by_name_and_starts_nothing(client, stack, tenant):
    for fields, param, words in [
        ({"tools": [TOOL], "tool_choice": "required"}, "tool_choice", "own tools"),
        ({"n": 2}, "n", "must be 1"),
        ({"logprobs": True}, "logprobs", "not available"),
        ({"messages": []}, "messages", "at least 1"),
        ({"messages": [{"role": "robot"}]}, "messages.0.role", "'user'"),
        ({"messages": [user(5)]}, "messages.0.content", "list"),
        ({"messages": [user("Hi"), assistant("He")]}, "messages", "last message"),
        ({"messages": [user([picture(f"{stack.model.url}/a.png")])]}, "messages", "is fetched"),
        ({"messages": [user([picture("data:image/png;base64,é")])]}, "messages", "base64"),
        ({"messages": [user([{"type": "input_audio"}])]}, "messages", "input_audio"),
        ({"messages": [user([picture(data_url("image/png", b"no"))])]}, None, "no PNG"),
        ({"messages": [user("a"), assistant("b"), user(" ")]}, None, "empty"),
        ({"messages": [user("x" * 32_001)]}, None, "32,000"),
        ({"messages": [{"role": "system", "content": "x" * 32_001}, user("a")]}, None, "system"),
        ({"user": ""}, None, "empty"),
    ]:
        with pytest.raises(openai.BadRequestError, match=words) as refused:
            client.chat.completions.create(**{"model": "m", "messages": [user("Hi")], **fields})
        assert (refused.value.param, refused.value.type) == (param, "invalid_request_error")
    assert runs(tenant) == []


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (b"", 400),
        (b"[]", 400),
        (b'{"messages": [{"role": "user", "content": "\\ud800"}]}', 400),
        (b'{"messages": [{"role": "user", "content": "a"}], "user": "\\u0000"}', 400),
        (33 * 1024 * 1024, 413),
    ],
)
def test_a_body_that_cannot_be_read_gets_openais_error(stack, api, content, status):
    content = b" " * content if isinstance(content, int) else content
    response = api.post(f"{stack.url}/v1/chat/completions", content=content)
    assert response.status_code == status
    assert set(response.json()["error"]) == {"message", "type", "param", "code"}


@pytest.mark.parametrize("header", ["X-User-Id", "X-OpenWebUI-User-Id"])
def test_a_body_cannot_name_someone_other_than_the_gateways_header_does(new_chat, tenant, header):
    headers = {header: "u2"}
    for named in ({"user": "u1"}, {"user": None, "safety_identifier": "u1"}):
        with pytest.raises(openai.BadRequestError, match=f"{header} .* different people"):
            new_chat(extra_headers=headers, **named).say("Hi")
    assert runs(tenant) == []
    assert new_chat(extra_headers=headers, user="u2").say("Hi") == "You said Hi."


def test_a_clients_blank_fields_and_placeholder_for_the_reply_are_passed_over(client, stack):
    stack.model.script(Reply("Teal."))
    shown = picture(data_url("image/png", image())) | {"text": None}
    said = user([{"type": "text", "text": "Which colour?", "image_url": None}, shown])
    answer = client.chat.completions.create(model="m", messages=[said, assistant("")])
    assert answer.choices[0].message.content == "Teal."


def test_a_members_key_acts_as_its_member_only(make_client, make_member, tenant, stack):
    key = create_key(Scope(tenant.id), role="member", membership=make_member(tenant))
    assert Chat(make_client(key), stack.model).say("Hi") == "You said Hi."
    assert "admin_write" not in str(stack.model.requests[0]["tools"])
    with pytest.raises(openai.PermissionDeniedError, match="member only"):
        Chat(make_client(key), stack.model, user="u1").say("Hi")
    with pytest.raises(openai.AuthenticationError) as refused:
        make_client("sym_unknown").models.list()
    assert refused.value.type == "authentication_error"


@pytest.mark.parametrize("stream", [False, True])
def test_a_budget_that_cannot_pay_is_a_402(new_chat, tenant, stack, stream):
    set_budget(Scope(tenant.id), daily_usd=Decimal("0.0001"))
    with pytest.raises(openai.APIStatusError) as refused:
        new_chat(stream=stream).say("Hi")
    assert (refused.value.status_code, refused.value.type) == (402, "insufficient_quota")
    assert stack.model.requests == []


@pytest.mark.parametrize("stream", [False, True])
def test_a_failed_turn_is_not_retried_by_the_sdk_and_the_chat_goes_on(new_chat, tenant, stream):
    chat = new_chat(stream=stream)
    with pytest.raises(openai.APIError) as failed:
        chat.say("apple", Reply(status=400))
    assert (failed.value.code, failed.value.type) == ("provider_error", "server_error")
    assert stream or failed.value.status_code == 502
    chat.say("birch")
    assert [str(run.conversation_id) for run in runs(tenant)] == [chat.conversation] * 2


class Lossy(httpx2.HTTPTransport):
    """Loses the first reply, once `lose(request)` has sent its request."""

    def __init__(self, lose):
        super().__init__()
        self.lose = lose

    def handle_request(self, request):
        if lose := vars(self).pop("lose", None):
            lose(lambda: httpx2.HTTPTransport.handle_request(self, request).read())
            raise httpx2.ReadError("The reply was lost.")
        return super().handle_request(request)


def test_the_sdks_retry_gets_the_first_turns_reply(client, stack, tenant):
    with httpx2.Client(transport=Lossy(lambda send: send()), timeout=120) as http:
        assert Chat(client.with_options(http_client=http), stack.model).say("Hi") == "You said Hi."
    assert (len(runs(tenant)), len(stack.model.requests)) == (1, 1)


def test_a_retry_joins_a_turn_that_is_still_running(client, stack, tenant):
    hold, threads = threading.Event(), []

    def give_up(send):
        threads.append(threading.Thread(target=send))
        threads[0].start()
        assert stack.model.holding.wait(120)

    stack.model.script(Reply("One answer only.", hold=hold))
    with httpx2.Client(transport=Lossy(give_up), timeout=120) as http:
        completions = client.with_options(http_client=http).chat.completions
        chunks = completions.create(model="m", messages=[user("Hi")], stream=True)
        hold.set()
        assert "".join(x.choices[0].delta.content or "" for x in chunks) == "One answer only."
        threads[0].join()
    assert wait_until(lambda: [run.status for run in runs(tenant)] == ["completed"])


def test_an_idempotency_key_gives_the_first_reply_and_serves_one_message(new_chat, tenant):
    options = {"extra_headers": {"Idempotency-Key": "one"}}
    assert new_chat(**options).say("Hi") == new_chat(**options).say("Hi", Reply("Another."))
    with pytest.raises(openai.ConflictError, match="another message"):
        new_chat(**options).say("Bye")
    assert len(runs(tenant)) == 1
