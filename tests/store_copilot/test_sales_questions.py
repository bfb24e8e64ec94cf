"""Questions about sales, put to the offline provider. They are model-written."""

import re
from html import unescape
from urllib.parse import unquote

import pytest
from django.test import Client

from agents.kernel.messages import AssistantMessage, Context, UserMessage
from agents.kernel.provider import Request
from agents.providers.offline import OfflineProvider
from memory.index.embedding import default_embedder
from store_copilot.tools.registry import TOOLS
from tests.store_copilot.lines import change, line, record
from tests.store_copilot.shop import MARCH, run

CLOCK = Context(kind="clock", text="2026-06-17 09:00, Wednesday, Europe/London")
PROVIDER = OfflineProvider(embed=lambda texts: default_embedder().embed(texts))


def days(start, end):
    return {"start": f"2026-{start}", "end": f"2026-{end}"}


def against(start, end, year=2026):
    return {"other_start": f"{year}-{start}", "other_end": f"{year}-{end}"}


JUNE, MAY = days("06-01", "06-17"), days("05-01", "05-31")
LAST_WEEK, THIS_WEEK = days("06-08", "06-14"), days("06-15", "06-17")
CALLS = {
    "compare_periods": {
        "compare this week to last week": THIS_WEEK | against("06-08", "06-14"),
        "this month vs last month": JUNE | against("05-01", "05-31"),
        "How does this month compare with last year?": JUNE | against("06-01", "06-17", 2025),
        "last week against the same week last year": LAST_WEEK | against("06-08", "06-14", 2025),
        "how are we doing compared to last month": JUNE | against("05-01", "05-31"),
        "are we doing better than last year?": days("01-01", "06-17")
        | against("01-01", "06-17", 2025),
        "compare last month with the month before": MAY | against("04-01", "04-30"),
        "How does this week compare with the last?": THIS_WEEK | against("06-08", "06-14"),
        "compare May and April": MAY | against("04-01", "04-30"),
        "compare 1 to 15 May to 1 to 15 April": days("05-01", "05-15") | against("04-01", "04-15"),
        "compare the last 7 days with the previous 7 days": days("06-11", "06-17")
        | against("06-04", "06-10"),
        "compare sales from 1 May to 15 May with the previous period": days("05-01", "05-15")
        | against("04-16", "04-30"),
        "takings year on year for May": MAY | {"against": "last_year"},
        "cola sales this month versus last month": JUNE
        | against("05-01", "05-31")
        | {"product": "cola"},
    },
    "margins": {
        "what's my margin": {},
        "What are my margins?": {},
        "how much profit did I make in May?": MAY,
        "margin on oat milk last week": LAST_WEEK | {"product": "oat milk"},
        "which items have the lowest margin": {"rank": "worst_margin"},
        "what are my highest margin products": {"rank": "best_margin"},
        "which products made the most profit in May": MAY,
        "my 3 most profitable products": {"limit": 3},
    },
    "busiest_hours": {
        "when are we busiest?": {},
        "What are our busiest hours?": {},
        "peak hours last week": LAST_WEEK,
        "what's my busiest hour at Camden": {"location": "Camden"},
    },
    "query_sales": {
        "what time of day is quietest": {
            "measure": "orders",
            "group_by": "hour",
            "order": "lowest",
        },
        "sales by hour for May": MAY | {"group_by": "hour"},
        "best selling drinks in May": MAY
        | {"include": ["drinks"], "group_by": "product", "order": "highest"},
        "a week by week breakdown for May": MAY | {"group_by": "week"},
        "sales 5-7pm last week": LAST_WEEK | {"from_time": "17:00", "to_time": "19:00"},
        "sales outside lunchtime": {"from_time": "14:00", "to_time": "12:00"},
        "sales in May, except Sunday": MAY | {"exclude": ["sundays"]},
        "profit this month vs last month": JUNE
        | against("05-01", "05-31")
        | {"measure": "gross_profit"},
    },
    "sold_together": {
        "what sells together?": {},
        "which things do people buy together": {},
        "what do customers buy with sourdough": {"product": "sourdough"},
        "What sold together in May?": MAY,
        "what goes with diet cola": {"product": "diet cola"},
    },
    "slow_sellers": {
        "what sold worst last week": LAST_WEEK,
        "what are my slow sellers": {},
        "bottom 10 products in May": MAY | {"limit": 10},
        "which items sell the least": {},
    },
    "sales_breakdown": {
        "revenue by category for May": MAY | {"split": "category"},
        "which category sells best": {"split": "category"},
        "sales by location last week": LAST_WEEK | {"split": "location"},
        "which branch took the most in May": MAY | {"split": "location"},
    },
    "revenue_summary": {
        "how much did we take at Camden last week": LAST_WEEK | {"location": "Camden"},
        "cola sales in the soho branch in May": MAY | {"product": "cola", "location": "soho"},
        "how did the store do in May": MAY,
        "have a look at cola sales for May": MAY | {"product": "cola"},
    },
    "top_sellers": {
        "best sellers at the High Street shop": {"location": "High Street"},
        "which lines bring in the most": {},
        "which item sold more than any other last week": LAST_WEEK | {"by": "units"},
    },
    "sales_trend": {"how do sales compare day to day": {}},
}


