"""What the offline provider makes of shopkeepers' sentences. They are model-written."""

import pytest

from agents.kernel.messages import AssistantMessage, Context, ToolMessage, UserMessage
from agents.kernel.provider import Request
from agents.providers.offline import OfflineProvider
from memory.index.embedding import default_embedder
from store_copilot.tools.registry import TOOLS

CLOCK = Context(kind="clock", text="2026-06-17 09:00, Wednesday, Europe/London")
MAY = {"start": "2026-05-01", "end": "2026-05-31"}
WRITES = {tool.name for tool in TOOLS if tool.spec.writes}

CALLS = {
    "top_sellers": {
        "what sold best last week?": {"start": "2026-06-08", "end": "2026-06-14"},
        "Which items brought in the most cash in May?": {
            "start": "2026-05-01",
            "end": "2026-05-31",
        },
        "top ten by quantity for the past fortnight": {"days": 14, "limit": 10, "by": "units"},
        "gimme my 3 best sellers yesterday": {
            "start": "2026-06-16",
            "end": "2026-06-16",
            "limit": 3,
        },
        "best selers this mnth": {"start": "2026-06-01", "end": "2026-06-17"},
        "What did we shift most of over the weekend?": {
            "start": "2026-06-13",
            "end": "2026-06-14",
            "by": "units",
        },
        "what's been flying out the door lately": {},
        "biggest earners in Q1": {"start": "2026-01-01", "end": "2026-03-31"},
        "Top 7 products for December 2010": {
            "start": "2010-12-01",
            "end": "2010-12-31",
            "limit": 7,
        },
        "which products sold the most units between 1 and 15 March": {
            "start": "2026-03-01",
            "end": "2026-03-15",
            "by": "units",
        },
        "what are customers buying most this year": {"start": "2026-01-01", "end": "2026-06-17"},
        "what were the most popular things on Saturday": {
            "start": "2026-06-13",
            "end": "2026-06-13",
        },
        "which items earned us the most over the last fortnight": {"days": 14},
        "top 20 by units this year": {
            "limit": 20,
            "by": "units",
            "start": "2026-01-01",
            "end": "2026-06-17",
        },
        "what's our best seller by volume": {"by": "units"},
    },
    "sales_trend": {
        "how are sales trending over the last 60 days": {"days": 60},
        "daily takings for last week please": {"start": "2026-06-08", "end": "2026-06-14"},
        "are we doing better or worse over the past 3 weeks?": {"days": 21},
        "sales trend for oat milk since 1 May": {
            "start": "2026-05-01",
            "end": "2026-06-17",
            "product": "oat milk",
        },
        "Is sourdough going up or down?": {"product": "sourdough"},
        "how have croissant sales changed this month": {
            "product": "croissant",
            "start": "2026-06-01",
            "end": "2026-06-17",
        },
        "sales trnd last 14 days": {"days": 14},
        "how are sales trending": {},
        "Is revenue on the up over the last 8 weeks?": {"days": 56},
        "show daily sales of still water for last week": {
            "product": "still water",
            "start": "2026-06-08",
            "end": "2026-06-14",
        },
        "how have bagels been doing over time": {"product": "bagels"},
        "has cola dropped off in the last 30 days?": {"product": "cola", "days": 30},
        "give me sales day by day for this month": {"start": "2026-06-01", "end": "2026-06-17"},
    },
    "sales_chart": {
        "chart of sales last month": {"start": "2026-05-01", "end": "2026-05-31"},
        "can you graph the takings for the last 90 days?": {"days": 90},
        "plot Cola 330ml sales this week": {
            "start": "2026-06-15",
            "end": "2026-06-17",
            "product": "Cola 330ml",
        },
        "draw me a grpah of revenue from March to May": {
            "start": "2026-03-01",
            "end": "2026-05-31",
        },
        "I'd like to see a chart for energy drinks": {"product": "energy drinks"},
        "visualise year to date sales": {"start": "2026-01-01", "end": "2026-06-17"},
        "Graph revenue for the last 45 days": {"days": 45},
        "chart out the sourdough sales for May please": {
            "product": "sourdough",
            "start": "2026-05-01",
            "end": "2026-05-31",
        },
        "Could you plot how we did last week": {"start": "2026-06-08", "end": "2026-06-14"},
        "line chart, sales, past 3 weeks": {"days": 21},
        "let me see a graph of energy drink takings": {"product": "energy drink"},
        "draw last month's sales": {"start": "2026-05-01", "end": "2026-05-31"},
        "sales garph for yesterday": {"start": "2026-06-16", "end": "2026-06-16"},
    },
    "revenue_summary": {
        "what was my revenue in December 2010?": {"start": "2010-12-01", "end": "2010-12-31"},
        "how much did we take today": {"start": "2026-06-17", "end": "2026-06-17"},
        "How much dosh did we rake in last month?": {"start": "2026-05-01", "end": "2026-05-31"},
        "takings on 3rd June": {"start": "2026-06-03", "end": "2026-06-03"},
        "revnue yesterdy": {"start": "2026-06-16", "end": "2026-06-16"},
        "what did we make from 2026-05-01 to 2026-05-10": {
            "start": "2026-05-01",
            "end": "2026-05-10",
        },
        "how many bagels did we sell last Friday": {
            "start": "2026-06-12",
            "end": "2026-06-12",
            "product": "bagels",
        },
        "How'd we do the day before yesterday?": {"start": "2026-06-15", "end": "2026-06-15"},
        "total sales three days ago": {"start": "2026-06-14", "end": "2026-06-14"},
        "how much has the diet cola made this quarter": {
            "start": "2026-04-01",
            "end": "2026-06-17",
            "product": "diet cola",
        },
        "sales of WORLD WAR 2 GLIDERS in 2011": {
            "start": "2011-01-01",
            "end": "2011-12-31",
            "product": "WORLD WAR 2 GLIDERS",
        },
        "what's the turnover so far this year": {"start": "2026-01-01", "end": "2026-06-17"},
        "revenue for SKU 22423 last year": {
            "start": "2025-01-01",
            "end": "2025-12-31",
            "product": "22423",
        },
        "how much money came in on 25/05/2026": {"start": "2026-05-25", "end": "2026-05-25"},
        "sales June 1-7": {"start": "2026-06-01", "end": "2026-06-07"},
        "sales over the last 30 days": {"days": 30},
    },
    "product_lookup": {
        "The lady with the dog is asking, do we have any oat milk left?": {"product": "oat milk"},
        "how much is the sourdough": {"product": "sourdough"},
        "how many free range eggs have we got left?": {"product": "free range eggs"},
        "price of basmati rice": {"product": "basmati rice"},
        "do we have any AA batteries in stock": {"product": "AA batteries"},
        "look up DRK-004": {"product": "DRK-004"},
        "whats the stock on bluebery muffins": {"product": "bluebery muffins"},
        "got any bin bags?": {"product": "bin bags"},
        "how much whole milk is there": {"product": "whole milk"},
        "What do we charge for a granola bar?": {"product": "granola bar"},
        "check still water for me": {"product": "still water"},
        "how many bottles of orange juice are left": {"product": "orange juice"},
        "is the cheddar in stock": {"product": "cheddar"},
        "tell me about sea salt crisps": {"product": "sea salt crisps"},
        "How much does the ground coffee cost?": {"product": "ground coffee"},
        "how many bin bags are in stock": {"product": "bin bags"},
        "do we sell peanuts": {"product": "peanuts"},
    },
    "list_low_stock": {
        "what's running low": {},
        "which drinks are nearly out": {"category": "drinks"},
        "low stock in the bakery section": {"category": "bakery"},
        "what are we about to run out of": {},
        "wat needs restocking": {},
        "any dairy stuff running short?": {"category": "dairy"},
        "show me everything that's running low": {},
        "which dairy products are low on stock": {"category": "dairy"},
        "Anything I'm about to sell out of?": {},
        "what's low in Snacks?": {"category": "Snacks"},
        "items to restock": {},
        "where are we short": {},
    },
    "reorder_list": {
        "anything I need to reorder?": {},
        "what should I put on the next order": {},
        "What needs ordering?": {},
        "do I need to order anything": {},
        "How much should I order to last 7 days?": {"to_last": 7},
        "what should I order from Hill Farm to last two weeks": {
            "supplier": "Hill Farm",
            "to_last": 14,
        },
    },
    "create_purchase_orders": {
        "make the purchase orders": {},
        "create a purchase order for Hill Farm": {"supplier": "Hill Farm"},
    },
    "receive_purchase_order": {
        "receive order 2": {"number": 2},
        "the Hill Farm order has arrived, book it in": {"supplier": "Hill Farm"},
    },
    "update_stock": {
        "add 24 to cola 330ml": {"product": "cola 330ml", "change": 24},
        "please add two dozen bagels to the stock": {"product": "bagels", "change": 24},
        "take 3 off the blueberry muffins": {"product": "blueberry muffins", "change": -3},
        "set oat milk stock to 40": {"product": "oat milk", "set_to": 40},
        "Can you remove 5 damaged eggs?": {"product": "eggs", "change": -5},
        "we just got 48 cans of diet cola in, add them": {
            "product": "diet cola",
            "change": 48,
            "reason": "delivery",
        },
        "counted 14 sourdough, update the stock": {"product": "sourdough", "set_to": 14},
        "DRK-001 +12": {"product": "DRK-001", "change": 12},
        "bump the toothpaste up by six": {"product": "toothpaste", "change": 6},
        "write off 2 chicken sandwiches, they're out of date": {
            "product": "chicken sandwiches",
            "change": -2,
        },
        "restock AA Batteries 4 Pack with 20": {"product": "AA Batteries 4 Pack", "change": 20},
        "Add 30 to the Diet Cola stock": {"product": "Diet Cola", "change": 30},
        "we've had a delivery, put 20 more oat milk in": {"product": "oat milk", "change": 20},
        "subtract four from bagels": {"product": "bagels", "change": -4},
        "Set stock for BAK-004 to 25": {"product": "BAK-004", "set_to": 25},
        "correct the toilet roll count to 22 please": {"product": "toilet roll", "set_to": 22},
    },
    "register_product": {
        "add a new product called Mango Lassi at £2.20": {"name": "Mango Lassi", "price": "2.20"},
        "register Salt and Vinegar Crisps, 85p, sku SNK-010, 40 in stock": {
            "name": "Salt and Vinegar Crisps",
            "price": "0.85",
            "sku": "SNK-010",
            "stock": 40,
        },
        "new item: Kombucha 330ml, price $3.50, category Drinks, reorder level 6": {
            "name": "Kombucha 330ml",
            "price": "3.50",
            "category": "Drinks",
            "reorder_level": 6,
        },
        "create a product Rye Bread priced at 2.75 with 12 in stock in Bakery": {
            "name": "Rye Bread",
            "price": "2.75",
            "stock": 12,
            "category": "Bakery",
        },
        "Add a new product: Lemonade 500ml, £1.35": {"name": "Lemonade 500ml", "price": "1.35"},
        "register Pain au Chocolat for 1.80 in the Bakery category with 20 in stock": {
            "name": "Pain au Chocolat",
            "price": "1.80",
            "category": "Bakery",
            "stock": 20,
        },
        "can you create a new item called Beef Jerky, $4.99, SKU SNK-020": {
            "name": "Beef Jerky",
            "price": "4.99",
            "sku": "SNK-020",
        },
        "new product - paper towels - 2.49 - 30 units": {
            "name": "paper towels",
            "price": "2.49",
            "stock": 30,
        },
        "we're going to stock Rice Cakes at 95p, add it as a new product": {
            "name": "Rice Cakes",
            "price": "0.95",
        },
        "put a new product on the system: Honey 340g, selling at 3.99, reorder at 4": {
            "name": "Honey 340g",
            "price": "3.99",
            "reorder_level": 4,
        },
        "Add a product called Vegan Wrap priced at £3.75": {"name": "Vegan Wrap", "price": "3.75"},
        "register new item: Cherry Cola 330ml, SKU DRK-009, price 1.30, stock 24": {
            "name": "Cherry Cola 330ml",
            "sku": "DRK-009",
            "price": "1.30",
            "stock": 24,
        },
        "create a new product named Hummus for $2.25 in Dairy": {
            "name": "Hummus",
            "price": "2.25",
            "category": "Dairy",
        },
        "new line: Mince Pies 6 Pack at 2.50, 20 in stock, reorder at 5": {
            "name": "Mince Pies 6 Pack",
            "price": "2.50",
            "stock": 20,
            "reorder_level": 5,
        },
        "Let's add Peanut Butter to the range, it sells for 3.20": {
            "name": "Peanut Butter",
            "price": "3.20",
        },
        "set up Green Tea as a new product costing 2.80 with an opening stock of 10": {
            "name": "Green Tea",
            "price": "2.80",
            "stock": 10,
        },
    },
}
NO_WRITE = [
    "should I add 24 cola?",
    "don't add 24 to cola",
    "I added 24 cola yesterday",
    "what if we set milk to 0",
    "would adding 24 cola be enough?",
    "why did you remove 3 muffins",
    "I'm thinking of registering Beef Jerky at 4.99",
    "do not set eggs to 0",
    "we had 40 cola last week",
    "can I add 24 cola?",
    "delete the cola",
    "order 24 cola",
    "how many cola did we add last week",
    "should we set bagels to 30",
    "I was going to add 12 eggs",
    "please don't remove 3 muffins",
    "imagine we add 100 cola",
    "have you set milk to 40",
    "someone took 3 bagels",
    "cola is at 40",
    "what would it cost to add 24 cola",
    "we removed 4 sandwiches this morning",
    "do I need to add 20 bagels?",
    "if the delivery comes add 60 cola",
    "stop adding cola",
    "I set the eggs to 12 already",
    "how would I register a new product at 2.50",
    "Add 24 cola - no wait",
    "my brother wants to add 5 beers",
    "what's the best way to reduce waste by 10",
    "add 24 cola, actually don't",
    "maybe add 10 crisps",
    "add 24 cola eventually",
    "add 24 cola tmrw",
    "undo cola +5",
    "we need 24 more cola",
    "Sam said to add 24 cola",
    "increase cola sales by 10",
    "add 24 cola?",
]
NO_CALL = [
    "add some cola",
    "set the cola price to 2",
    "add 24 cola tomorrow",
    "add 2 cases of cola",
    "sales on 03/04/2026",
    "revenue over easter",
    "who is our milk supplier?",
    "our milk supplier is Arla",
    "Arla delivers on Tuesdays",
    "what's the weather like",
    "when do we close on Wednesdays?",
    "add a few bagels",
    "add 24 cola and take some milk off",
    "who is the landlord",
    "what day is bin collection?",
    "what's Arla's phone number",
    "tell me a joke",
    "Remember that we close early on Wednesdays",
    "my name is Priya",
    "sales last few days",
    "revenue next week",
    "add loads of crisps",
    "increase stock",
    "add 24 cola next week",
    "who fixes the freezer",
    "we open at 7 on Saturdays",
    "thanks a lot",
    "put a bit more milk on",
    "add 24 cola and milk",
    "add 10 or 12 bagels",
    "take 10p off cola",
    "cut cola by 10%",
    "remove -3 cola",
    "set a reminder to 5",
    "add 24 cola to my order",
    "add 2.5 cola",
]


