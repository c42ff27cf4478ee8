from pathlib import Path

import pytest

from engine.core.findings import UserError
from engine.core.lengths import HOUR, Span
from engine.features.formula import column_text, crosses_symbols, look_back
from engine.features.functions import FUNCTIONS
from engine.features.parser import MAX_CHARACTERS, MAX_DEPTH, parse
from tests.building import plain, table_of, walks

AWKWARD = ["Adj Close", "class", "it's", "a-b", "2019", "µ", "Rate.GS10", 'say "x"', "收盘价", "log"]
AWKWARD += ["Owner’s equity", "Price × Qty", "“Net” − tax"]
TABLE = table_of(walks(2, 20).assign(sector="tech", **dict.fromkeys(AWKWARD, 1.0)))


@pytest.mark.parametrize(
    "typed",
    [
        "lag(price, 1)",
        "lag(price)",
        " LAG( Price , '1 Bars' ) ",
        "lag(col('price'), ‘1 bar’)",
        '=lag("price",\n"1bar")',
    ],
)
def test_ways_of_typing_a_formula_mean_the_same(typed):
    assert parse(typed, TABLE) == parse("lag(price, '1 bars')", TABLE)


@pytest.mark.parametrize("name", AWKWARD)
def test_any_column_can_be_named(name):
    assert parse(name, TABLE).name == name
    assert parse(f"log({column_text(name)})", TABLE).inputs[0].name == name
    assert parse(f"{column_text(name)} × lag(price, ‘1 bar’)", TABLE).inputs[0].name == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("prise", "Did you mean 'price'"),
        ("rolling_meen(price, 3)", "Did you mean 'rolling_mean'"),
        ("lag(price, -1)", "look forward"),
        ("lag(price, '-1h')", "look forward"),
        ("lag(price, '5')", "not a length with its unit"),
        ("lag(price, 1h)", "lengths in quotes"),
        ("lag(price, x)", "length in quotes"),
        ("lag(price, n=1)", "without names"),
        ("lag(price, '1h'", "brackets"),
        ("lag(price, '1h)", "quotation mark"),
        ("log(Adj Close)", r"col\('Adj Close'\)"),
        ("Rate.GS10 + 1", r"col\('Rate.GS10'\)"),
        ("rolling_mean(price)", r"rolling_mean\(value, window\)"),
        ("rolling_std(price, 1)", "at least 2 bars"),
        ("diff(price, '0h')", "at least 1 bar"),
        ("price ^ 2", r"\*\*"),
        ("lag(sector) + 1", "text"),
        ("of_symbol(price, 'XRP')", "no symbol"),
        ("price * 1e999", "may hold only"),
        ("price\0", "cannot be read"),
        ("price" + " + 1" * MAX_CHARACTERS, "limit is 5,000"),
        ("price" + "+1" * (MAX_DEPTH + 1), "limit of 100 levels"),
        ("(" * 1000 + "price" + ")" * 1000, "limit of 100 levels"),
        ("-" * 4000 + "price", "limit of 100 levels"),
    ],
    ids=lambda value: value[:24],
)
def test_a_faulty_formula_names_its_fault(text, message):
    with pytest.raises(UserError, match=message):
        parse(text, TABLE)


@pytest.mark.parametrize(
    "text", ["print(price)", "price.shift(-1)", "price[1:]", "(lambda: 1)()", "[x for x in price]"]
)
def test_python_that_is_not_a_formula_is_refused(text):
    with pytest.raises(UserError):
        parse(text, TABLE)


def test_a_plain_table_has_no_time_functions():
    with pytest.raises(UserError, match="lag needs a time column"):
        parse("lag(a)", table_of(plain()))


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("price / x", Span()),
        ("rolling_std(pct_change(price, 1), 21)", Span(bars=22)),
        ("lag(price, 3) - lag(price, 8)", Span(bars=8)),
        ("ewm(lag(price, '2h'), 10)", Span(bars=30, micros=2 * HOUR)),
    ],
)
def test_look_backs_add_up(text, span):
    assert look_back(parse(text, TABLE)) == span


def test_a_delay_counts_as_look_back_and_nested_ranks_cross_symbols():
    formula = parse("lag(rank_across_symbols(x), 2)", TABLE, {"x": "3 bars"})
    assert look_back(formula) == Span(bars=5)
    assert crosses_symbols(formula)


def test_the_manual_lists_every_function():
    manual = (Path(__file__).parents[3] / "docs" / "formulas.md").read_text(encoding="utf-8")
    assert [name for name in FUNCTIONS if name.isidentifier() and f"`{name}" not in manual] == []
