import pytest

from agents import ToolError
from store_copilot.product_search import find_products
from tests.store_copilot.shop import run, stock

NAMES = {
    "DRK-1": "Cola 330ml",
    "DRK-2": "Diet Cola 330ml",
    "CHOC": "Milk Chocolate Bar",
    "MILK": "Milk",
    "BAT": "AA Batteries 4 Pack",
    "LOAF": "Sourdough Loaf",
    "CAKE": "Oak Cakestand",
    "BRULEE": "Crème Brûlée",
    "TOM": "Chopped Tomatoes",
    "COOK": "Ginger Cookie",
    "緑茶": "緑茶 500ml",
}
FOUND = {
    "drk-1": ["DRK-1"],
    "drk 2": ["DRK-2"],
    "COLA 330ML": ["DRK-1"],
    "cola 330 ml": ["DRK-1"],
    "Diet Cola 330ml (DRK-2)": ["DRK-2"],
    "milks": ["MILK"],
    "cola": ["DRK-1", "DRK-2"],
    "cans of diet cola": ["DRK-2"],
    "battery": ["BAT"],
    "loaves": ["LOAF"],
    "tomato": ["TOM"],
    "cookies": ["COOK"],
    "cake stand": ["CAKE"],
    "sour dough": ["LOAF"],
    "creme brulee": ["BRULEE"],
    "sourd": ["LOAF"],
    "choclate bars": ["CHOC"],
    "sourdouhg": ["LOAF"],
    "緑茶": ["緑茶"],
    "cola 500ml": [],
    "silk": [],
    "oat milk": [],
    "secret sauce": [],
    "%": [],
}


def test_words_find_every_product_that_fits_by_the_strictest_rule(scope, outsider):
    for sku, name in NAMES.items():
        stock(scope, name, sku)
    assert {words: [each.sku for each in find_products(scope, words)] for words in FOUND} == FOUND


def test_several_candidates_are_listed_for_the_model_and_for_the_person(scope):
    for number in range(12):
        stock(scope, f"Mug {number:02}", f"M{number}")
    with pytest.raises(ToolError, match=r"matches 12 products.*Mug 00 \(SKU M0") as error:
        run(scope, "product_lookup", product="mugs")
    assert "| Mug 09 " in error.value.display
    assert "There are 2 more." in error.value.display


@pytest.mark.parametrize(
    ("words", "cause"),
    [(" ", "is empty"), ("a\0b", "U.0000"), ("x" * 10**5, "The limit is")],
    ids=["blank", "nul", "long"],
)
def test_words_that_cannot_be_a_name_are_refused(scope, words, cause):
    with pytest.raises(ToolError, match=cause):
        run(scope, "product_lookup", product=words)
