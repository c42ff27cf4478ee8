"""Looking at a backtest is a trial, so it is recorded before it is shown."""

from contextlib import suppress

from engine.core.findings import UserError
from engine.ledger.history import record_trading
from engine.results.results import Results
from engine.trading.view import TradingView


def record_backtest(results: Results, earlier: TradingView | None = None) -> TradingView:
    """Trades the results, records each model's trial in the history, and gives a view that allows for all trials."""
    view = TradingView(results, earlier)
    if results.info.data_key:
        with suppress(UserError):
            view.allow_for(record_trading(results, view.settings, view.sharpes))
    return view