@pytest.fixture(scope="module")
def say():
    provider = OfflineProvider(embed=default_embedder().embed)
    tools = tuple(tool.spec for tool in TOOLS)

    def last_reply(*texts, memories=()):
        context = (CLOCK, *(Context(kind="memory", text=text) for text in memories))
        messages = []
        for text in texts:
            messages.append(UserMessage(text=text, context=context))
            *_, reply = provider.stream(Request(messages=tuple(messages), tools=tools))
            messages.append(reply)
            for call in reply.tool_calls:
                messages.append(ToolMessage(tool_call_id=call.id, tool_name=call.name, content="."))
                messages.append(AssistantMessage(text="."))
        return reply

    return last_reply


def calls(reply):
    return [(call.name, call.arguments) for call in reply.tool_calls]


@pytest.mark.parametrize(("name", "text"), [(name, text) for name in CALLS for text in CALLS[name]])
def test_a_sentence_gets_its_tool_and_arguments(say, name, text):
    assert calls(say(text)) == [(name, CALLS[name][text])]


@pytest.mark.parametrize("text", NO_WRITE)
def test_only_a_command_writes(say, text):
    assert not WRITES & {call.name for call in say(text).tool_calls}


@pytest.mark.parametrize("text", NO_CALL)
def test_what_no_tool_surely_answers_gets_words_alone(say, text):
    reply = say(text)
    assert reply.text
    assert calls(reply) == []


