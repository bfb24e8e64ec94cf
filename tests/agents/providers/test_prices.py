import json
from decimal import Decimal

import genai_prices
import pytest

from agents import UsageEvent
from agents.providers.prices import cost_of, parse_prices

USAGE = UsageEvent(
    input_tokens=1000, output_tokens=100, cache_read_tokens=600, cache_write_tokens=300
)
RATES = {"input": 3, "output": 15, "cache_read": 0.3, "cache_write": "3.75"}


def flat(rate):
    return dict.fromkeys(RATES, rate)


def test_each_kind_of_token_is_charged_once_at_its_own_rate():
    overrides = parse_prices(json.dumps({"m": RATES}))
    assert cost_of("compatible", "m", USAGE, overrides) == Decimal("0.003105")


def test_a_listed_model_is_charged_its_listed_rates():
    usage = genai_prices.Usage(input_tokens=1)
    rates = genai_prices.calc_price(usage, "claude-haiku-4-5", provider_id="anthropic").model_price
    inputs = 100 * rates.input_mtok + 600 * rates.cache_read_mtok + 300 * rates.cache_write_mtok
    expected = (inputs + 100 * rates.output_mtok) / 1_000_000
    assert cost_of("anthropic", "claude-haiku-4-5", USAGE, {}) == expected > 0


@pytest.mark.parametrize(
    ("model", "rate"), [("claude-haiku-4-5", 3), ("claude-haiku-9", 2), ("claude-opus-5", 1)]
)
def test_the_longest_matching_override_comes_before_the_list(model, rate):
    prices = {"claude-haiku": flat(2), "claude-haiku-4-5": flat(3), "claude": flat(1)}
    cost = cost_of("anthropic", model, USAGE, parse_prices(json.dumps(prices)))
    assert cost == Decimal("0.0011") * rate


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("anthropic", "unheard-of"),
        ("compatible", "gpt-6.2-sol"),
        ("ollama", "llama3"),
        ("google", "gemma-3"),  # Listed, with no rates.
    ],
)
def test_an_unknown_price_is_none(provider, model):
    assert cost_of(provider, model, USAGE, {}) is None


@pytest.mark.parametrize("name", ["offline", "scripted"])
def test_no_model_costs_nothing_whatever_prefixes_are_priced(name):
    assert cost_of(name, name, USAGE, parse_prices(json.dumps({name[0]: RATES}))) == 0


def test_a_local_model_can_be_declared_free():
    assert cost_of("ollama", "llama3", USAGE, parse_prices(json.dumps({"llama": flat(0)}))) == 0


def test_counts_that_do_not_add_up_are_still_charged():
    usage = UsageEvent(input_tokens=10, cache_read_tokens=600)
    assert cost_of("anthropic", "claude-haiku-4-5", usage, {}) > 0


def test_an_empty_variable_overrides_nothing():
    assert parse_prices(" ") == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{m: 1}", "not JSON"),
        ("[]", "must be a JSON object"),
        ('{"m": 3}', "'m' must be an object"),
        ('{"m": {"input": 1, "output": 2}}', "'m' lacks cache_read, cache_write"),
        ('{"m": {}, "m": {}}', "'m' twice"),
        (json.dumps({"": RATES}), "empty model name"),
        (json.dumps({"m": RATES | {"inptu": 1}}), "'inptu'"),
        *[
            (json.dumps({"m": RATES | {"output": bad}}), "'m' output must be a number")
            for bad in (-1, True, None, "$3", float("nan"), float("inf"), [1])
        ],
    ],
)
def test_a_bad_price_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=f"SYMFONIC_PRICES.*{cause}"):
        parse_prices(text)
