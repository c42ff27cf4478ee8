"""How the trading table's figures are written."""

from collections.abc import Callable
from functools import partial
from math import isnan

import pandas as pd

from engine.core.number_text import UNDEFINED, format_number, format_percent
from engine.trading.view import COLUMNS
from gui.tables.model import ColumnStyle

_INTERVAL = ("sharpe_low", "sharpe_high")
_WIDEST_TITLE = 10


def figure_format(name: str) -> Callable[[float], str]:
    if COLUMNS[name].style == "percent":
        return partial(format_percent, signed=name == "net_return")
    return _two_decimals if name.startswith("sharpe") else partial(format_number, digits=3)


def _two_decimals(value: float) -> str:
    return UNDEFINED if isnan(value) else f"{value:,.2f}"


def sharpe_text(table: pd.DataFrame, row: int) -> str:
    """`0.81 ± 0.40`."""
    sharpe, high = table["sharpe"].iat[row], table["sharpe_high"].iat[row]
    return _two_decimals(sharpe) + ("" if isnan(high) else f" ± {_two_decimals(high - sharpe)}")


def table_columns(table: pd.DataFrame) -> dict[str, ColumnStyle]:
    columns = {"model": ColumnStyle("Model"), "symbol": ColumnStyle("Symbol")}
    for name, figure in COLUMNS.items():
        columns[name] = ColumnStyle(
            "\n".join(figure.title.rsplit(" ", 1)) if len(figure.title) >= _WIDEST_TITLE else figure.title,
            figure.tip,
            figure.best,
            format=figure_format(name),
            hidden=name in _INTERVAL,
            cell_text=partial(sharpe_text, table) if name == "sharpe" else None,
        )
    return columns
