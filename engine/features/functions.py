"""Every function of the formula language. Its checks, completion, help, look-back and builder follow from here."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, ratio
from engine.core.lengths import DAY, HOUR, MINUTE, Span
from engine.data.future import times_ahead
from engine.features import windows
from engine.features.panel import Panel, take

UNDEFINED = np.inf
"""What a function gives where its input has no answer, such as the log of zero. It is counted, then made unknown."""
AHEAD = "The time that is forecast"
"""The group of the functions that depend on the horizon, which `ahead.at_horizon` fills in."""


@dataclass(frozen=True)
class Parameter:
    kind: Literal["values", "length", "symbol"]
    label: str
    usual_bars: int = 1
    """For a length: what a builder starts with."""
    least_bars: int = 1
    optional: bool = False


@dataclass(frozen=True)
class Function:
    name: str
    title: str
    group: str
    help: str
    parameters: tuple[Parameter, ...]
    compute: Callable[..., Floats]
    """Takes a Panel, then an array, a Span or a symbol's name for each parameter."""
    reach: int = 1
    """How many of its lengths it looks back."""
    needs_time: bool = True
    crosses_symbols: bool = False
    keeps_text: bool = False
    """It only moves values, so it takes a text column too."""
    takes_text: bool = False
    """It turns a text column into numbers."""

    @property
    def needs_series(self) -> bool:
        """Whether it reads other rows, which dated cases do not have."""
        return self.needs_time and self.group != "Calendar"

    @property
    def is_lag(self) -> bool:
        """Whether it reads nothing newer than its length."""
        return self.name in ("lag", "delayed")

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(parameter.label.lower() for parameter in self.parameters)})"


def _unless(undefined: Bools, values: Floats) -> Floats:
    return np.where(undefined, UNDEFINED, values)


def _growth(panel: Panel, values: Floats, span: Span) -> Floats:
    earlier = panel.shifted(values, span)
    return _unless((earlier <= 0) | (values <= 0), values / earlier)


def _divide(top: Floats, bottom: Floats) -> Floats:
    return _unless((bottom == 0) & ~np.isnan(top), top / bottom)


def _power(base: Floats, exponent: Floats) -> Floats:
    result = base**exponent
    return np.where(np.isnan(base + exponent), np.nan, _unless(np.isnan(result), result))


def _published(panel: Panel, values: Floats, span: Span) -> Floats:
    rows = panel.first_after(span) - 1
    return take(values, np.where(rows >= panel.starts, rows, -1))


def _seasonal_mean(panel: Panel, values: Floats, season: Span, back: Span | None = None) -> Floats:
    """`back` leads to the first of the four values. Where none is known, the present value stands in."""
    earlier = np.array([panel.shifted(values, season * count + (back or Span())) for count in range(4)])
    known = (~np.isnan(earlier)).sum(axis=0)
    return np.where(known > 0, np.nansum(earlier, axis=0) / known, values)


def _z_score(panel: Panel, values: Floats, span: Span) -> Floats:
    mean, deviation = windows.mean_and_deviation(panel, values, span)
    return np.where(deviation == 0, values - mean, (values - mean) / deviation)


def _ewm(panel: Panel, values: Floats, span: Span) -> Floats:
    return windows.exponential_mean(panel, values, 2 / (span.rough_bars(panel.table.spacing) + 1))


def _rsi(panel: Panel, values: Floats, span: Span) -> Floats:
    bars, moves = span.rough_bars(panel.table.spacing), values - panel.shifted(values, Span(bars=1))
    gains, sizes = (windows.exponential_mean(panel, part, 1 / bars, bars) for part in (moves.clip(0), np.abs(moves)))
    return np.where(sizes == 0, 50, 100 * gains / sizes)


def _rank(panel: Panel, values: Floats) -> Floats:
    import pandas as pd

    ranks: Floats = pd.Series(values).groupby(panel.times, sort=False).rank(pct=True).to_numpy(copy=True)
    return ranks


def mean_across(panel: Panel, values: Floats) -> Floats:
    """Gives each row the mean of all symbols' values at its time. The panel is the whole table."""
    ticks, known = np.searchsorted(panel.table.clock, panel.times), ~np.isnan(values)
    means: Floats = ratio(np.bincount(ticks, np.where(known, values, 0)).astype(float), np.bincount(ticks, known))
    return means[ticks]


