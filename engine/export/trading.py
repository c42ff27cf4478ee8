"""The table of trading_summary.csv."""

import pandas as pd

from engine.export.cells import from_frame
from engine.export.tables import Pieces
from engine.results.results import Results
from engine.trading.tradable import not_a_price
from engine.trading.trades import unavailable
from engine.trading.view import TradingView
from engine.workflow.trading import holdout_backtest, record_backtest

_COLUMNS = ["model", "net_return", "sharpe", "alpha", "beta", "p_value", "verdict"]


def trading_summary(results: Results, holdout: Results | None) -> Pieces:
    """Yields a line for each model's portfolio and one for buy-and-hold. An opened holdout adds its own, and `part`.

    If the target is no tradable price, each model's line has only that verdict.
    """
    if unavailable(results):
        names = [model.name for model in results.study.models] if not_a_price(results) else []
        yield from_frame(pd.DataFrame({"model": names, "verdict": "not_tradable"}).reindex(columns=_COLUMNS))
        return
    lines = _lines(record_backtest(results))
    if opened := holdout_backtest(results, holdout):
        lines = pd.concat([lines.assign(part="test"), _lines(opened).assign(part="holdout")], ignore_index=True)
    yield from_frame(lines)


def _lines(view: TradingView) -> pd.DataFrame:
    return view.table()[_COLUMNS].assign(model=[*view.models, "buy_and_hold"])
