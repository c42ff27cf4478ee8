"""What a column's name says about it as something to predict."""

from engine.data.base.words import (
    AMOUNTS,
    CURRENCIES,
    DEMAND,
    PARTS,
    QUANTITIES,
    has_word,
    names_code,
    only_words,
    part_named,
    vocabulary,
    words_of,
)
from engine.data.roles import has_role

_LABELS = vocabulary("y target label labels outcome response")
_OUTCOMES = vocabulary(
    "survived survival died death dead deceased mortality churn churned exited attrition left retained default "
    "defaulted delinquent bad chargeoff charged repaid fraud fraudulent spam converted conversion purchased subscribed "
    "clicked responded approved accepted admitted readmitted cancelled canceled returned delay delayed late failure "
    "failed defect defective diagnosis stroke disease won saleprice noshow"
)
_QUALIFIERS = vocabulary(
    "is has was did flag ind indicator binary status class value variable var column col loan customer payment next "
    "month house sale off event heart machine arr arrival dep departure"
)
_CLASSES = vocabulary("class classes label labels species variety cultivar category")
_USUAL_LAST = _CLASSES - {"category"} | vocabulary("status result quality price charges sales strength")
_HINTS = _USUAL_LAST | vocabulary("category salary income grade score rating value cost revenue signal")
_KEYS = vocabulary(
    "id uuid guid code zip zipcode postal postcode phone sku isin date datetime timestamp lat lon latitude longitude"
)
_ESTIMATES = vocabulary("forecast forecasted fcst pred predicted prediction yhat estimate expected budget plan planned")
_ORDERS = vocabulary("order invoice receipt transaction basket sales sku bestellung rechnung pedido commande factura")
_OTHER_MEASURES = vocabulary(
    "volatility vol variance std deviation volume temperature temp rainfall humidity population inflation unemployment"
)
_MARKET = vocabulary("signal return returns ret rtn barrier")
_PRICE_QUALIFIERS = vocabulary(
    "adj adjusted close closing price prices last px mid spot stock share market settle settlement in"
) | {code.lower() for code in CURRENCIES}


def names_label(name: str) -> bool:
    """Whether the name says outright that this is the target, as `y` and `target_class` do."""
    return has_word(name, _LABELS) and only_words(name, _LABELS | _QUALIFIERS | _OUTCOMES) and not _has_digit(name)


def names_outcome(name: str) -> bool:
    """Whether the name is that of an outcome, such as `Survived`, `is_fraud` or `loan_status`."""
    whole = "".join(words_of(name)) in ("saleprice", "loanstatus", "noshow")
    return whole or (has_word(name, _OUTCOMES) and only_words(name, _OUTCOMES | _QUALIFIERS))


def names_usual_last(name: str) -> bool:
    """Whether the name is an outcome's when it stands in the last column, such as `class` or `house_price`."""
    return has_word(name, _USUAL_LAST) and only_words(name, _USUAL_LAST | _QUALIFIERS)


def names_classes(name: str) -> bool:
    """Whether the name says that its numbers stand for classes."""
    return only_words(name, _CLASSES)


def hints_at_outcome(name: str) -> bool:
    """Whether the name holds a word that is often an outcome's and often an input's, such as `score`."""
    return has_word(name, _HINTS | _OUTCOMES | _LABELS)


def names_total(name: str) -> bool:
    """Whether the name is that of a quantity which planners forecast, such as sales or demand."""
    return has_word(name, DEMAND) and not has_role(name, "price")


def names_amount(name: str) -> bool:
    """Whether the name is that of something that adds up over rows, such as sales or a quantity."""
    return names_total(name) or has_word(name, AMOUNTS)


def names_units(name: str) -> bool:
    """Whether the name is that of a number of things sold, such as `qty`."""
    return has_word(name, QUANTITIES)


def names_orders(name: str) -> bool:
    """Whether the name belongs in a list of order lines, as `Order Date` and `InvoiceNo` do."""
    return has_word(name, _ORDERS)


def names_quantity(name: str) -> bool:
    """Whether the name is that of a measure which is plainly no price."""
    return not names_price(name) and (names_amount(name) or has_word(name, _OTHER_MEASURES))


def names_price(name: str) -> bool:
    """Whether the name is that of any price, such as `Adj Close` or `Fuel_Price`."""
    roles = ("adjusted", "close", "last", "price")
    return any(has_role(name, role) for role in roles) and not has_word(name, _OTHER_MEASURES | DEMAND)


def names_own_price(name: str) -> bool:
    """Whether the name is that of the series' own price, as `price_usd` is and `Fuel_Price` is not."""
    return names_price(name) and (len(words_of(name)) == 1 or only_words(name, _PRICE_QUALIFIERS))


def names_close(name: str) -> bool:
    """Whether the name is that of the series' own closing price."""
    return names_own_price(name) and (has_role(name, "close") or has_role(name, "adjusted"))


def names_estimate(name: str) -> bool:
    """Whether the name is that of somebody's forecast or plan, and not of what happened."""
    return has_word(name, _ESTIMATES)


def names_key(name: str) -> bool:
    """Whether the name is that of an identifier, a code, a place or a date."""
    return (
        has_word(name, _KEYS)
        or (names_code(name) and not has_word(name, DEMAND))
        or (len(words_of(name)) == 1 and part_named(name) is not None)
    )


def names_subject(name: str) -> bool:
    """Whether the name is that of something's identifier, as `loan_id` is. A bare `id` may only count rows."""
    return len(words_of(name)) > 1 and words_of(name)[-1] in ("id", "no", "number")


def names_year(name: str) -> bool:
    """Whether the name holds a word for a year, as `fiscal_year` and `YearBuilt` do."""
    return has_word(name, PARTS["year"] | {"fy"})


def names_market_label(name: str) -> bool:
    """Whether the name is that of a label made from prices, such as `signal` or `fwd_return`."""
    return has_word(name, _MARKET)


def _has_digit(name: str) -> bool:
    return any(letter.isdigit() for letter in name)
