"""The general tools, and comparisons that count no day as zero that is not on record."""

import re
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pytest
import time_machine
from markdown_it import MarkdownIt

from agents import ToolError
from agents.runs.summary import summarise_run
from store_copilot.analytics.overview import insights
from tests.agents.memory.talk import Talk
from tests.store_copilot.lines import change, line, record
from tests.store_copilot.shop import MARCH, data, run, stock

NOW = datetime(2025, 3, 19, 12, tzinfo=UTC)


@pytest.fixture
def grocer(scope, outsider):
    """3 March 2025 is a Monday. The fortnight from then took 104.00."""
    stock(scope, "Cola 330ml", "CAN", count=10, price="1", category="Drinks")
    stock(scope, "Diet Cola", "DIET", count=0, price="2", category="Drinks")
    stock(scope, "Still Water", "WATER", count=4, price="0.5", category="Drinks", reorder_level=5)
    stock(scope, "Rye Bread", "RYE", count=3, price="4", category="Bakery")
    for sku, cost, supplier in [
        ("CAN", "0.5", "Fizz"),
        ("DIET", "1.5", "Fizz"),
        ("RYE", 1, "Mill"),
    ]:
        change(scope, sku, cost=Decimal(cost), supplier=supplier)
    with time_machine.travel(NOW):
        record(
            scope,
            line("2025-03-03 08:00", "RYE", 5, 20, "1", location="Soho"),
            line("2025-03-03 08:00", "CAN", 2, 2, "1", location="Soho"),
            line("2025-03-03 18:30", "DIET", 3, 6, "2", location="Quay"),
            line("2025-03-09 12:00", "WATER", 2, 1, "3", location="Quay"),
            line("2025-03-10 09:15", "RYE", 10, 40, "4", location="Soho"),
            line("2025-03-10 19:00", "RYE", -1, -4, "5", location="Soho"),
            line("2025-03-16 13:00", "CAN", 39, 39, "6", location="Quay"),
        )
        yield scope


def table(scope, tool="query_sales", **arguments):
    given = MARCH | arguments if tool == "query_sales" else arguments
    measure = arguments.get("measure", "revenue" if tool == "query_sales" else "stock_value")
    return [(row["name"], row[measure]) for row in data(scope, tool, **given)["rows"]]


@pytest.mark.parametrize(
    ("arguments", "figure"),
    [
        ({}, "104.00"),
        ({"exclude": ["bakery"]}, "48.00"),
        ({"include": ["drinks"], "exclude": ["water"]}, "47.00"),
        ({"include": ["cola"]}, "47.00"),
        ({"include": ["Fizz", "Quay"]}, "45.00"),
        ({"include": ["weekends"]}, "40.00"),
        ({"exclude": ["Sundays", "Quay"]}, "58.00"),
        ({"to_time": "12:00"}, "62.00"),
        ({"from_time": "18:45", "to_time": "09:00"}, "18.00"),
        ({"measure": "units", "include": ["rye"]}, 14),
        ({"measure": "orders"}, 5),
        ({"measure": "orders", "include": ["bakery"], "to_time": "9:00"}, 1),
        ({"measure": "average_order"}, "20.80"),
        ({"measure": "refunds"}, "4.00"),
        ({"measure": "gross_profit"}, "64.00"),
        ({"measure": "gross_profit", "from_time": "00:01"}, "64.00"),
        ({"measure": "margin", "include": ["Mill"]}, "75.0"),
    ],
)
def test_a_total(grocer, arguments, figure):
    assert (
        data(grocer, "query_sales", **MARCH, **arguments)[arguments.get("measure", "revenue")]
        == figure
    )


@pytest.mark.parametrize(
    ("group", "rows"),
    [
        ("category", [("Bakery", "56.00"), ("Drinks", "48.00")]),
        ("supplier", [("Mill", "56.00"), ("Fizz", "47.00"), ("No supplier named", "1.00")]),
        ("location", [("Soho", "58.00"), ("Quay", "46.00")]),
        ("week", [("3 to 9 March 2025", "29.00"), ("10 to 16 March 2025", "75.00")]),
        ("month", [("3 to 16 March 2025", "104.00")]),
        ("weekday", [("Monday", "32.00"), ("Sunday", "20.00")]),
    ],
)
def test_a_grouping(grocer, group, rows):
    assert table(grocer, group_by=group) == rows


