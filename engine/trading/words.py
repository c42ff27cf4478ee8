"""Trading results in plain sentences."""

from collections.abc import Sequence
from math import isnan
from statistics import median

from engine.core.findings import counted
from engine.core.number_text import format_percent
from engine.results.results import Results
from engine.scoring.significance import LEVEL
from engine.study.trading import TradingSettings


def settings_text(results: Results, settings: TradingSettings) -> str:
    long_only = settings.side == "long_only"
    parts = ["Long only" if long_only else "Long and short", f"at a cost of {settings.cost_bps:,g} basis points"]
    if results.classes and settings.threshold_probability > 50:
        parts.append(f"flat below a {settings.threshold_probability:g}% chance")
    if not results.classes and settings.threshold_bps:
        parts.append(f"flat below a predicted move of {settings.threshold_bps:,g} basis points")
    if len(results.plan.symbols) > 1:
        ranked = f"holding the top {'' if long_only else 'against the bottom '}{settings.top_percent:g}% of symbols"
        parts.append(ranked if settings.portfolio == "top_bottom" else "with equal weight on each symbol")
    return ", ".join(parts) + "."


def assumptions(results: Results) -> str:
    plan = results.plan
    sentences = [
        "Every trade is filled at its bar’s own price, with no market impact, borrowing cost or interest.",
        "Weights are restored at each bar, at no cost." * (len(plan.symbols) > 1),
        "Some folds trained on later rows, which no trader could have done." * bool(plan.trains_on_later_rows.any()),
        f"Figures are means over {plan.paths:,} back-test paths." * (plan.paths > 1),
        "These figures leave the holdout out.",
    ]
    return " ".join(filter(None, sentences))


def headline(model: str, net_return: float, holding: float, deflated: float, leaky: bool) -> str:
    if leaky:
        return "This run is leaky: no trader could have had these predictions, so these returns mean nothing."
    against = f"buy-and-hold {_made(holding)}"
    if not net_return and isnan(deflated):
        return f"No model trades under these settings, while {against}."
    result = f"After costs, {model} {_made(net_return)}, while {against}."
    if net_return <= 0:
        return result
    return result + (" That is more than luck explains." if deflated > 1 - LEVEL else " That could be luck.")


def _made(net_return: float) -> str:
    amount = format_percent(abs(net_return)) if net_return < 100 else f"{net_return:,.3g} times the capital"
    return f"{'lost' if net_return < 0 else 'made'} {amount}"


def deflated_text(model: str, deflated: float, trials: int, hurdle: float, from_history: bool) -> str:
    if isnan(deflated):
        return f"There is no deflated Sharpe ratio: {model} traded too little."
    luck = f"the best of {counted(trials, 'trial')} would have a Sharpe ratio of {hurdle:,.2f}"
    luck = f"By luck alone, {luck}" if trials > 1 else "This is the only trial, so a Sharpe ratio must only exceed 0"
    clears = "clearly does better" if deflated > 1 - LEVEL else "is not shown to do better"
    unknown = "" if from_history else " The history could not be used, so there may have been more trials."
    figure = f"The deflated Sharpe ratio is {deflated:.2f}, and must exceed {1 - LEVEL:g} to convince."
    return f"{figure} {luck}; {model} {clears}.{unknown}"


def overfitting_text(probability: float, models: int, fewest: int) -> str:
    if models < fewest:
        return f"The probability of backtest overfitting needs {fewest} models in one run, and this has {models}."
    if isnan(probability):
        return "Too few rows were tested to give a probability of backtest overfitting."
    return (
        f"The probability of backtest overfitting is {probability:.0%}. That is how often the best of these {models} "
        "models on half of the data is no better than average on the other half. Pure luck gives about 50%."
    )


def paths_text(model: str, sharpes: Sequence[float]) -> str:
    low, middle, high = (f"{each(sharpes):,.2f}".replace("-", "−") for each in (min, median, max))
    return (
        f"Over {len(sharpes):,} back-test paths, the Sharpe ratio of {model} runs from {low} to {high}, with a median "
        f"of {middle}. The wider that spread, the more a result owes to the rows it was trained on."
    )
