"""The further questions about a complete run. Each is slower than the verdict, and is answered only when asked."""

from __future__ import annotations

import warnings
from itertools import combinations

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, ratio
from engine.scoring.evaluation import Evaluation
from engine.scoring.hurdles import hurdles, least_gain, scaled_loss
from engine.scoring.scores import Scores
from engine.scoring.significance import LEVEL, Observations, holm, p_higher, p_lower
from engine.scoring.verdict import judged_cells, same_forecast, verdict_code

EXPLANATIONS = {
    "tied": "The data cannot tell these apart from the best (a 95% model confidence set). Prefer the simplest.",
    "pairwise": (
        "Against the baseline, p is the verdict’s own. Between two models it is two-sided, and corrected for the "
        "number of pairs."
    ),
    "diebold_mariano": "The classic test, for comparison only: it is uncorrected, and too eager at long horizons.",
    "direction": (
        "Whether a model calls up and down better than chance. "
        "Always calling the commoner direction earns nothing, nor does what a baseline knows too."
    ),
    "symbols": "Each is set against its own best baseline, with p corrected for the number of series and models.",
}
_RESAMPLES = 1000
_MOST_BLOCKS = 2000
_MOST_TIMES = 100_000


def tied_for_best(scores: Scores) -> list[str]:
    """Models and baselines, best first. Empty where there is too little data."""
    results = scores.results
    sample = Observations(results, judged_cells(scores))
    if not sample.enough:
        return []
    series = {name: sample.series(scaled_loss(scores, name)) for name in _compared(scores)}
    losses = {name: sample.estimate_of(values) for name, values in series.items()}
    twin_of = {name: next(each for each in losses if same_forecast(losses[each], losses[name])) for name in losses}
    distinct = sorted(set(twin_of.values()), key=lambda name: (losses[name].mean, name))
    if len(distinct) == 1:
        kept = distinct
    elif sample.unit == "fold":
        # Folds share training rows and are few, so resampling them would find differences that are not there.
        behind = holm(np.array([2 * p_lower(losses[distinct[0]], losses[name]) for name in distinct[1:]]))
        kept = [distinct[0], *(name for name, p_value in zip(distinct[1:], behind, strict=True) if p_value > LEVEL)]
    else:
        table = np.column_stack([series[name] for name in distinct]) / losses[distinct[-1]].mean
        block = max(2 * sample.horizon, round(sample.count ** (1 / 3))) if sample.unit == "time" else 1
        kept = [distinct[position] for position in _confidence_set(table, block, results.study.seed)]
    return [name for name in losses if twin_of[name] in kept]


def tied_by_verdict(evaluation: Evaluation) -> list[str]:
    """Those of `tied_for_best` that are shown, with the baselines as the verdict has them: beaten or tied.

    A model that `pairwise` cannot tell from the best is tied too, so that the two never disagree.
    """
    scores, verdict = evaluation.scores, evaluation.verdict
    tied = set(tied_for_best(scores))
    if tied and verdict and verdict.best:
        pairs = pairwise(evaluation)
        tied |= set(pairs.loc[(pairs["model"] == verdict.best) & ~pairs["differs"].astype(bool), "other"])
        tied -= {name for name, model in verdict.models.items() if model.verdict == "worse_than_baseline"}
        beaten = verdict.models[verdict.best].wins
        tied = tied - set(scores.baselines) | {verdict.best} if beaten else tied | {verdict.baseline}
    return [name for name in scores.shown.order("skill") if name in tied]


