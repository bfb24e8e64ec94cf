from agents.domains import get_domain


def test_the_persona_names_the_shop_and_its_currency(make_tenant):
    persona = get_domain("store").persona(make_tenant(name="Fig Tree"))
    assert all(word in persona for word in ("Fig Tree", "GBP"))


def test_suggestions_name_the_month_and_the_products_that_the_shop_has(shop):
    assert get_domain("store").suggestions(shop) == [
        "What sold best in March 2025?",
        "Chart sales for March 2025",
        "What was my revenue in March 2025?",
        "What is running low?",
        "Add 24 to Cherry Jam",
    ]


def test_an_empty_shop_is_offered_no_question_about_sales(scope, outsider):
    assert get_domain("store").suggestions(scope) == [
        "Add a new product called Mango Juice at 2.20",
        "What can you do?",
    ]