@pytest.mark.parametrize(
    ("texts", "name", "arguments"),
    [
        (["top 3 today", "and last month?"], "top_sellers", {"limit": 3, **MAY}),
        (["best sellers in May", "by units"], "top_sellers", {"by": "units", **MAY}),
        (["sales this month", "and the month before?"], "revenue_summary", MAY),
        (["tea sales in May", "chart that"], "sales_chart", {"product": "tea", **MAY}),
        (["price of tea", "what about oat milk?"], "product_lookup", {"product": "oat milk"}),
        (["tea sales over Easter", "May"], "revenue_summary", {"product": "tea", **MAY}),
        (["tea sales in May", "products that sold best"], "top_sellers", {}),
        (["add some tea", "12"], "update_stock", {"product": "tea", "change": 12}),
        (
            ["we received 6 tea", "yes"],
            "update_stock",
            {"product": "tea", "change": 6, "reason": "delivery"},
        ),
        (["add 6 tea", "sales", "and in May?"], "revenue_summary", MAY),
        (
            ["add a new product", "Kiwi", "45p"],
            "register_product",
            {"name": "Kiwi", "price": "0.45"},
        ),
    ],
)
def test_a_follow_up_builds_on_what_came_before(say, texts, name, arguments):
    assert calls(say(*texts)) == [(name, arguments)]


