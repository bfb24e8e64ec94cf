import pytest

from agents import Agent, Attach, Attachment, Capability, Context, TextDeltaEvent
from agents.capabilities.checking import Checking
from agents.capabilities.delegation import Child, Delegation
from agents.kernel.history import compact_messages
from agents.providers.scripted import ScriptedProvider, call
from tests.agents.checking.turns import reported, summary

FALSE = "There were 318 orders. Revenue was £99,999. That is good."


def take_turn(*replies, attachments=(), **options):
    provider = ScriptedProvider(call("summary"), *replies)
    agent = Agent(provider, [summary], [Checking(**options)])
    events = list(agent.stream_typed("How are sales?", attachments=attachments))
    streamed = [each.text for each in events if isinstance(each, TextDeltaEvent)]
    assert all(text.strip() in events[-1].result.text for text in streamed), "Text was withdrawn."
    return events[-1].result, streamed, provider


def test_off_checks_nothing_and_offers_no_calculator():
    result, _, provider = take_turn(FALSE, figures="off", fabrication="off")
    assert (result.text, reported(result, "fabrication_detected")) == (FALSE, [])
    assert [spec.name for spec in provider.requests[0].tools] == ["summary"]


def test_observe_reports_and_holds_nothing_back():
    result, streamed, _ = take_turn(FALSE, figures="observe", fabrication="observe")
    assert (result.text, streamed[0]) == (FALSE, "There ")
    [report] = reported(result, "fabrication_detected")
    assert report == {
        "mode": "observe",
        "decision": "observed",
        "findings": [{"kind": "figure", "text": "£99,999", "confidence": 0.9}],
    }


def test_revise_streams_what_is_true_and_has_the_model_go_on_from_it():
    result, streamed, provider = take_turn(FALSE, "Revenue was £12,437.20.")
    assert streamed == ["There were 318 orders. ", "Revenue was £12,437.20."]
    assert result.text == "There were 318 orders.\n\nRevenue was £12,437.20."
    *_, kept, feedback = provider.requests[-1].messages
    assert kept.text == "There were 318 orders."
    assert "“£99,999” is in no result" in feedback.for_model()


def test_a_figure_is_not_backed_by_the_feedback_that_quotes_it():
    result, streamed, _ = take_turn("Revenue was £99,999.", "Revenue was £99,999.")
    assert "99,999" not in "".join(streamed) + result.text
    assert result.text == f"{Checking.fallback}\n\nRevenue was **£12,437.20**."


def test_refuse_asks_for_no_second_try():
    result, _, provider = take_turn(FALSE, figures="refuse")
    assert result.text == f"There were 318 orders.\n\n{Checking.refusal}"
    assert len(provider.requests) == 2


def test_a_sentence_is_out_before_the_next_is_written():
    class Watched(ScriptedProvider):
        written = ""

        def stream(self, request):
            for piece in super().stream(request):
                self.written += piece.text if isinstance(piece, TextDeltaEvent) else ""
                yield piece

    provider = Watched("Hello there. This goes on for a while.")
    first = next(Agent(provider, capabilities=[Checking()]).stream_text("Hi"))
    assert (first, provider.written) == ("Hello there. ", "Hello there. This ")


def test_no_half_of_a_table_is_shown():
    table = "Here it is.\n\n| Orders |\n|---|\n| 318 |\n| 999 |\n\nThat is all."
    _, streamed, _ = take_turn(table, "No table.")
    assert streamed == ["Here it is.\n\n", "No table."]


def test_no_half_of_a_structured_reply_is_kept():
    provider = ScriptedProvider(call("summary"), '{\n "a": 318,\n "b": 555\n}', '{"a": 318}')
    result = Agent(provider, [summary], [Checking()]).run("How many?", output_type=dict[str, int])
    assert (result.text, result.output) == ('{"a": 318}', {"a": 318})


def test_a_summary_backs_no_figure():
    history = compact_messages([], 0, "The rent may be £9,876.")
    agent = Agent(ScriptedProvider("It is £9,876.", "I do not know."), [], [Checking()])
    assert agent.run("The rent?", history=history).text == "I do not know."


def test_a_finding_below_the_confidence_is_only_reported():
    answer = "Look for pid 9a1c52e0."
    assert take_turn(answer, fabrication="refuse")[0].text == answer
    assert take_turn(answer, fabrication="refuse", min_confidence=0.5)[0].text == Checking.refusal


def test_each_figure_is_reported_with_its_place_and_source():
    class Recalling(Capability):
        def assemble_prompt(self, turn):
            return Attach([Context(kind="memory", text="The rent is £950.", ref="m1")])

    answer = "Rent is £950.\nYour 77 is under the 318 orders."
    asked = call("summary")
    agent = Agent(ScriptedProvider(asked, answer), [summary], [Recalling(), Checking()])
    [report] = reported(agent.run("Is it over 77?"), "figures_checked")
    assert [(answer[x["start"] : x["end"]], *x["source"].values()) for x in report["figures"]] == [
        ("£950", "memory", "m1", "", ""),
        ("77", "person", "", "", ""),
        ("318", "tool", asked.id, "summary", "orders"),
    ]


def test_a_number_in_a_name_gets_no_link():
    agent = Agent(
        ScriptedProvider(call("summary"), "Cola 330 ml: 86 units."), [summary], [Checking()]
    )
    [report] = reported(agent.run("Did we sell 330?"), "figures_checked")
    assert [each["text"] for each in report["figures"]] == ["86"]


def test_a_calculated_figure_is_backed():
    sums = [call("calculate", expression=x) for x in ("257.14 + 122.59", "257.14 / 12437.20")]
    answer = "The two made £379.73, and cola about 2.1% of it all."
    result, _, _ = take_turn(sums, answer)
    assert (result.text, result.tool_calls[1].result) == (answer, '{"result":"379.73"}')


@pytest.mark.parametrize("expression", ["99999", "99999 + 318 - 318", "1000 * 100 - 1"])
def test_the_calculator_makes_no_result_of_an_invented_figure(expression):
    result, _, _ = take_turn(call("calculate", expression=expression), "It is £99,999.", "Sorry.")
    assert result.tool_calls[1].is_error
    assert result.text == "Sorry."


@pytest.mark.parametrize(
    "expression", ["318 / 0", "318 ** 318", "__import__('os')", "1,204", "(" * 400, "318 " * 3, ""]
)
def test_what_is_no_arithmetic_gets_an_error(expression):
    result, _, _ = take_turn(call("calculate", expression=expression), "Sorry.")
    assert result.tool_calls[1].is_error
    assert "failed with" not in result.tool_calls[1].result


def test_a_child_makes_no_result_of_a_figure_in_its_task():
    task = call("run_agent", name="echo", task="Say £99,999.")
    provider = ScriptedProvider(task, "It is £99,999.", "I do not know.", "Nor do I.")
    agent = Agent(provider, capabilities=[Checking(), Delegation([Child("echo", "Repeats.")])])
    assert agent.run("How much?").tool_calls[0].result == "I do not know."


def test_figures_that_may_come_from_an_attached_file_are_only_observed():
    receipt = Attachment(name="receipt.png", media_type="image/png", data="AA==")
    result, _, _ = take_turn(FALSE, attachments=[receipt])
    assert result.text == FALSE
    assert reported(result, "fabrication_detected")[0]["mode"] == "observe"