def test_a_ranking_leaves_out_closed_days_and_part_weeks(grocer):
    assert table(grocer, group_by="day", order="lowest", limit=1) == [
        ("Sunday 9 March 2025", "1.00")
    ]
    assert table(grocer, group_by="hour", order="highest", limit=1) == [("09:00 to 10:00", "40.00")]
    weeks = table(grocer, start="2025-03-08", group_by="week", order="lowest")
    assert weeks == [("10 to 16 March 2025", "75.00")]


def test_products_by_their_stock_price_and_margin(grocer):
    worth = data(grocer, "query_products")
    assert (worth["stock_value"], worth["retail_value"], worth["products_unknown"]) == (
        "8.00",
        "24.00",
        1,
    )
    assert table(grocer, "query_products", measure="price", order="lowest", limit=1) == [
        ("Still Water", "0.50")
    ]
    assert table(grocer, "query_products", measure="margin", order="highest")[0] == (
        "Rye Bread",
        "75.0",
    )
    assert data(grocer, "query_products", measure="count", stock="out")["count"] == 1
    with pytest.raises(ToolError, match="for all locations"):
        run(grocer, "query_products", include=["Soho"])


def test_a_time_of_day_is_the_shops_own_in_summer_too(scope):
    record(scope, line("2025-07-03 12:30", "TEA", 1, 2))
    noon = {"start": "2025-07-03", "end": "2025-07-03", "from_time": "12:00", "to_time": "13:00"}
    assert data(scope, "query_sales", **noon)["revenue"] == "2.00"


def test_what_the_data_cannot_say_is_unknown_and_an_unknown_name_is_refused(scope):
    record(scope, line("2025-03-03", "TEA", 2, 4))
    for arguments in ({"measure": "orders"}, {"to_time": "12:00"}, {"measure": "margin"}):
        assert data(scope, "query_sales", **MARCH, **arguments)["unknown"]
    assert data(scope, "query_sales", start="2025-04-01", end="2025-04-02")["unknown"]
    with pytest.raises(ToolError, match="did not understand “cards”"):
        run(scope, "query_sales", exclude=["cards"])


@pytest.mark.parametrize("tool", ["query_sales", "query_products"])
@pytest.mark.parametrize("group", ["product", "category", "supplier"])
def test_names_stay_text(scope, tool, group):
    odd = "<b>A|B</b> *x* [y](z) `c`"
    record(scope, line(str(scope.tenant.today()), "TEA", 1, 2))
    change(scope, "TEA", name=odd, category=odd, supplier=odd, stock=1, cost=1)
    shown = run(scope, tool, group_by=group, include=[odd], order="highest").display
    assert not re.search(
        "<(b|em|a|code)[ >]", MarkdownIt("commonmark").enable("table").render(shown)
    )


@pytest.mark.parametrize(
    ("messages", "reading", "answer"),
    [
        (["Sales last week excluding bakery"], "Revenue, without bakery, 10 to 16", "**£39.00**"),
        (["Sales last week without bakery"], "Revenue, without bakery", "**£39.00**"),
        (["Sales last week apart from bakery"], "Revenue, without bakery", "**£39.00**"),
        (["Sales on 3 March in the morning"], "Revenue, until 12:00", "**£22.00**"),
        (["Sales this morning"], "Revenue, until 12:00, 19 March", "no sales are on record"),
        (["Our worst day this month"], "Revenue by day, lowest", "**Sunday 9 March 2025**"),
        (["Which product is the most expensive?"], "Price, highest", "**Rye Bread**"),
        (["Which category has the best margin?"], "Margin by category", "**Bakery**"),
        (
            ["What sold best last week?", "and the worst?"],
            "Slowest sellers by units, 10 to",
            "Water",
        ),
        (["What are my margins?", "chart that"], "Margin by day, as a chart", "75.0%"),
        (["Sales by week for the last 2 months"], "Revenue by week", "10 to 16 March 2025"),
        (["How many things are out of stock?"], "Products, out of stock", "**1**"),
        (["How much should I order to last 7 days?"], "What to order, to last 7 days", "7 days"),
        (["Refunds this month"], "Refunds, 1 to 19 March", "**£4.00**"),
        (["a pie chart by category"], "Revenue by category, as a chart", "53.8%"),
        (["compare cola and water"], "Revenue, for cola and water", "Diet Cola"),
        (["what is my stock worth"], "Stock value", "**£8.00**"),
        (["cola sales this month"], "Sales, for cola", "£41.00"),
        (["Fizz sales this month"], "Sales, for Fizz", "**£47.00**"),
    ],
)
def test_with_no_model_an_answer_begins_with_its_own_question(grocer, messages, reading, answer):
    talk, last = Talk(grocer), None
    for message in messages:
        last = talk.say(message, after=last)
    first, _, rest = summarise_run(last)["text"].partition("\n\n")
    assert first.startswith(f"*{reading}")
    assert answer in rest


