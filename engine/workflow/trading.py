"""Looking at a backtest is a trial, so it is recorded before it is shown."""

from contextlib import suppress
from dataclasses import replace

from engine.core.findings import UserError
from engine.ledger.entries import digest
from engine.ledger.history import record_trading
from engine.results.results import Results
from engine.trading.trades import unavailable
from engine.trading.view import TradingView


def record_backtest(results: Results, earlier: TradingView | None = None) -> TradingView:
    """Trades the results, records each model's trial in the history, and gives a view that allows for all trials."""
    view = TradingView(results, earlier)
    if results.info.data_key:
        with suppress(UserError):
            view.allow_for(record_trading(results, view.settings, view.sharpes))
    return view


def holdout_backtest(results: Results, holdout: Results | None) -> TradingView | None:
    """Trades an opened holdout under the settings of its validation `results`. Gives None if there is nothing to trade.

    The pick was named beforehand, so its trials are only the sets of settings under which the holdout has been traded.
    """
    settings = results.study.trading
    if not (settings and holdout) or unavailable(results) or unavailable(holdout):
        return None
    study, pick = holdout.study.model_copy(update={"trading": settings}), holdout.info.pick
    # The audit ran on the validation only, and what it found holds for the same features here.
    findings = (*results.findings, *holdout.findings)
    view = TradingView(replace(holdout, study=study, findings=findings, info=replace(holdout.info, variants=0)))
    if results.info.data_key and pick in (model.name for model in study.models):
        apart = replace(view.results, info=replace(holdout.info, data_key=digest(results.info.data_key, "holdout")))
        with suppress(UserError):
            view.allow_for(record_trading(apart, settings, {pick: view.sharpes[pick]}))
    return view


def trading_text(results: Results, holdout: Results | None = None) -> str:
    """Gives the trading verdict and its figures, then an opened holdout's. Empty if trading is off or unavailable."""
    if not results.study.trading or unavailable(results):
        return ""
    views = filter(None, [record_backtest(results), holdout_backtest(results, holdout)])
    return "Trading: " + " ".join(f"{view.headline} {view.detail}" for view in views)