def _shortened(losses: Floats, most: int) -> tuple[Floats, int]:
    """Means of so many neighbouring lines. They keep a test's answer, and keep it quick on millions of rows."""
    merged = -(-len(losses) // most)
    return losses[len(losses) % merged :].reshape(-1, merged, losses.shape[1]).mean(axis=1), merged


def _confidence_set(losses: Floats, block: int, seed: int) -> list[int]:
    from arch.bootstrap import MCS

    losses, merged = _shortened(losses, _MOST_BLOCKS)
    search = MCS(losses, LEVEL, _RESAMPLES, -(-block // merged), method="R", bootstrap="circular", seed=seed)
    with warnings.catch_warnings(action="ignore"):
        search.compute()
    return list(search.included) or [0]


def pairwise(evaluation: Evaluation) -> pd.DataFrame:
    """A row for each pair among the models and the best baseline, the better one first.

    It has `model`, `other`, `gain` (the share of the other's loss that is removed), `p_value`, `differs`, and on time
    data `diebold_mariano`. A model and the baseline differ only if the verdict says so, whose p-value they take.
    """
    scores, judged = evaluation.scores, evaluation.verdict.models if evaluation.verdict else {}
    sample = Observations(scores.results, judged_cells(scores))
    names = [name for name in _compared(scores) if name in judged or name == scores.best_baseline]
    series = {name: sample.series(scaled_loss(scores, name)) for name in names} if sample.enough else {}
    losses = {name: sample.estimate_of(values) for name, values in series.items()}
    kept = {name: 1 - scores.skill(name) for name in series}
    pairs = list(combinations(series, 2))
    of_models = [(a, b) for a, b in pairs if a in judged and b in judged]
    two_sided = [min(p_higher(losses[b], losses[a]), p_higher(losses[a], losses[b])) for a, b in of_models]
    tests = {pair: (p, p <= LEVEL) for pair, p in zip(of_models, holm(np.array(two_sided)).tolist(), strict=True)}
    for name, own in judged.items():
        tests[name, scores.best_baseline] = own.p_value, own.wins
        tests[scores.best_baseline, name] = own.p_worse, own.verdict == "worse_than_baseline"
    table = pd.DataFrame(pairs, columns=["model", "other"]).assign(
        gain=1 - ratio(np.array([kept[a] for a, _ in pairs]), np.array([kept[b] for _, b in pairs])),
        p_value=[tests[pair][0] for pair in pairs],
        differs=[tests[pair][1] for pair in pairs],
    )
    if sample.unit == "time":
        table["diebold_mariano"] = [
            1.0 if same_forecast(losses[a], losses[b]) else _diebold_mariano(series[a], series[b], sample.horizon)
            for a, b in pairs
        ]
    return table


def _diebold_mariano(losses: Floats, others: Floats, horizon: int) -> float:
    from statsmodels.tsa.stattools import diebold_mariano_test

    both, merged = _shortened(np.column_stack([losses, others]) / others.mean(), _MOST_TIMES)
    # The absolute error of a loss against zero is that loss.
    test = diebold_mariano_test(
        np.zeros(len(both)), *both.T, criterion="mad", horizon=-(-horizon // merged), harvey_adj=True
    )
    return float(test.pvalue)


def direction(evaluation: Evaluation) -> pd.DataFrame:
    """A row for each model: `model`, `right` and `by_chance` (shares of rows), `p_value`, `better_than_chance`.

    Empty where the target has no up and down.
    """
    scores, results, tested = evaluation.scores, evaluation.results, evaluation.results.tested
    cells = judged_cells(scores)
    sample, counted = Observations(results, cells), np.repeat(cells, results.plan.test_rows)
    reference_value = 0.5 if results.classes else tested.reference_value
    went_up = tested.actual > reference_value
    has_direction = results.plan.timed and len(results.classes) in (0, 2) and 0 < went_up[counted].sum() < counted.sum()
    rows = []
    for name in scores.order("skill") if has_direction else ():
        if name in scores.ranked:
            called_up = results.model(name).predicted > reference_value
            up, called = went_up[counted].mean(), called_up[counted].mean()
            agreement = sample.estimate((went_up - up) * (called_up - called))
            right, by_chance = (went_up == called_up)[counted].mean(), up * called + (1 - up) * (1 - called)
            rows.append((name, right, by_chance, agreement.p_above_zero(1.0) if sample.enough else np.nan))
    table = pd.DataFrame(rows, columns=["model", "right", "by_chance", "p_value"])
    p_values = holm(table["p_value"].to_numpy(dtype=np.float64))
    # A simple rule may call the direction just as well, so only a model with a signal gets the credit.
    judged = evaluation.verdict.models if evaluation.verdict else {}
    has_signal = np.array([name in judged and judged[name].has_signal for name in table["model"]], dtype=bool)
    return table.assign(p_value=p_values, better_than_chance=(p_values <= LEVEL) & has_signal)


def symbol_verdicts(scores: Scores) -> pd.DataFrame:
    """A row for each symbol and ranked model: `symbol`, `model`, `skill`, `p_value`, `verdict`."""
    results, names = scores.results, scores.ranked
    symbols, cells = results.plan.symbols, judged_cells(scores)
    bars = results.study.target.wait.span.rough_bars(results.info.spacing)
    horizon = min(results.info.horizon_ticks, bars)
    samples = {at: Observations(results, cells & (results.symbol_of_cell == at), horizon) for at in range(len(symbols))}
    samples = {at: sample for at, sample in samples.items() if sample.enough}
    losses = {}
    rivals = {name: hurdles(scores, name) for name in names}
    for name in {*names, *scores.baselines}.union(*rivals.values()):
        by_entry = scaled_loss(scores, name)
        losses[name] = {at: sample.estimate(by_entry) for at, sample in samples.items()}
    p_values = np.full((len(symbols), len(names), 2), np.nan)
    for at in samples:
        best = min((losses[name][at] for name in scores.baselines), key=lambda loss: loss.mean)
        for position, name in enumerate(names):
            own, kept = losses[name][at], 1 - least_gain(results)
            leads = (losses[each][at].minus(own, 1 / kept).p_above_zero(losses[each][at].mean) for each in rivals[name])
            p_values[at, position] = max(leads), p_higher(own, best)
    better, worse = (holm(side) for side in p_values.reshape(-1, 2).T)
    skills = np.array([scores.by_symbol(name, "skill") for name in names]).T.ravel()
    codes = [verdict_code(results, *each) for each in zip(skills, skills, better, worse, strict=True)]
    return pd.DataFrame(
        {
            "symbol": np.repeat(symbols, len(names)),
            "model": np.tile(names, len(symbols)),
            "skill": skills,
            "p_value": np.where(np.array(codes) == "worse_than_baseline", worse, better),
            "verdict": codes,
        }
    )


def _compared(scores: Scores) -> list[str]:
    return [name for name in scores.order("skill") if name not in scores.apart]
