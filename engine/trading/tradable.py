"""Whether a study's target is a price that somebody could have traded at."""

import numpy as np

from engine.core.arrays import group_sums, ratio
from engine.data.roles import with_role
from engine.features.questions import question_of
from engine.features.target_kinds import kind_of
from engine.features.target_names import names_quantity
from engine.results.results import Results

_FEWEST_MOVES = 200
_SMOOTH = 0.4
"""The lag-1 correlation of the moves' signs. It is 0.46 for the mean of a random walk's last three values."""


def not_a_price(results: Results) -> str:
    """Returns a sentence on why the target cannot be traded, or "" if it can."""
    column = results.study.target.column
    if not results.plan.timed:
        return "Trading needs prices over time, and this is a plain table."
    if kind_of(results.study.target).is_ready_made:
        return (
            f"Trading needs a price, and {column!r} is a ready-made outcome. Predict the future value, return "
            "or direction of a price column instead."
        )
    if results.study.target.kind == "volatility":
        return "A forecast of volatility does not say whether to buy or sell. Predict the return or direction instead."
    if with_role([column], "high") or with_role([column], "low"):
        return (
            f"Nobody can trade at {column!r}: a bar’s high and low are known only once the bar is over. Predict its "
            "close instead."
        )
    if names_quantity(column):
        return f"Trading needs a price that can be bought and sold, and {column!r} is not one."
    if question_of(results.study) != "price":
        return f"Trading needs a price. If {column!r} is one, choose the question “Predict a price”."
    if results.at_horizon(0).tested.prices is None:
        return f"Trading needs a price, and {column!r} is not always a number above zero."
    return ""


def smoothed_symbols(results: Results) -> list[str]:
    """Returns the symbols whose moves repeat their direction as an average's do, and as no traded price's do."""
    prices, regions = results.tested.prices, results.plan.regions
    assert prices is not None
    first_rows = np.full(len(results.plan.symbols) + 1, regions.stop.max())
    np.minimum.at(first_rows, regions.symbol, regions.start)
    bounds = np.searchsorted(prices.row, np.minimum.accumulate(first_rows[::-1])[::-1])
    signs, counts = np.sign(prices.move), np.diff(bounds)
    mean, square, product = (
        ratio(group_sums(signs * other, bounds), counts) for other in (1, signs, np.roll(signs, 1))
    )
    correlation = ratio(product - mean**2, square - mean**2)
    return [results.plan.symbols[at] for at in np.flatnonzero((counts >= _FEWEST_MOVES) & (correlation > _SMOOTH))]
