"""A slip of the decimal mark in one cell changes no other cell, and is named."""

import pytest

from tests.reading import messages_of, reading_of, refusal_of


def prices(cells, beside=None):
    rows = (f"r{at};{cell}" + (f";{beside}" if beside else "") for at, cell in enumerate(cells))
    return "\n".join(["name;price" + ";heat" * bool(beside), *rows]) + "\n"


@pytest.mark.parametrize("copies", [1, 40_000])
@pytest.mark.parametrize(("beside", "settings"), [("3,5", {}), (None, {"decimal": ","})])
def test_one_point_among_three_decimal_commas_makes_no_thousands(copies, beside, settings):
    reading = reading_of(prices(["1,659", "1,669"] * copies + ["1.65", "1,679"], beside), **settings)
    assert reading.frame["price"].tolist() == [1.659, 1.669] * copies + [1.65, 1.679]
    assert f"'price' mixes decimal points and commas, at line {2 * copies + 2}" in messages_of(reading)


def test_with_nothing_else_to_go_by_it_asks():
    assert refusal_of(prices(["1,659", "1,669", "1.65", "1,679"])).key == "data.decimal"


def test_one_decimal_comma_among_thousands_makes_no_decimals():
    reading = reading_of(prices(["1,659", "12,669", "1,65", "1,679"], "3.5"))
    assert reading.frame["price"].tolist() == [1659, 12669, 1.65, 1679]


def test_one_short_decimal_settles_its_own_mark():
    reading = reading_of(prices(["1,659", "1,669", "1,65", "1,679"]))
    assert reading.frame["price"].tolist() == [1.659, 1.669, 1.65, 1.679]
    assert not reading.findings


def test_a_lone_thousand_is_named_but_a_spread_of_sizes_is_not():
    assert "at line 4: '1.105' was read as 1105" in messages_of(reading_of(prices(["1,08", "1,09", "1.105", "1,11"])))
    assert not reading_of(prices(["1,08", "990,5", "1.105", "1,11"])).findings


def test_a_suffix_in_a_single_cell_is_noted():
    cells = [f"{number}.5" for number in range(300)]
    cells[151] = "5m"
    assert "multiplied out" in messages_of(reading_of(prices(cells)))
