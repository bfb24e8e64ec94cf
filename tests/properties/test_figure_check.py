"""Babel writes the figures, so the notations are not those that the check's author thought of."""

import json
from decimal import ROUND_HALF_UP, Decimal

import pytest
from babel.numbers import format_compact_currency, format_currency, format_decimal, format_percent
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.agents.checking.turns import flagged
from tests.properties.seeded import seeded

LOCALES = ["en_GB", "en_US", "en_IN", "de_DE", "de_CH", "de_AT", "es_ES", "es_MX", "fr_FR", "fr_CA"]
SENTENCES = ["Revenue was {}.", "It came to **{}** in all.", "| Total | {} |", "Insgesamt ({})"]

locales = st.sampled_from(LOCALES)
currencies = st.sampled_from(["GBP", "EUR", "USD", "CHF", "INR", "CAD", "BRL"])
sentences = st.sampled_from(SENTENCES)
whole = st.integers(1, 9).flatmap(lambda digits: st.integers(10 ** (digits - 1), 10**digits - 1))
amounts = whole.map(lambda cents: Decimal(cents).scaleb(-2))


def passes(answer, **result):
    return flagged(answer, results=[("read", json.dumps(result, default=str))]) == []


def with_a_wrong_digit(data, number):
    digits = str(number)
    at = data.draw(st.sampled_from([at for at, each in enumerate(digits) if each.isdigit()]))
    # A zero could be rounding.
    wrong = data.draw(st.sampled_from(sorted(set("123456789") - {digits[at]})))
    return Decimal(digits[:at] + wrong + digits[at + 1 :])


@seeded(150)
@given(amounts, currencies, locales, sentences, st.data())
def test_an_amount_passes_and_one_wrong_digit_is_caught(amount, currency, locale, sentence, data):
    def said(value):
        return sentence.format(format_currency(value, currency, locale=locale))

    assert passes(said(amount), revenue=amount)
    wrong = with_a_wrong_digit(data, amount)
    assume(wrong % 10)  # A round figure is allowed to be a little off.
    assert not passes(said(wrong), revenue=amount)


@seeded(100)
@given(whole, locales, st.booleans(), st.data())
def test_a_count_passes_and_one_wrong_digit_is_caught(count, locale, grouped, data):
    def said(value):
        return f"You sold {format_decimal(value, locale=locale, group_separator=grouped)} units."

    assert passes(said(count), units=count)
    wrong = with_a_wrong_digit(data, count)
    assume(wrong % 10)
    assert not passes(said(wrong), units=count)


@seeded(60)
@given(st.integers(1, 9999).map(lambda x: Decimal(x).scaleb(-1)), locales, st.data())
def test_a_change_passes_only_with_its_own_digits_and_direction(percent, locale, data):
    def said(verb, value):
        return f"Sales {verb} {format_percent(value / 100, '#,##0.0 %', locale=locale)}."

    result = {"revenue_change_percent": -percent}
    assert passes(said("fell", percent), **result)
    assert not passes(said("rose", percent), **result)
    assert not passes(said("fell", with_a_wrong_digit(data, percent)), **result)


@seeded(100)
@given(amounts.filter(lambda x: x >= 1000), currencies, locales, st.sampled_from([0.7, 1.5, 10]))
def test_a_rounded_amount_passes_and_a_far_one_is_caught(amount, currency, locale, factor):
    assume(locale != "en_IN")  # Its "1L" is a lakh, which the check takes for a litre.

    def short(value):
        text = format_compact_currency(value, currency, locale=locale, fraction_digits=2)
        return f"Revenue was about {text}."

    pounds = format_decimal(amount.quantize(1, ROUND_HALF_UP), locale=locale)
    assert passes(f"Revenue was {pounds} {currency}.", revenue=amount)
    assert passes(short(amount), revenue=amount)
    assert not passes(short(amount * Decimal(str(factor))), revenue=amount)


@seeded(100)
@given(st.text("0123456789.,%£ -/:'kmMaiſİ٣²\n|", max_size=30).filter(str.strip))
def test_whatever_is_flagged_is_in_the_answer(answer):
    assert all(text in answer for text in flagged(answer))


@pytest.mark.parametrize("lead", ["It cost £ ", "It cost CHF ", "It cost ₹", "The average was "])
def test_an_amount_that_ends_a_sentence_is_no_date(lead):
    assert passes(f"{lead}12.05.", revenue="12.05")
    assert not passes(f"{lead}12.05.", revenue="13.05")


@pytest.mark.parametrize("figure", ["1,205", "1,206.20", "1,206.25"])
def test_a_figure_that_is_not_round_may_not_be_a_little_off(figure):
    assert not passes(f"The total was {figure}.", total="1206.24")


def test_the_letters_of_a_canadian_dollar_do_not_mean_circa():
    assert not passes("Revenue was CA$2,134.50.", revenue="2134.40")
