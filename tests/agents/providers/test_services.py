"""What particular services need, as their documents and their users' reports have it."""

import pytest

from agents import ProviderError
from agents.kernel.events import UsageEvent
from agents.kernel.messages import AssistantMessage, Attachment, ToolCall, ToolMessage, UserMessage
from agents.kernel.provider import Plan, Request, ToolSpec
from agents.providers.compatible import CompatibleProvider
from agents.providers.endpoints import Endpoint
from agents.providers.factory import provider_for
from agents.providers.openai import OpenAIProvider
from agents.providers.prices import cost_of
from tests.support.model_server import Reply
from tests.support.model_wire import chunk

HELLO = (UserMessage(text="Hello"),)
AFTER_ANOTHER_MODELS_CALL = (
    *HELLO,
    AssistantMessage(tool_calls=(ToolCall(id="a", name="stock"),), stop_reason="tool_use"),
    ToolMessage(tool_call_id="a", tool_name="stock", content="7"),
)


@pytest.fixture
def kind():
    return "compatible"


def at(server, preset="compatible", model="loopback", **options):
    url = f"{server.url}/v1"
    return CompatibleProvider(model, base_url=url, api_key="key", preset=preset, **options)


def reply_to(provider, messages=HELLO, **request):
    *_, reply = provider.stream(Request(messages=messages, **request))
    return reply


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("content", "thinking", "text"),
    [
        ("\n<think>Is 1 < 2?</think>\n\nYes.", "Is 1 < 2?", "Yes."),
        ("<think>Cut </thi", "Cut </thi", ""),
        ("Write <think> first.", "", "Write <think> first."),
        ("<thin", "", "<thin"),
        ("Hmm.</think>\n\nYes.", "Hmm.", "Yes."),
    ],
)
def test_think_tags_at_the_start_hold_thinking(server, content, thinking, text, size):
    pieces = [chunk(content=content[at : at + size]) for at in range(0, len(content), size)]
    server.script(Reply(frames=[*pieces, chunk("stop")]))
    reply = reply_to(at(server))
    assert (reply.thinking, reply.text, reply.native.items[0]["content"]) == (thinking, text, text)


def test_an_unverified_organisation_is_asked_for_reasoning_summaries_only_once(server):
    refusal = "Your organization must be verified to generate reasoning summaries."
    server.script(Reply(status=400, error=refusal), Reply("Hi."), Reply("Again."))
    provider = OpenAIProvider("gpt-5", base_url=f"{server.url}/v1", api_key="key")
    assert [reply_to(provider).text for _ in range(2)] == ["Hi.", "Again."]
    assert ["summary" in x.get("reasoning", {}) for x in server.requests] == [True, False, False]


def test_gemini_gets_a_placeholder_for_a_signature_that_it_did_not_make(server):
    server.script(Reply("Seven."))
    reply_to(at(server, "gemini"), AFTER_ANOTHER_MODELS_CALL)
    [call] = server.requests[0]["messages"][1]["tool_calls"]
    assert call["extra_content"]["google"] == {
        "thought_signature": "skip_thought_signature_validator"
    }


@pytest.mark.parametrize("preset", ["deepseek", "kimi", "compatible"])
def test_a_call_has_reasoning_content_where_the_service_insists(server, preset):
    server.script(Reply("Seven."))
    reply_to(at(server, preset), AFTER_ANOTHER_MODELS_CALL)
    assert ("reasoning_content" in server.requests[0]["messages"][1]) == (preset != "compatible")


def test_reasoning_details_go_back_with_their_pieces_joined(server, shop):
    pieces = [
        {"type": "reasoning.text", "index": 0, "text": "Let"},
        {"type": "reasoning.text", "index": 0, "text": " me look", "signature": "signed"},
        {"type": "reasoning.encrypted", "index": 0, "data": "sealed"},
    ]
    call = {"index": 0, "id": "a", "function": {"name": "stock", "arguments": '{"sku": "MUG"}'}}
    frames = [*(chunk(reasoning_details=[each]) for each in pieces), chunk(tool_calls=[call])]
    server.script(Reply(frames=[*frames, chunk("tool_calls")]), Reply("7"))
    shop.agent(at(server)).run("Mugs?")
    sent = server.requests[1]["messages"][-2]["reasoning_details"]
    assert sent == [pieces[1] | {"text": "Let me look"}, pieces[2]]


def test_a_malformed_call_from_gemini_is_worth_another_try(server):
    server.script(Reply(frames=[chunk("function_call_filter: MALFORMED_FUNCTION_CALL")]))
    with pytest.raises(ProviderError) as raised:
        reply_to(at(server, "gemini"))
    assert raised.value.retryable


