"""How the trading tables' figures are written."""

from collections.abc import Callable
from functools import partial
from math import isnan
from typing import Any

import pandas as pd

from engine.core.number_text import UNDEFINED, format_number, format_p, format_percent
from engine.study.titles import model_title
from engine.trading.view import COLUMNS, HOLD
from engine.trading.words import VERDICT_TITLES
from gui.tables.model import ColumnStyle

_HIDDEN = ("sharpe_low", "sharpe_high", "volatility")
_WIDEST_TITLE = 10


def _two_decimals(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:z,.2f}"


_FORMATS: dict[str, Callable[[Any], str]] = {
    "percent": format_percent,
    "gain": partial(format_percent, signed=True),
    "ratio": _two_decimals,
    "number": partial(format_number, digits=3),
    "p": format_p,
    "verdict": lambda verdict: VERDICT_TITLES.get(verdict, ""),
}
YEAR_COLUMNS = {
    "year": ColumnStyle("Year", "The first and the last may be partial.", format=str),
    "net_return": ColumnStyle(
        "Net return", "Compounded within the year, after costs.", "high", format=_FORMATS["gain"]
    ),
    "holding": ColumnStyle(HOLD, "On the same rows.", "high", format=_FORMATS["gain"]),
    "difference": ColumnStyle("Difference", best="high", format=_FORMATS["gain"]),
}


def figure_text(table: pd.DataFrame, name: str, row: int) -> str:
    """Returns the text of a cell in one of `COLUMNS`. A Sharpe ratio has its interval: `0.81 ± 0.40`."""
    value, high = table[name].iat[row], table["sharpe_high"].iat[row]
    margin = f" ± {_two_decimals(high - value)}" if name == "sharpe" and not isnan(high) else ""
    return _FORMATS[COLUMNS[name].style](value) + margin


def table_columns(table: pd.DataFrame) -> dict[str, ColumnStyle]:
    """Returns the styles for a table of models or of symbols."""
    columns = {"model": ColumnStyle("Model", format=model_title), "symbol": ColumnStyle("Symbol")}
    for name, figure in COLUMNS.items():
        columns[name] = ColumnStyle(
            "\n".join(figure.title.rsplit(" ", 1)) if len(figure.title) >= _WIDEST_TITLE else figure.title,
            figure.tip,
            figure.best,
            format=_FORMATS[figure.style],
            hidden=name in _HIDDEN,
            cell_text=partial(figure_text, table, name) if name == "sharpe" else None,
        )
    return columns
