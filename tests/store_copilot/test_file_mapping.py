import json
from dataclasses import asdict

import pytest

from store_copilot.importing.records import Choices, Item, Undecided
from tests.store_copilot.tills import read

FOREIGN = "Myynti\nPäivä;Tuote;Kpl;Hinta\n14.6.2025;Tee;2;3,50\n15.6.2025;Hillo;1;4,00\n"
MAPPING = {"date": "Päivä", "name": "Tuote", "quantity": "Kpl", "price": "Hinta"}


def question(content, **options):
    with pytest.raises(Undecided) as raised:
        read(content, **options)
    assert raised.value.option == "mapping"
    return raised.value


def sold(reading):
    return [(line.name, line.quantity, line.amount) for line in reading.lines]


def test_unknown_headings_give_a_proposal_that_the_owner_completes():
    layout = question(FOREIGN).layout
    assert (layout.kind, layout.format, layout.mapping) == ("sales", "", {"date": "Päivä"})
    assert layout.header == ("Päivä", "Tuote", "Kpl", "Hinta")
    assert sold(read(FOREIGN, mapping=MAPPING)) == [("Tee", 2, 7), ("Hillo", 1, 4)]


def test_a_guess_is_read_only_once_it_is_confirmed():
    content = "When,What,How many,Takings\n2025-06-14,Tea,2,7.00"
    assert sold(read(content, mapping=question(content).layout.mapping)) == [("Tea", 2, 7)]


def test_a_remembered_mapping_serves_the_same_headings_until_another_is_given():
    earlier = Choices(**json.loads(json.dumps(asdict(Choices(kind="sales", mapping=MAPPING)))))
    assert question(FOREIGN.upper()).layout.header_key == question(FOREIGN).layout.header_key
    assert question(FOREIGN.replace("Kpl", "Kg")).layout != question(FOREIGN).layout
    reading = read(FOREIGN.upper(), earlier=earlier)
    assert sold(reading) == [("TEE", 2, 7), ("HILLO", 1, 4)]
    assert reading.notes == ["The columns were read as chosen before."]
    corrected = read(FOREIGN, earlier=earlier, mapping={**MAPPING, "quantity": ""})
    assert [line.quantity for line in corrected.lines] == [1, 1]


def test_a_file_with_no_header_is_mapped_by_position():
    mapping = {"date": "Column 1", "name": "Column 2", "total": "Column 3"}
    assert sold(read("2025-06-14,Tea,3\n2025-06-15,Jam,4", mapping=mapping)) == [
        ("Tea", 1, 3),
        ("Jam", 1, 4),
    ]


def test_one_of_two_columns_with_the_same_heading_can_be_chosen():
    content = "Date,Item,Price,Price\n2025-06-14,Tea,3,4"
    layout = question(content).layout
    assert sold(read(content, mapping={**layout.mapping, "price": layout.header[3]})) == [
        ("Tea", 1, 4)
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"price": "Prix"}, "no column 'Prix'"), ({"date": ""}, "No column was found for a date")],
)
def test_a_mapping_that_does_not_fit_is_asked_for_again(change, cause):
    assert cause in str(question(FOREIGN, mapping=MAPPING | change))


def test_a_column_about_people_is_never_read():
    content = "Date,Item,Customer name\n2025-06-14,Tea,Zelda"
    doubt = question(content, mapping={"date": "Date", "name": "Customer name"})
    assert "about people" in str(doubt)
    assert doubt.answers == [("Date", "Date"), ("Item", "Item")]


def test_a_bare_name_beside_an_email_address_is_not_taken_for_a_product():
    doubt = question("Date,Name,Email,SKU,Total\n2025-06-14,Zelda,z@example.com,T1,3")
    assert "name" not in doubt.layout.mapping


def test_a_quantity_with_no_date_is_stock_only_if_something_says_so():
    content = "Item,Qty,Price\nTea,5,3"
    assert "Is 'Qty' the stock?" in str(question(content))
    counted = [Item("", "Tea", price=3, stock=5)]
    assert read(content, kind="catalogue").items == counted
    assert read(content, name="Stock take.csv").items == counted


def test_a_dated_stock_list_is_no_sale():
    reading = read("SKU,Name,Stock,Created at\nT1,Tea,5,2025-06-14")
    assert (reading.lines, reading.items) == ([], [Item("T1", "Tea", stock=5)])
    assert reading.notes == ["These columns were not read: 'Created at'."]
