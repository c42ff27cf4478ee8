"""Jumps in price that look like stock splits for which the data was not adjusted."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from engine.core.arrays import Bools, Floats
from engine.core.fields import to_moment
from engine.core.findings import Finding
from engine.core.lengths import WEEK, time_text
from engine.data.base.notes import fix
from engine.data.roles import market_columns, price_column
from engine.data.table import Table
from engine.study.data import DataSettings, StockSplit

_RATIOS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100])
_LOG_RATIOS = np.log(np.concatenate([_RATIOS, 1 / _RATIOS]))
_TOLERANCE = 0.05
_ROWS_EACH_SIDE = 10
_TIMES_THE_USUAL_MOVE = 5
_MOST_JUDGED = 5000
_PANIC = 3


@dataclass(frozen=True)
class SplitJump:
    row: int
    """The first at the new price."""
    column: str
    ratio: float


def traded_price(table: Table) -> str | None:
    """Returns the column of prices as they were quoted, or None."""
    market = market_columns(table)
    named = market.get("close") or market.get("price")
    guessed = named or price_column(table)
    return guessed if named or (guessed and (guessed == "value" or guessed.startswith("column_"))) else None


def find_jumps(table: Table, visible: Bools) -> list[SplitJump]:
    """Returns the lasting jumps by a usual split ratio in the `visible` rows of the traded price."""
    column = traded_price(table) if table.is_series and table.spacing <= 5 * WEEK else None
    market = market_columns(table)
    if column is None or column == market.get("adjusted"):
        return []
    prices = table.frame[column].to_numpy()
    rows = np.flatnonzero(visible & (prices > 0) & np.isfinite(prices))
    falls = -np.diff(np.log(prices[rows]), prepend=np.nan)
    owners = table.symbol_of_row[rows]
    falls[1:][np.diff(owners) != 0] = np.nan
    adjusted = market.get("adjusted", column)
    jumps = []
    for at in np.flatnonzero(np.abs(falls) > _LOG_RATIOS[0] - _TOLERANCE)[:_MOST_JUDGED]:
        nearest = _LOG_RATIOS[np.abs(_LOG_RATIOS - falls[at]).argmin()]
        near = slice(max(at - _ROWS_EACH_SIDE, 0), at + _ROWS_EACH_SIDE + 1)
        moves = np.abs(falls[near][owners[near] == owners[at]])
        # A split stands alone among ordinary moves; a spike comes back, and a coarse or wild series has many.
        moves = np.sort(moves[~np.isnan(moves)])
        alone = len(moves) > 3 and moves[-2] * _TIMES_THE_USUAL_MOVE < abs(falls[at]) and moves[len(moves) // 2] > 0
        alone = alone and at + 1 < len(rows) and owners[at + 1] == owners[at]
        pair = rows[at - 1 : at + 1]
        real = adjusted != column and _falls_by(table.frame[adjusted].to_numpy()[pair], np.exp(nearest))
        if "volume" in market and not real:
            before = rows[near.start : at][owners[near.start : at] == owners[at]]
            real = _is_panic(table.frame[market["volume"]].to_numpy()[[*before, rows[at]]], np.exp(nearest))
        if abs(nearest - falls[at]) < _TOLERANCE and alone and not real:
            jumps.append(SplitJump(int(rows[at]), column, float(Fraction(np.exp(nearest)).limit_denominator(100))))
    return jumps


def _is_panic(volumes: Floats, ratio: float) -> bool:
    """Whether the last volume is far more than a split would make of the earlier ones, as on the day of a crash."""
    usual = np.median(np.nan_to_num(volumes[:-1]))
    return bool(usual > 0 and volumes[-1] > _PANIC * max(ratio, 1) * usual)


def _falls_by(pair: Floats, ratio: float) -> bool:
    return bool(pair.min() > 0 and abs(np.log(pair[0] / pair[1] / ratio)) < abs(np.log(ratio)) / 2)


def jump_finding(jump: SplitJump, table: Table, settings: DataSettings) -> Finding:
    """Returns the warning about a jump, with a fix that adjusts the earlier prices."""
    symbol, time = table.symbols[table.symbol_of_row[jump.row]], int(table.times[jump.row])
    market = market_columns(table)
    others = [market[role] for role in ("open", "high", "low") if role in market]
    unnamed = [name for name in table.frame.select_dtypes(float) if name.startswith("column_")][:4]
    pair = slice(jump.row - 1, jump.row + 1)
    alike = [name for name in others or unnamed if _falls_by(table.frame[name].to_numpy()[pair], jump.ratio)]
    split = StockSplit(
        symbol=symbol,
        time=to_moment(time),
        ratio=jump.ratio,
        prices=tuple(dict.fromkeys([jump.column, *alike])),
        volumes=(market["volume"],) if "volume" in market else (),
    )
    shares = Fraction(jump.ratio).limit_denominator(100)
    message = (
        f"{jump.column!r}{f' of {symbol}' if symbol else ''} {'falls' if jump.ratio > 1 else 'rises'} by a factor of "
        f"about {max(jump.ratio, 1 / jump.ratio):.3g} at {time_text(time, table.step_unit)} "
        f"({table.place(jump.row)}) and stays there. "
        f"That looks like a {shares.numerator}-for-{shares.denominator} stock split, which would count as a real move."
    )
    mend = fix("Adjust the earlier prices", stock_splits=(*settings.stock_splits, split))
    return Finding("stock_split", "warning", message, symbol, jump.column, (mend,))
