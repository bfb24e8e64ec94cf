import pytest

from tests.store_copilot.shop import MARCH, data

STORE = "/api/v1/store"
FIGS = {"sku": "Fig/1.5", "name": "Figs", "price": "2.5", "stock": 4}


def post(client, body):
    return client.post(f"{STORE}/products", body, content_type="application/json")


def test_insights_agree_with_the_tools(shop, local_api):
    found = local_api.get(f"{STORE}/insights", MARCH).json()
    assert (found["revenue"], found["units"], found["previous"]["revenue"]) == (
        "33.50",
        10.25,
        "10.00",
    )
    assert found["top_sellers"] == data(shop, "top_sellers", **MARCH)["top_sellers"]
    assert found["low_stock"] == data(shop, "list_low_stock")["low_stock"]


@pytest.mark.parametrize(
    "query", ["start=March", "start=2025-03-02&end=2025-03-01", "end=9999-12-31", "from=2025-03-01"]
)
def test_a_bad_window_gets_400(local_api, query):
    assert local_api.get(f"{STORE}/insights?{query}").status_code == 400


def test_products_are_listed_in_pages_without_charges_or_another_shops(shop, local_api):
    first = local_api.get(f"{STORE}/products?limit=3").json()
    second = local_api.get(first["next"]).json()
    listed = [(each["sku"], each["stock"]) for each in first["results"] + second["results"]]
    assert listed == [("BRIE", None), ("JAM", 0), ("NRG", 30), ("TEA", 10)]
    assert second["next"] is None
    for sku in ("SAUCE", "a%00b"):
        assert local_api.get(f"{STORE}/products/{sku}").status_code == 404


def test_a_product_is_made_once_and_found_in_any_letter_case(local_api):
    made = post(local_api, FIGS)
    assert made.status_code == 201
    assert made.json().items() >= {**FIGS, "price": "2.50"}.items()
    assert local_api.get(f"{STORE}/products/fIG/1.5").json() == made.json()
    assert post(local_api, {**FIGS, "sku": "FIG/1.5"}).status_code == 409


@pytest.mark.parametrize(
    "fault",
    [
        {"price": "-1"},
        {"price": "NaN"},
        {"price": "1e400"},
        {"stock": -1},
        {"stock": 10**20},
        {"name": "a\0"},
        {"name": "x" * 201},
        {"colour": "red"},
    ],
)
def test_a_bad_product_gets_400_that_names_the_field(local_api, fault):
    reply = post(local_api, FIGS | fault)
    assert reply.status_code == 400
    assert next(iter(fault)) in reply.json()["error"]["message"]


@pytest.mark.parametrize("route", ["insights", "products", "products/TEA"])
def test_a_route_needs_a_key(client, database, route):
    assert client.get(f"{STORE}/{route}").status_code == 401
