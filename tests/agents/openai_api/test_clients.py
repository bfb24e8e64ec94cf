"""Chat applications as they come: their tools, their own requests, no names, and JSON replies."""

import json

import openai
import pytest
from pydantic import BaseModel

from tests.agents.openai_api.chats import Chat, assistant, remembered, runs, text_of, user
from tests.support.model_server import Reply

TASK = """### Task:
Say something about this chat.
JSON format: {{ "{}": "..." }}
<chat_history>
USER: Which of our teas sold best in the spring?
ASSISTANT: Earl Grey.
</chat_history>"""


class Count(BaseModel):
    count: int


def test_a_clients_tools_are_ignored_unless_one_is_forced(new_chat, stack):
    tools = [{"type": "function", "function": {"name": "search_notes"}}]
    assert new_chat(tools=tools, tool_choice="auto").say("Hi") == "You said Hi."
    assert "search_notes" not in json.dumps(stack.model.requests)
    with pytest.raises(openai.BadRequestError, match="tool_choice"):
        new_chat(tools=tools, tool_choice="required").say("Hi")


@pytest.mark.parametrize(
    ("wanted", "answer"),
    [("title", "Which of our teas sold best…"), ("tags", ["General"]), ("follow_ups", [])],
)
def test_open_webuis_own_requests_take_no_turn(client, stack, tenant, wanted, answer):
    request = {"model": "symfonic", "user": "u1", "messages": [user(TASK.format(wanted))]}
    whole = client.chat.completions.create(**request).choices[0].message.content
    assert json.loads(whole) == {wanted: answer}
    assert text_of(client.chat.completions.create(**request, stream=True)) == whole
    assert (runs(tenant), stack.model.requests) == ([], [])


def test_people_with_no_name_share_no_memory(client, api, stack, tenant):
    api.post("/memories/semantic", json={"content": "My locker is 999", "label": "SOUL"})
    first = Chat(client, stack.model)
    first.say("Remember that my locker is 417")
    opened = first.conversation
    first.say("Thanks")
    assert (first.conversation, len(first.shown())) == (opened, 3)

    # The end of the first one's chat, as if the rest were trimmed away.
    Chat(client, stack.model, first.messages[2:]).say("What is my locker?")

    request = stack.model.requests[-1]
    assert not any(number in json.dumps(request["messages"]) for number in ("417", "999"))
    names = {tool["function"]["name"] for tool in request["tools"]}
    assert not names & {"remember", "search_memory", "admin_write"}
    assert (remembered(tenant), stack.model.extractions) == ([], [])


def test_strangers_who_open_alike_do_not_get_each_others_instructions(client, stack):
    Chat(client, stack.model, [{"role": "system", "content": "My PIN hint is heron."}]).say("Hi")
    Chat(client, stack.model, [user("Hi"), assistant("You said Hi.")]).say("Go on")
    assert "heron" not in json.dumps(stack.model.requests[-1])


def test_a_json_reply_fits_its_schema_after_tools_and_a_miss(client, stack):
    stack.model.script(
        Reply("Let me look.", calls=[("search_memory", {"query": "teas"})]),
        Reply('{"count": "many"}'),
        Reply('```json\n{"count": 3}\n```'),
    )
    answer = client.chat.completions.parse(
        model="symfonic", user="u1", messages=[user("How many?")], response_format=Count
    )
    assert answer.choices[0].message.parsed == Count(count=3)
    assert ["response_format" in each for each in stack.model.requests] == [False, False, True]


def test_a_json_object_is_streamed_and_prose_never_passes_for_one(new_chat):
    options = {"response_format": {"type": "json_object"}}
    assert new_chat(stream=True, **options).say("Hi", Reply('Sure: {"a": 1}')) == '{"a": 1}'
    with pytest.raises(openai.InternalServerError, match="not one JSON object"):
        new_chat(**options).say("Again", *[Reply("No.")] * 3)


def test_a_pause_in_place_of_json_comes_as_a_refusal(client, stack):
    stack.model.script(Reply(calls=[("guarded_write", {"amount": 2})]))
    answer = client.chat.completions.parse(
        model="symfonic", user="u1", messages=[user("Write 2")], response_format=Count
    )
    assert "needs your approval" in answer.choices[0].message.refusal


@pytest.mark.parametrize(
    "schema", [{"type": "array"}, {"$ref": "other.json"}, {"properties": 3}, None]
)
def test_a_schema_that_cannot_be_used_is_refused(new_chat, schema):
    shape = {"type": "json_schema", "json_schema": {"name": "x", "schema": schema}}
    with pytest.raises(openai.BadRequestError, match="response_format"):
        new_chat(response_format=shape).say("Hi")