def _of_symbol(panel: Panel, values: Floats, symbol: str) -> Floats:
    return take(values, panel.table.row_at(np.array([panel.table.symbols.index(symbol)]), panel.times))


def _count_within(panel: Panel, unit: str, period: str) -> Floats:
    """Which day (`D`) or month (`M`) of its month or year (`Y`) each row is in, from 1."""
    moments = panel.times.astype("M8[us]").astype(f"M8[{unit}]")
    counts: Floats = (moments - moments.astype(f"M8[{period}]")).astype(float) + 1
    return counts


def _year(panel: Panel) -> Floats:
    years: Floats = panel.times.astype("M8[us]").astype("M8[Y]").astype(float)
    return years + 1970


_X = Parameter("values", "Value")
_BACK = (_X, Parameter("length", "Length", optional=True))
_WINDOW = (_X, Parameter("length", "Window", usual_bars=20))
_SPREAD = (_X, Parameter("length", "Window", usual_bars=20, least_bars=2))


def _past(name: str, title: str, help: str, compute: Callable[..., Floats], keeps_text: bool = False) -> Function:
    return Function(name, title, "Earlier values", help, _BACK, compute, keeps_text=keeps_text)


def _rolling(name: str, word: str, compute: Callable[..., Floats]) -> Function:
    help = f"The {word} over the window that ends at this row."
    return Function(f"rolling_{name}", f"Rolling {word}", "Windows", help, _WINDOW, compute)


def _calendar(name: str, title: str, help: str, compute: Callable[[Panel], Floats | Ints]) -> Function:
    def at(panel: Panel, ahead: Span | None = None) -> Floats:
        if ahead:
            panel = copy(panel)
            panel.times = times_ahead(panel.table, np.arange(panel.rows.start, panel.rows.stop), ahead)
        return compute(panel).astype(float)

    return Function(name, title, "Calendar", help, (), at, reach=0)


def _arithmetic(name: str, title: str, help: str, compute: Callable[..., Floats], inputs: int = 1) -> Function:
    parameters = (_X, Parameter("values", "Other"))[:inputs]
    return Function(name, title, "Arithmetic", help, parameters, lambda _, *values: compute(*values), needs_time=False)


def _comparison(sign: str, title: str, compare: np.ufunc) -> Function:
    help = f"1 where value {sign} other, else 0."
    return _arithmetic(sign, title, help, lambda a, b: np.where(np.isnan(a + b), np.nan, compare(a, b)), 2)


