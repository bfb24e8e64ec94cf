"""Rounding, arithmetic and formatting for money and quantities. None is unknown."""

from decimal import ROUND_HALF_UP, Decimal

from babel.numbers import format_currency, get_currency_precision


def rounded(amount: Decimal, currency: str) -> Decimal:
    """To the currency's smallest coin, with halves going up, as on a till."""
    coin = Decimal(1).scaleb(-get_currency_precision(currency))
    return amount.quantize(coin, ROUND_HALF_UP) + 0  # The sum has no sign on a zero.


def rounded_or_none(amount: Decimal | None, currency: str) -> Decimal | None:
    return None if amount is None else rounded(amount, currency)


def percent(part: Decimal | int | None, whole: Decimal | int | None) -> Decimal | None:
    """To one decimal. None if either is unknown, or the whole is not above zero."""
    if part is None or whole is None or whole <= 0:
        return None
    return round(Decimal(part) / whole * 100, 1) + 0


def known_sum(*amounts: Decimal | int | None) -> Decimal | None:
    """Like SQL's SUM: None is left out, and the sum is None if all are."""
    known = [amount for amount in amounts if amount is not None]
    return Decimal(sum(known)) if known else None


def trimmed(number: Decimal) -> Decimal:
    """Without the trailing zeros that a database column pads it with."""
    return Decimal(f"{number.normalize() + 0:f}")


def unit_price(price: Decimal, currency: str) -> Decimal:
    """With the currency's decimals, and more only where the price has them."""
    coins = rounded(price, currency)
    return coins if coins == price else trimmed(price)


def format_money(amount: Decimal | None, currency: str, *, exact: bool = False) -> str:
    """Such as "£748,957.02". `exact` keeps a fraction of a coin, as a unit price may have."""
    if amount is None:
        return "unknown"
    shown = unit_price(amount, currency) if exact else rounded(amount, currency)
    return format_currency(shown, currency, locale="en", decimal_quantization=False)


def format_quantity(quantity: Decimal | int | None) -> str:
    return "unknown" if quantity is None else f"{trimmed(Decimal(quantity)):,f}"


def format_count(number: Decimal | int, noun: str) -> str:
    """Such as "1 day" or "1,200 units"."""
    return f"{format_quantity(number)} {noun}{'' if number == 1 else 's'}"


def json_quantity(quantity: Decimal | None) -> int | float | None:
    if quantity is None:
        return None
    return int(quantity) if quantity == int(quantity) else float(quantity)