def calls_for(*texts):
    messages = []
    for text in texts:
        messages.append(UserMessage(text=text, context=(CLOCK,)))
        request = Request(messages=tuple(messages), tools=[tool.spec for tool in TOOLS])
        *_, reply = PROVIDER.stream(request)
        messages.append(AssistantMessage(tool_calls=reply.tool_calls))
    return [(call.name, call.arguments) for call in reply.tool_calls]


@pytest.mark.parametrize(("tool", "text"), [(tool, x) for tool in CALLS for x in CALLS[tool]])
def test_a_question_gets_its_tool_and_arguments(tool, text):
    assert calls_for(text) == [(tool, CALLS[tool][text])]


def test_a_follow_up_may_name_another_location():
    asked = "top sellers at Camden in May", "and at Soho?"
    assert calls_for(*asked) == [("top_sellers", MAY | {"location": "Soho"})]


@pytest.mark.parametrize(
    "query",
    [
        MARCH,
        MARCH | {"by": "units", "location": 'May\'s "Old" Store 2'},
        {"start": "2025-03-03", "end": "2025-03-03"},
    ],
)
def test_each_section_of_insights_asks_what_its_own_figures_answer(owner, scope, query):
    places = ['May\'s "Old" Store 2', "Soho"]
    record(
        scope,
        *(
            line(
                f"2025-03-0{3 + n % 2} {9 + n % 3:02}:00",
                f"P{n % 13}",
                40 - n,
                n * 7 + 1,
                str(n),
                location=places[n % 5 > 2],
            )
            for n in range(39)
        ),
    )
    change(scope, "P1", category="Drinks", cost=1, stock=2, reorder_level=5)
    client = Client()
    client.force_login(owner.user)
    sections = re.findall("<section.*?</section>", client.get("/insights", query).text, re.S)
    asked = {}
    for section in sections:
        ((tool, arguments),) = calls_for(unquote(unescape(re.search(r'\?ask=(.*?)"', section)[1])))
        if tool == "busiest_hours":
            shown = re.findall(r"busiest is (.*?)\.", section)
        else:
            shown = re.findall(r'£[\d,.]+\d|(?<=">)P\d+(?=</a>)', section)
        answer = run(scope, tool, **arguments).display
        assert [each for each in shown if each not in answer and each != "£0.00"] == []
        asked[tool] = bool(shown)
    assert asked == dict.fromkeys(
        [
            *("revenue_summary", "sales_trend", "top_sellers", "busiest_hours"),
            *("sales_breakdown", "slow_sellers", "list_low_stock"),
        ],
        True,
    )