def test_a_spent_limit_is_not_tried_again(server):
    server.script(Reply(status=429, error="You have reached your specified API usage limits."))
    with pytest.raises(ProviderError, match="out of credit") as raised:
        reply_to(at(server))
    assert not raised.value.retryable


def test_ollamas_words_for_a_long_prompt_are_a_context_error(server):
    server.script(Reply(status=400, error="the prompt is longer than the context length"))
    assert reply_to(at(server, "ollama")).stop_reason == "context_exceeded"


@pytest.mark.parametrize(
    ("preset", "given", "is_structured", "sent"),
    [
        ("ollama", None, True, 0),
        ("ollama", 0.3, True, 0.3),
        ("ollama", None, False, None),
        ("kimi", 0.3, False, None),
    ],
)
def test_the_temperature_suits_the_service(server, preset, given, is_structured, sent):
    server.script(Reply("{}"))
    schema = {"type": "object"} if is_structured else None
    reply_to(at(server, preset, temperature=given), output_schema=schema)
    assert server.requests[0].get("temperature") == sent


def test_claude_behind_a_router_is_not_forced_to_call_a_tool(server, shop):
    server.script(Reply("Hi."))
    provider = at(server, model="anthropic/claude-sonnet-5.5")
    tools = tuple(tool.spec for tool in shop.agent(provider).tools.values())
    reply_to(provider, tools=tools, plan=Plan(force="stock"))
    assert "tool_choice" not in server.requests[0]


@pytest.mark.parametrize(
    ("counted", "loaded", "is_cut"),
    [
        (4096, None, True),
        (2050, None, True),
        (3500, None, False),
        (3500, 4096, True),
        (3500, 32768, False),
        (6500, 4096, False),
    ],
)
def test_a_prompt_that_the_server_has_cut_fails_the_call(server, counted, loaded, is_cut):
    server.script(Reply("Fine.", input_tokens=counted))
    models = [{"name": "loopback:latest", "context_length": loaded}]
    server.pages = {"/api/ps": {"models": models}} if loaded else {}
    provider, long = at(server, "ollama"), "Mind the shop. " * 1600
    if is_cut:
        with pytest.raises(ProviderError, match=r"cut the prompt.*OLLAMA_CONTEXT_LENGTH"):
            reply_to(provider, system=long)
    else:
        assert reply_to(provider, system=long).text == "Fine."


def test_gemini_gets_no_exclusive_bound(server):
    server.script(Reply("Hi."))
    bounded = {"type": "object", "properties": {"n": {"type": "number", "exclusiveMinimum": 0}}}
    reply_to(at(server, "gemini"), tools=(ToolSpec(name="a", description="", parameters=bounded),))
    sent = server.requests[0]["tools"][0]["function"]["parameters"]
    assert sent["properties"] == {"n": {"type": "number", "minimum": 0}}


def test_deepseeks_flash_model_is_sent_images(server):
    server.script(Reply("A shelf."))
    photo = Attachment(name="a.png", media_type="image/png", data="AAAA")
    reply_to(
        at(server, "deepseek", "deepseek-flash"), (UserMessage(text="?", attachments=(photo,)),)
    )
    assert server.requests[0]["messages"][0]["content"][0]["type"] == "image_url"


@pytest.mark.parametrize(
    ("url", "model"),
    [
        ("https://openrouter.ai/api/v1", "anthropic/claude-sonnet-5.5"),
        (
            "https://bedrock-runtime.us-east-1.amazonaws.com/openai/v1",
            "us.anthropic.claude-sonnet-5-5",
        ),
    ],
)
def test_claude_behind_a_router_has_a_price(url, model):
    provider = CompatibleProvider(model, base_url=url, api_key="key")  # It is never called.
    assert cost_of(provider.name, model, UsageEvent(input_tokens=1000), {}) > 0


def test_azure_is_reached_under_its_own_path(server):
    server.script(Reply("Hi."))
    provider = OpenAIProvider("my-deployment", base_url=f"{server.url}/openai/v1", api_key="key")
    assert reply_to(provider).text == "Hi."


@pytest.mark.parametrize("prefix", ["OPENAI", "ANTHROPIC"])
def test_the_environments_account_headers_do_not_go_with_another_key(server, monkeypatch, prefix):
    monkeypatch.delenv(f"{prefix}_API_KEY", raising=False)
    monkeypatch.setenv(f"{prefix}_CUSTOM_HEADERS", "X-Account: the-operators")
    monkeypatch.setenv("OPENAI_ORG_ID", "the-operators")
    server.script(Reply("Hi."))
    endpoint = Endpoint(server.url, "a-tenants")
    reply_to(provider_for(f"{prefix.lower()}:loopback", embed=None, endpoint=endpoint))
    assert "a-tenants" in str(server.headers)
    assert "the-operators" not in str(server.headers)
