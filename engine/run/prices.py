"""The price moves that a run keeps, so that its predictions can be traded without the data."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, covered, lower_median
from engine.core.lengths import DAY, WEEK, YEAR
from engine.data.roles import bar_columns, has_role, is_text, with_role
from engine.data.table import Table, column_values
from engine.features.labelled import LabelledData
from engine.features.panel import panels
from engine.results.rows import PriceMoves
from engine.splits.plan import Plan, Role

TRADING_DAYS = 252
_ROWS_COMPARED = 20_000
_COPIED_WINDOW = 21
_COPIED_SHARE = 0.9


def price_moves(labelled: LabelledData, plan: Plan) -> PriceMoves | None:
    """Returns the target column's moves over the plan's tests, or None if it is no series of numbers above zero."""
    table, regions = labelled.table, plan.regions
    if labelled.present is None or not table.is_series:
        return None
    # Not `present` itself: under a publication delay that is an earlier price, whose next move is already past.
    price = np.where(plan.visible(len(table)), column_values(table, labelled.target_column), np.nan)
    if (price <= 0).any():
        return None
    priced = np.flatnonzero(~np.isnan(price))
    linked = np.diff(table.symbol_of_row[priced]) == 0
    starts, ends = priced[:-1][linked], priced[1:][linked]
    opens = _opens(table, labelled.target_column, price, starts, ends)
    tests = regions.role == Role.TEST
    tested: Bools = covered(regions.start[tests], regions.stop[tests], len(table))[starts]
    rows, after = starts[tested], ends[tested]
    later = np.concatenate([panel.shifted(price[panel.rows], labelled.horizon, 1) for panel in panels(table)])
    return PriceMoves(
        row=rows,
        next_row=after,
        time=table.times[rows],
        next_time=table.times[after],
        move=price[after] / price[rows] - 1,
        overnight=None if opens is None else opens[after] / price[rows] - 1,
        outcome=np.sign(later[rows] - price[rows]),
        bars_a_year=bars_a_year(table.clock, table.spacing),
    )


def bars_a_year(clock: Ints, spacing: int) -> float:
    """Returns how many bars a year would hold, given the data's distinct times and their median interval.

    Under four weeks of intraday data cannot show its weekends in proportion, so it is counted by the day.
    """
    span = int(clock[-1] - clock[0]) + spacing
    if span >= 4 * WEEK or spacing >= DAY:
        return len(clock) * YEAR / span
    whole_days = clock[clock + DAY <= clock[0] + span]
    in_a_day = np.searchsorted(clock, whole_days + DAY) - np.arange(len(whole_days))
    a_day = int(np.quantile(in_a_day, 0.75)) if len(whole_days) else len(clock)
    never_closes = (span >= WEEK or a_day * spacing >= DAY) and np.diff(clock).max() < 1.5 * DAY
    return a_day * (YEAR / DAY if never_closes else TRADING_DAYS)


def _opens(table: Table, target: str, price: Floats, starts: Ints, ends: Ints) -> Floats | None:
    """Returns each row's open, adjusted as the price is, or None. A row with no open takes its own price.

    Names only suggest the columns. Their values must bear them out, on the moves from `starts` to `ends`.
    """
    names = [name for name in table.frame.columns if not is_text(table, name)]
    shaped = bar_columns(table)
    open_names = with_role(names, "open") or [name for role, name in shaped.items() if role == "open"]
    close_names = {target, shaped.get("close", target), *with_role(names, "close")}
    if not open_names or has_role(target, "open") or not len(moved := np.flatnonzero(price[starts] != price[ends])):
        return None

    sample = moved[:: len(moved) // _ROWS_COMPARED + 1]
    before, now = starts[sample], ends[sample]

    def logs(name: str, rows: Ints) -> Floats:
        values = column_values(table, name)[rows]
        return np.log(np.where(values > 0, values, np.nan))

    moves = logs(target, now) - logs(target, before)
    usual, pairs = _middle(np.abs(moves)), []
    for close in close_names:
        # An unadjusted close moves as the adjusted one does, except on the days of dividends and splits.
        if _middle(np.abs(logs(close, now) - logs(close, before) - moves)) <= usual / 10:
            for name in open_names:
                body = logs(close, now) - logs(name, now)
                if abs(_middle(body - moves)) <= usual / 2:
                    pairs.append((float(np.nanmean(np.abs(body))), name, close))
    # A mean, unlike a median, shows a stock split that only one of the two columns allows for.
    distance, name, close = min(pairs, default=(np.inf, "", ""))
    if distance > 2 * np.abs(moves).mean():
        return None
    opens, closes = column_values(table, name), column_values(table, close)
    # Opens that are copied from the last close, as in old index data, would be same-bar fills under another name.
    equal = (opens[ends[moved]] == closes[starts[moved]]).astype(np.float64)
    padded = np.pad(equal, _COPIED_WINDOW // 2, mode="symmetric")
    copied = ends[moved][np.convolve(padded, np.ones(_COPIED_WINDOW), "valid") > _COPIED_SHARE * _COPIED_WINDOW]
    if len(copied) > _COPIED_SHARE * len(moved):
        return None
    with np.errstate(all="ignore"):
        opens = opens * (price / closes)
    opens[copied] = np.nan
    return np.where(np.isfinite(opens) & (opens > 0), opens, price)


def _middle(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(lower_median(known)) if len(known) else np.nan
