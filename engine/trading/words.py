"""Trading results in plain sentences."""

from collections.abc import Iterable, Sequence
from math import isnan, nan
from statistics import median

from engine.core.findings import counted
from engine.core.number_text import format_p, format_percent
from engine.results.results import Results
from engine.scoring.significance import LEVEL
from engine.study.titles import model_words
from engine.study.trading import TradingSettings
from engine.trading.backtest import Obstacle, TradingVerdict, mean_of_defined
from engine.trading.stats import Returns
from engine.trading.trades import fill_of

VERDICT_TITLES = {"beats_holding": "Beats holding", "no_evidence": "No evidence", "not_tradable": "Not tradable"}
_FILLS = {
    "next_open": "at the next bar’s open",
    "next_bar": "one bar after its signal",
    "same_bar": "at the price that gave its signal",
}


def strategy_text(results: Results, settings: TradingSettings) -> str:
    """Returns the trading rule in a sentence."""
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


def assumptions(results: Results, settings: TradingSettings, portfolios: Iterable[list[Returns]]) -> str:
    """Returns sentences on what the figures take for granted."""
    plan, prices, fill = results.plan, results.tested.prices, fill_of(results, settings.fill)
    a_year = next((paths[0].periods_a_year for paths in portfolios if paths), nan)
    is_partial = prices is not None and isnan(prices.bars_a_year)
    sentences = [
        "The data has no opening prices of its own." * (fill == "next_bar" and settings.fill == "next_open"),
        f"Every trade is filled {_FILLS[fill]}, with no market impact, borrowing cost or interest.",
        "Weights are restored at each bar, at no cost." * (len(plan.symbols) > 1),
        "A year cannot be inferred from these times." if isnan(a_year) else f"A year is {a_year:,.0f} bars.",
        "Some folds trained on later rows, which no trader could have done." * bool(plan.trains_on_later_rows.any()),
        f"Figures are means over {plan.paths:,} back-test paths." * (plan.paths > 1),
        "These figures leave the holdout out." * (not results.info.pick),
        "These results were saved without opens or the rows with no label: run again to include them." * is_partial,
    ]
    return " ".join(filter(None, sentences))


def headline(results: Results, model: str, own: TradingVerdict, trades: bool, models: int) -> str:
    """Returns the verdict on the best of so many models, or on a holdout's pick. `trades` is whether it ever did."""
    if results.leaky:
        return "This run is leaky: no trader could have had these predictions, so these returns mean nothing."
    alone = models == 1 or bool(results.info.pick)
    if own.obstacle == "unconfirmed":
        sentence = f"The profit of {model_words(model)} rests on a feature that is not confirmed."
    elif own.obstacle:
        sentence = f"Nobody could have traded the edge that {model_words(model)} finds."
    elif own.passes:
        sentence = f"Trading on {model_words(model)} beats holding."
    elif not trades:
        sentence = f"The model {model_words(model)} makes no trade under these settings."
    else:
        sentence = f"There is no evidence that trading on {model_words(model) if alone else 'any model'} beats holding."
    return f"On the holdout, {sentence[0].lower()}{sentence[1:]}" if results.info.pick else sentence


def returns_text(model: str, paths: list[Returns], holding: list[Returns]) -> str:
    """Returns a model's and buy-and-hold's results in one unit: a year, or in all if less than a year was tested."""
    made, held = (mean_of_defined([path.annual_return for path in each]) for each in (paths, holding))
    unit = " a year"
    if isnan(made):
        made, held = (mean_of_defined([path.net_return for path in each]) for each in (paths, holding))
        unit = ""
    return f"After costs, {model_words(model)} {_made(made)}{unit}, and buy-and-hold {_made(held)}{unit}." * bool(paths)


def _made(share: float) -> str:
    return f"{'lost' if share < 0 else 'made'} {format_percent(abs(share))}"


def alpha_text(own: TradingVerdict, trials: int) -> str:
    """Returns a sentence on alpha, beta and the p-value."""
    if isnan(own.p_value):
        return "Too few bars were tested to tell a gain over holding from luck."
    alpha, p_value = own.alpha, format_p(own.p_value)
    size = f"{format_percent(alpha.alpha, signed=True)} ± {format_percent(alpha.margin)} a year"
    gain = f"The model’s alpha, the gain that holding does not explain, is {size}, at a beta" * (not isnan(alpha.alpha))
    test = f"p {'' if '<' in p_value else '= '}{p_value}" + f", allowing for {trials:,} trials" * (trials > 1)
    lost = " A loss that is greater than holding’s is no win." * (own.p_value < LEVEL and not own.passes)
    behind = " The test looks only for a gain, so a negative alpha has a p of 1." * (alpha.per_bar < 0)
    return f"{gain or 'The model has a beta'} of {alpha.beta:z.2f} ({test}).{lost}{behind}"


def obstacle_text(obstacle: Obstacle, results: Results, smoothed: list[str]) -> str:
    """Returns why a profit is not tradable, or "". `smoothed` are the symbols whose prices move like an average."""
    if obstacle == "same_bar":
        return (
            "It beats holding only if each trade gets the price that gave its signal, and not if it is filled "
            f"{_FILLS[fill_of(results)]}. Bid-ask bounce, and stale or averaged prices, give such profits."
        )
    if obstacle == "smoothed":
        name = smoothed[0] or results.study.target.column
        return f"But {name} moves as smoothly as a moving average, and nobody can buy or sell at an average."
    return "Confirm on the Results page that the feature was known in time." * (obstacle == "unconfirmed")


def trials_text(trials: int, from_history: bool) -> str:
    """Returns a sentence on the trials that the verdict allows for."""
    unknown = "" if from_history else " The history could not be used, so there may have been more."
    return f"The verdict allows for {counted(trials, 'trial')}: each model tried, under each set of settings.{unknown}"


def deflated_text(model: str, deflated: float, trials: int, hurdle: float) -> str:
    """Returns sentences on the deflated Sharpe ratio, which compares with cash and so decides nothing."""
    if isnan(deflated):
        return f"There is no deflated Sharpe ratio: {model_words(model)} traded too little."
    luck = f"the {hurdle:,.2f} that luck gives the best of {trials:,} trials" if trials > 1 else "0"
    return (
        f"The deflated Sharpe ratio of {model_words(model)} is {deflated:.2f}: the confidence that its Sharpe ratio "
        f"exceeds {luck}. A rising market alone can make that high, so the verdict goes by alpha."
    )


def overfitting_text(probability: float, models: int, fewest: int) -> str:
    """Returns sentences on the probability of backtest overfitting, or on why there is none."""
    if models < fewest:
        return f"The probability of backtest overfitting needs {fewest} models in one run, and this has {models}."
    if isnan(probability):
        return "Too few rows were tested to give a probability of backtest overfitting."
    return (
        f"The probability of backtest overfitting is {probability:.0%}. That is how often the best of these {models} "
        "models on half of the data is no better than average on the other half. Pure luck gives about 50%."
    )


def paths_text(model: str, sharpes: Sequence[float]) -> str:
    """Returns sentences on the spread of a model's Sharpe ratios over a combinatorial split's paths."""
    low, middle, high = (f"{each(sharpes):,.2f}".replace("-", "−") for each in (min, median, max))
    return (
        f"Over {len(sharpes):,} back-test paths, the Sharpe ratio of {model_words(model)} runs from {low} to {high}, "
        f"with a median of {middle}. The wider that spread, the more a result owes to the rows it was trained on."
    )