@pytest.mark.parametrize(
    "texts",
    [["add 6 tea", "and milk?"], ["add 6 tea", "yes"], ["we received 6 tea", "no", "yes"]],
)
def test_a_follow_up_never_repeats_or_revives_a_write(say, texts):
    assert not WRITES & {call.name for call in say(*texts).tool_calls}


def test_writes_that_can_be_told_apart_are_separate_calls(say):
    assert calls(say("add 24 cola and 12 oat milk, then remove 2 bagels")) == [
        ("update_stock", {"product": "cola", "change": 24}),
        ("update_stock", {"product": "oat milk", "change": 12}),
        ("update_stock", {"product": "bagels", "change": -2}),
    ]


MEMORIES = [
    "[2026-03-03] who is our milk supplier?",
    "[2026-03-03] add 24 to milk",
    "[2026-03-02] The milk supplier is Arla",
]


@pytest.mark.parametrize(
    "text",
    ["who is our milk supplier?", "where do we get milk from", "which company supplies the milk?"],
)
def test_a_question_about_something_remembered_quotes_it(say, text):
    reply = say(text, memories=MEMORIES)
    assert reply.text == "From what I remember:\n\n> \\[2026-03-02\\] The milk supplier is Arla"


@pytest.mark.parametrize(
    "text", ["who is the supplier of cola?", "order more milk", "do not cancel the milk order"]
)
def test_a_memory_is_not_quoted_for_another_question_or_for_a_command(say, text):
    assert "Arla" not in say(text, memories=MEMORIES).text


def test_a_memory_does_not_stand_in_for_a_live_figure(say):
    reply = say("how much is milk?", memories=["[2026-03-02] milk is £1", *MEMORIES])
    assert calls(reply) == [("product_lookup", {"product": "milk"})]