_ALL = (
    _past("lag", "Lag", "The value so long before.", Panel.shifted, keeps_text=True),
    _past("diff", "Difference", "The value minus its lag.", lambda panel, x, span: x - panel.shifted(x, span)),
    _past("pct_change", "Return", "The change over one length: 0.01 is a rise of 1%.", lambda *a: _growth(*a) - 1),
    _past("log_return", "Log return", "The log of the value over its lag.", lambda *a: np.log(_growth(*a))),
    _past("delayed", "Delayed value", "The latest row's value that is at least one length old.", _published, True),
    _past(
        "fill_forward", "Fill forward", "A missing value becomes the last known one, if at most one length old.",
        windows.latest_known, keeps_text=True,
    ),
    _rolling("mean", "mean", windows.mean),
    Function(
        "rolling_std", "Rolling deviation", "Windows", "The sample standard deviation over the window.", _SPREAD,
        lambda *arguments: windows.mean_and_deviation(*arguments)[1],
    ),
    _rolling("min", "minimum", partial(windows.reduced, np.minimum)),
    _rolling("max", "maximum", partial(windows.reduced, np.maximum)),
    _rolling("sum", "sum", partial(windows.reduced, np.add)),
    Function(
        "rolling_zscore", "Rolling z-score", "Windows",
        "How many of the window's deviations the value lies above the window's mean.", _SPREAD, _z_score,
    ),
    Function(
        "ewm", "Exponential average", "Windows", "An average in which older values fade.",
        (_X, Parameter("length", "Span", usual_bars=10)), _ewm, reach=3,
    ),
    Function(
        "rsi", "Relative strength (RSI)", "Windows", "Recent gains as a share of recent moves, from 0 to 100.",
        (_X, Parameter("length", "Window", usual_bars=14, optional=True)), _rsi,
        reach=6,  # Wilder's smoothing over n bars is an exponential average with a span of nearly 2n.
    ),
    Function(
        "crossover", "Moving-average crossover", "Windows",
        "1 while the fast window's mean is above the slow one's, and -1 while it is below.",
        (_X, Parameter("length", "Fast", usual_bars=50), Parameter("length", "Slow", usual_bars=200)),
        lambda panel, x, fast, slow: np.sign(windows.mean(panel, x, fast) - windows.mean(panel, x, slow)),
    ),
    Function(
        "rank_across_symbols", "Rank across symbols", "Symbols",
        "The value's rank among all symbols at this time: 1 is the highest, near 0 the lowest.", (_X,), _rank,
        crosses_symbols=True,
    ),
    Function(
        "mean_across_symbols", "Mean across symbols", "Symbols", "The mean over all symbols at this time.", (_X,),
        mean_across, crosses_symbols=True,
    ),
    Function(
        "of_symbol", "Another symbol's value", "Symbols", "The named symbol's value at this time.",
        (_X, Parameter("symbol", "Symbol")), _of_symbol, crosses_symbols=True, keeps_text=True,
    ),
    Function(
        "symbol", "Symbol", "Symbols", "The row's symbol as a category, for pooled models.", (),
        lambda panel: panel.symbols.astype(float), needs_time=False,
    ),
    Function(
        "at_target", "At the forecast time", AHEAD,
        "A calendar part, or a column that is ticked as known ahead, at the time that is forecast.", (_X,),
        lambda panel, values, horizon: panel.shifted(values, horizon, 1), reach=0, keeps_text=True,
    ),
    Function(
        "seasonal_lag", "Same time last season", AHEAD,
        "The latest value a whole number of seasons before the time that is forecast.",
        (_X, Parameter("length", "Season", usual_bars=12)), Panel.shifted, keeps_text=True,
    ),
    Function(
        "seasonal_mean", "Same time in recent seasons", AHEAD,
        "The mean of the latest four values a whole number of seasons before the time that is forecast.",
        (_X, Parameter("length", "Season", usual_bars=12)), _seasonal_mean, reach=3,
    ),
    _calendar("minute", "Minute", "0 to 59.", lambda panel: panel.times // MINUTE % 60),
    _calendar("hour", "Hour", "0 to 23.", lambda panel: panel.times // HOUR % 24),
    _calendar("day_of_week", "Day of the week", "Monday is 0, Sunday 6.", lambda panel: (panel.times // DAY + 3) % 7),
    _calendar("day_of_month", "Day of the month", "1 to 31.", lambda panel: _count_within(panel, "D", "M")),
    _calendar("day_of_year", "Day of the year", "1 to 366.", lambda panel: _count_within(panel, "D", "Y")),
    _calendar("month", "Month", "1 to 12.", lambda panel: _count_within(panel, "M", "Y")),
    _calendar("quarter", "Quarter", "1 to 4.", lambda panel: (_count_within(panel, "M", "Y") + 2) // 3),
    _calendar("year", "Year", "Such as 2019.", _year),
    Function(
        "category_number", "Text as a number", "Arithmetic",
        "A text's place among its column's values in alphabetical order, from 0. Two values become 0 and 1.", (_X,),
        lambda _, values: values, needs_time=False, takes_text=True,
    ),
    _arithmetic("log", "Logarithm", "The natural logarithm.", lambda x: _unless(x <= 0, np.log(x))),
    _arithmetic("sqrt", "Square root", "The square root.", lambda x: _unless(x < 0, np.sqrt(x))),
    _arithmetic("abs", "Absolute value", "The value without its sign.", np.abs),
    _arithmetic("sign", "Sign", "1 above zero, -1 below it, else 0.", np.sign),
    _arithmetic("min", "Smaller of two", "The smaller of two values.", np.minimum, 2),
    _arithmetic("max", "Larger of two", "The larger of two values.", np.maximum, 2),
    _arithmetic("+", "Add", "One value plus another.", np.add, 2),
    _arithmetic("-", "Subtract", "One value minus another.", np.subtract, 2),
    _arithmetic("*", "Multiply", "One value times another.", np.multiply, 2),
    _arithmetic("/", "Divide", "One value over another.", _divide, 2),
    _arithmetic("**", "Power", "One value to the power of another.", _power, 2),
    _comparison(">", "Above", np.greater),
    _comparison(">=", "At least", np.greater_equal),
    _comparison("<", "Below", np.less),
    _comparison("<=", "At most", np.less_equal),
    _comparison("==", "Equal to", np.equal),
)  # fmt: skip
FUNCTIONS = {function.name: function for function in _ALL}
"""Operators are here too, under their signs."""
