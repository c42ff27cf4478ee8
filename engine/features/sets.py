"""Ready sets of features."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.core.lengths import DAY, HOUR, MINUTE, MONTH, SECOND, WEEK
from engine.data.base.names import match_name
from engine.data.identifiers import repeating_identifiers
from engine.data.roles import bar_columns, date_columns, is_identifier, is_positive, is_text, price_column, varies
from engine.data.table import Table
from engine.features.calculated import source_columns
from engine.features.formula import bars_text, column_text
from engine.features.target_kinds import kind_of
from engine.study.target import TargetSettings

_UNITS = ((WEEK, "w"), (DAY, "d"), (HOUR, "h"), (MINUTE, "min"), (SECOND, "s"))


@dataclass(frozen=True)
class ReadySet:
    title: str
    help: str
    formulas: Callable[[TargetSettings, Table], dict[str, str]]
    """Empty where the table lacks what the set needs."""


def usual_length(table: Table, bars: int) -> str:
    """Writes a number of bars as a duration where the data runs round the clock, and else as bars."""
    clock, spacing = table.clock, table.spacing
    if spacing <= WEEK and not table.counts_steps and len(clock) * spacing >= 0.95 * (clock[-1] - clock[0]):
        for size, unit in _UNITS:
            if spacing % size == 0:
                return f"{bars * spacing // size}{unit}"
    return bars_text(bars)


def other_columns(target: TargetSettings, table: Table) -> dict[str, str]:
    """Gives as features the columns that describe a row: no identifier, no date, and nothing that makes the target."""
    column = table.column_name(target.column, "target.column")
    barred = {
        *source_columns(table, column),
        *date_columns(table),
        match_name(target.known_at or "", table.frame.columns),
    }
    barred |= set(() if table.is_series else repeating_identifiers(table, column))
    return {
        name: column_text(name)
        for name in table.frame.columns
        if barred.isdisjoint(source_columns(table, name)) and varies(table, name) and not is_identifier(table, name)
    }


@dataclass(frozen=True)
class _Price:
    """Writes formulas of one column: in returns if it is a price, and in differences if it can be negative."""

    table: Table
    text: str
    positive: bool

    def length(self, bars: int) -> str:
        return repr(usual_length(self.table, bars))

    def over(self, function: str, bars: int, inner: str = "") -> str:
        return f"{function}({inner or self.text}, {self.length(bars)})"

    def change(self, bars: int) -> str:
        return self.over("pct_change" if self.positive else "diff", bars)

    def gap(self, upper: str, lower: str) -> str:
        return f"({upper} - {lower}) / {self.text}" if self.positive else f"{upper} - {lower}"


def _of_price(formulas: Callable[[_Price], dict[str, str]]) -> Callable[[TargetSettings, Table], dict[str, str]]:
    """A set made from the price: the target's column, unless that is a ready-made label or text."""

    def for_table(target: TargetSettings, table: Table) -> dict[str, str]:
        own = table.column_name(target.column, "target.column")
        price = price_column(table) if kind_of(target).is_ready_made or is_text(table, own) else own
        if not table.is_series or price is None or (price == own and kind_of(target).is_ready_made):
            return {}
        return formulas(_Price(table, column_text(price), is_positive(table, price, exceptions=0.01)))

    return for_table


def _price_lags(price: _Price) -> dict[str, str]:
    return {"price": price.text} | {f"lag_{bars}": price.over("lag", bars) for bars in (1, 2, 3, 6, 12, 24)}


def _momentum(price: _Price) -> dict[str, str]:
    return {f"momentum_{bars}": price.change(bars) for bars in (1, 5, 10, 20)} | {
        "trend_20": price.gap(price.text, price.over("ewm", 20)),
        "rsi_14": price.over("rsi", 14),
    }


def _volatility(price: _Price) -> dict[str, str]:
    return {f"volatility_{bars}": price.over("rolling_std", bars, price.change(1)) for bars in (5, 10, 20)} | {
        "range_20": price.gap(price.over("rolling_max", 20), price.over("rolling_min", 20)),
        "zscore_20": price.over("rolling_zscore", 20),
    }


def _stock_factors(price: _Price) -> dict[str, str]:
    clock = price.table.clock
    month = round(len(clock) * MONTH / (clock[-1] - clock[0] + price.table.spacing))
    if not price.positive or month < 1 or len(clock) < 24 * month:
        return {}
    move, year = price.change(1), f"'{12 * month} bars'"
    factors = {
        "momentum_12_1": f"pct_change(lag({price.text}, '{month} bars'), '{11 * month} bars')",
        "reversal": f"0 - pct_change({price.text}, '{month} bars')",
        "volatility": f"rolling_std({move}, {year})",
    }
    market = f"mean_across_symbols({move})"

    def covariance(other: str) -> str:
        product, first, second = (f"rolling_mean({each}, {year})" for each in (f"{other} * {market}", other, market))
        return f"({product} - {first} * {second})"

    return factors | ({"beta": f"{covariance(move)} / {covariance(market)}"} if len(price.table.symbols) > 1 else {})


def ranked_across_symbols(formulas: dict[str, str]) -> dict[str, str]:
    """Gives the same features as each one's rank among all symbols at its time."""
    return {f"{name}_rank": f"rank_across_symbols({text})" for name, text in formulas.items()}


def _bar_ratios(price: _Price) -> dict[str, str]:
    bars = {role: column_text(name) for role, name in bar_columns(price.table).items()}
    if not bars:
        return {}
    return {
        "open_close": f"({bars['open']} - {bars['close']}) / {bars['open']}",
        "high_low": f"({bars['high']} - {bars['low']}) / {bars['low']}",
        "return_mean_5": price.over("rolling_mean", 5, price.change(1)),
        "return_std_5": price.over("rolling_std", 5, price.change(1)),
    }


def calendar_parts(table: Table, cycles: int = 0) -> dict[str, str]:
    """Gives as features the hour, weekday and month, where rows differ in them and cover so many of their cycles."""
    if table.time is None or table.counts_steps or len(table.clock) < 2:
        return {}
    step, length = np.median(np.diff(table.clock)), table.clock[-1] - table.clock[0]
    periods = {"hour": DAY, "day_of_week": WEEK, "month": 360 * DAY}
    return {part: f"{part}()" for part, period in periods.items() if step < period and length >= cycles * period}


READY_SETS = (
    ReadySet("Price lags", "The price now and 1, 2, 3, 6, 12 and 24 bars ago.", _of_price(_price_lags)),
    ReadySet(
        "OHLC ratios",
        "Open to close, high to low, and the 5-bar mean and deviation of returns.",
        _of_price(_bar_ratios),
    ),
    ReadySet("Momentum", "Returns over 1 to 20 bars, the distance from the trend, and RSI.", _of_price(_momentum)),
    ReadySet("Volatility", "Deviations of returns, the recent range, and the z-score.", _of_price(_volatility)),
    ReadySet(
        "Stock factors",
        "12-1 month momentum, one-month reversal, and a year's volatility and beta.",
        _of_price(_stock_factors),
    ),
    ReadySet("Calendar", "The hour, the day of the week and the month.", lambda _, table: calendar_parts(table)),
    ReadySet("Other columns", "Every other column as it is, except identifiers.", other_columns),
)