@pytest.mark.parametrize(
    "message",
    [
        "Sales last week by colour",
        "Sales last week if it had not rained",
        "The best seller in each category",
        "How much did card payments bring in last week?",
        "What was the biggest order last week?",
        "Sales after 8",
        "Do we take cash?",
        "How do I give a refund?",
        "How do I like my answers?",
        "What do you know about me?",
    ],
)
def test_with_no_model_what_is_not_wholly_understood_gets_no_figure(grocer, message):
    assert "£" not in Talk(grocer).text(message)


def test_with_no_model_a_choice_between_products_keeps_the_command(grocer):
    talk = Talk(grocer)
    asked = talk.say("add 12 cola")
    assert "Which one" in summarise_run(asked)["text"]
    talk.answer(talk.say("the diet one", after=asked), approved=True)
    assert data(grocer, "product_lookup", product="DIET")["stock"] == 12


def trade(scope, first, last, hours=("09:00", "17:00")):
    """Each sale is 10.00 in February, and 11.00 from 13 March on."""
    days = (first + timedelta(n) for n in range((last - first).days + 1))
    with time_machine.travel(NOW):
        record(
            scope,
            *(
                line(f"{x} {at}", "TEA", 1, 10 + (x > date(2025, 3, 12)), "1")
                for x in days
                for at in hours
            ),
        )


@pytest.mark.parametrize("age", [1, 5])
def test_days_that_are_not_imported_yet_are_not_zero(scope, age):
    trade(scope, date(2025, 2, 1), date(2025, 3, 19 - age))
    week = {"start": "2025-03-13", "end": "2025-03-19"}
    with time_machine.travel(NOW):
        report = insights(scope, date(2025, 3, 13), date(2025, 3, 19))
        assert (report.changes.revenue, report.previous.window.days) == (10, 7 - age)
        for tool in ("revenue_summary", "compare_periods", "sales_movers"):
            assert data(scope, tool, **week)["revenue_change_percent"] == "10.0"
            assert "down" not in run(scope, tool, **week).display
        earlier = {"other_start": "2025-03-06", "other_end": "2025-03-12"}
        assert data(scope, "query_sales", **week, **earlier)["change_percent"] == "10.0"


def test_a_day_that_is_not_over_meets_the_same_hours_of_the_other(scope):
    trade(scope, date(2025, 2, 1), date(2025, 3, 18))
    trade(scope, NOW.date(), NOW.date(), ["09:00"])
    with time_machine.travel(NOW):
        report = insights(scope, date(2025, 3, 13), date(2025, 3, 19))
        assert (report.changes.revenue, report.previous.window.label) == (
            10,
            "6 to 12 March 2025 at 10:00",
        )
        assert data(scope, "sales_movers", days=7)["revenue_change_percent"] == "10.0"
    with time_machine.travel(NOW + timedelta(1)):
        assert "by 10:00, where the record ends, 10% above" in run(scope, "daily_briefing").display


def test_weeks_between_two_imports_are_not_zero(scope):
    trade(scope, date(2025, 1, 1), date(2025, 2, 5))
    trade(scope, date(2025, 2, 20), date(2025, 3, 12))
    with time_machine.travel(NOW):
        report = insights(scope, date(2025, 2, 1), date(2025, 2, 28))
        assert (report.changes.revenue, len(report.trend)) == (None, 14)
        assert report.coverage_note == "No sales have been imported for 6 to 19 February 2025."
        found = data(scope, "compare_periods", start="2025-02-01", end="2025-02-28")
    assert (found["revenue_change"], found["like_for_like"]["revenue_change"]) == (None, "0.00")


def test_with_no_model_reminders_are_set_monthly_listed_and_cancelled(grocer):
    talk = Talk(grocer)
    asked = talk.say("Remind me on the 1st of every month to pay rent")
    assert "At what time?" in summarise_run(asked)["text"]
    assert "1 April 2025 at 09:00" in talk.text("9am", after=asked)
    talk.text("Remind me tomorrow at 8am to order the bread")
    assert talk.text("what reminders do I have").count("\n- ") == 1
    talk.answer(talk.say("Cancel the reminder about the bread"), approved=True)
    assert talk.text("list my reminders").startswith(
        "- pay rent (Tuesday 1 April 2025 at 09:00, repeating"
    )
    assert "No reminder fits" in talk.text("Cancel the reminder about the bread")
