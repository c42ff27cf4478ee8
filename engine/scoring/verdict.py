"""Whether each model beats the baselines, and how sure that is."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Bools, Floats, spread_over
from engine.core.findings import Finding
from engine.results.results import Results
from engine.scoring import verdict_words as words
from engine.scoring.changes import CHANCE_DRIFT, changes_p_value
from engine.scoring.hurdles import BEST_OF_EACH, hurdles, least_gain, scaled_loss
from engine.scoring.influence import Influence, influences
from engine.scoring.model_verdict import ModelVerdict, VerdictCode
from engine.scoring.power import detectable_skill
from engine.scoring.scores import Scores
from engine.scoring.signal import signal_p_values
from engine.scoring.significance import LEVEL, Estimate, Observations, holm, p_higher, p_lower, share_interval
from engine.scoring.size import error_sentence, in_use_sentence

_LARGEST_LEAD = 5
"""In mean losses of the best baseline."""


@dataclass(frozen=True)
class Verdict:
    verdict: VerdictCode
    """Of the run as a whole."""
    headline: str
    models: Mapping[str, ModelVerdict]
    """The study's models, most skilful first. Baselines have no verdict."""
    best: str | None
    """The most skilful model that beats the baselines, or else the most skilful."""
    baseline: str
    """The best one."""
    detectable: float
    """The smallest true improvement that one of the models would have shown four times in five."""
    size: str
    """The best model's errors in the user's own units, beside the baseline's, in a sentence."""
    signal: str
    """Whether a model holds information that the baselines lack, in a sentence or two."""
    method: str
    """The test, in a sentence."""
    variants: int
    variants_note: str
    """How many variants were tried on this data, and what that does to the evidence. Empty without a history."""
    findings: tuple[Finding, ...] = ()
    """The few rows, or the one symbol, that decide it."""

    @property
    def answer_and_rest(self) -> tuple[str, str]:
        """The headline's first sentence, with any advice to use the baseline, and what follows."""
        answer, *rest = re.split(r"(?<=\.) (?!Use that\.)", self.headline, maxsplit=1)
        return answer, "".join(rest)


def judge(results: Results, scores: Scores, cells: Bools | None = None, only: str | None = None) -> Verdict:
    """Judges a complete run. `cells` and `only` narrow it to some cells and to a model that was named beforehand."""
    names = [only] if only else [name for name in scores.names if name not in scores.baselines]
    cells = judged_cells(scores, cells)
    sample = Observations(results, cells)
    tested = [name for name in names if scores.counted_cells(name)[cells].all() and name not in scores.apart]
    skills = {name: scores.overall(name, "skill", cells=cells) if name in tested else np.nan for name in names}
    names.sort(key=lambda name: np.nan_to_num(-skills[name], nan=np.inf))
    unjudged: VerdictCode = "leaky" if results.leaky else "too_little_data"
    models = {name: ModelVerdict(name, unjudged, skills[name]) for name in names}
    baseline, detectable = scores.best_baseline, np.nan
    if sample.enough and tested:
        comparison = _Comparison(
            results, scores, cells, sample, {name: skills[name] for name in names if name in tested}
        )
        models |= comparison.verdicts()
        baseline, detectable = comparison.baseline, comparison.detectable()
    ranked = [models[name] for name in names if name in tested]
    best = next((model for model in ranked if model.wins), ranked[0] if ranked else None)
    decided_by = () if results.leaky or (best and best.wins) else (model.decided_by for model in ranked)
    variants = 0 if only else results.info.variants
    size = error_sentence(scores, best.name, baseline) if best and not only else ""
    if size and words.recommends_baseline(results, best):
        size = in_use_sentence(scores, baseline)
    return Verdict(
        verdict=best.verdict if best else unjudged,
        headline=words.headline(results, sample, ranked, best, baseline, detectable, variants),
        models=models,
        best=best.name if best else None,
        baseline=baseline,
        detectable=detectable,
        size=size,
        signal=words.signal(results, ranked),
        method=words.method(sample, scores.is_panel, len(tested), least_gain(results)) + words.about_order(results),
        variants=variants,
        variants_note=words.variants_note(best, variants, len(names)),
        findings=tuple(filter(None, decided_by))[:1],
    )


def judged_cells(scores: Scores, cells: Bools | None = None) -> Bools:
    """The cells, of all or of those given, in which every model can be compared with every baseline."""
    return np.asarray(scores.common & np.isfinite(scores.scale) & (True if cells is None else cells))


def same_forecast(loss: Estimate, other: Estimate) -> bool:
    """Whether two losses differ only by rounding."""
    return p_lower(loss, other) == p_lower(other, loss) == 1


def verdict_code(results: Results, skill: float, high: float, p_better: float, p_worse: float) -> VerdictCode:
    """The test weighs times alike and the skill weighs rows alike: a verdict needs both to point the same way."""
    if results.leaky:
        return "leaky"
    if np.isnan(p_better):
        return "too_little_data"
    if p_better <= LEVEL and skill > 0:
        return "unconfirmed" if results.unconfirmed else "beats_baseline"
    return "worse_than_baseline" if p_worse <= LEVEL and not high >= 0 else "no_evidence"


class _Comparison:
    """The tests of some models against all that they must beat. `skills` has the most skilful first."""

    def __init__(
        self, results: Results, scores: Scores, cells: Bools, sample: Observations, skills: Mapping[str, float]
    ) -> None:
        self._results, self._scores, self._cells, self._sample, self._skills = results, scores, cells, sample, skills
        self._rivals = {name: hurdles(scores, name) for name in skills}
        self._series = {
            name: sample.series(scaled_loss(scores, name)) for name in set(skills).union(*self._rivals.values())
        }
        self._losses = {name: sample.estimate_of(series) for name, series in self._series.items()}
        own = [round(scores.overall(name, "skill", cells=cells), 9) for name in scores.baselines]
        self.baseline = scores.best_baseline if np.isnan(own).any() else scores.baselines[int(np.argmax(own))]

    def verdicts(self) -> dict[str, ModelVerdict]:
        names, best = list(self._skills), self._losses[self.baseline]
        changes = np.array([changes_p_value(self._scores, self._cells, name) for name in names])
        tests = [self._robust_test(name, p_changes) for name, p_changes in zip(names, changes.tolist(), strict=True)]
        better = holm(np.array([test.p_alone for test in tests]))
        worse = holm(np.array([p_higher(self._losses[name], best) for name in names]))
        # A lower error is itself information that the baselines lack.
        signals = np.minimum(holm(np.maximum(signal_p_values(self._scores, self._sample, names), changes)), better)
        whole, verdicts = self._sample.by_rows(self._series[self.baseline]), {}
        for test, p_value, p_worse, signal_p in zip(tests, better.tolist(), worse, signals.tolist(), strict=True):
            low = high = np.nan
            if not np.isnan(test.skill):
                below, above = share_interval(whole.minus(self._sample.by_rows(self._series[test.name])), whole)
                low, high = test.skill + below, min(test.skill + above, 1.0)
            code = verdict_code(self._results, test.skill, high, p_value, p_worse)
            verdicts[test.name] = replace(
                test, verdict=code, low=low, high=high, p_value=p_value, p_worse=float(p_worse), signal_p=signal_p
            )
        return verdicts

    def detectable(self) -> float:
        best, models = self._losses[self.baseline], len(self._skills)
        each = [
            detectable_skill(self._scores, self._sample, name, self.baseline, (self._losses[name], best), models)
            for name in self._skills
            if not same_forecast(self._losses[name], best)
        ]
        return float(np.fmin.reduce([np.nan, *each]))

    def _robust_test(self, model: str, p_changes: float) -> ModelVerdict:
        """The uncorrected test. A win must hold without any dominant rows or symbol, but removing them awards none."""
        p_value, hardest = self._test(model, self._series)
        test = ModelVerdict(model, "no_evidence", self._skills[model], p_alone=max(p_value, p_changes), hardest=hardest)
        if p_changes > max(p_value, LEVEL):
            return replace(test, hardest=CHANCE_DRIFT)
        if p_value <= LEVEL and self._loses_on_every_series(model):
            return replace(test, p_alone=1.0, hardest=BEST_OF_EACH)
        if p_value <= LEVEL and not test.skill > self._luck:
            return replace(test, p_alone=1.0)
        strict = LEVEL / len(self._skills)
        for influence in influences(self._results, self._counted_loss(model), self._counted_loss(hardest)):
            without, _ = self._test(model, self._series_without(model, influence))
            if min(p_value, without) <= strict and max(p_value, without) > LEVEL and not test.decided_by:
                test = replace(test, decided_by=words.decided_by(model, influence, wins_with=p_value < without))
            test = replace(test, p_alone=max(test.p_alone, without))
        return test

    def _test(self, model: str, series: Mapping[str, Floats]) -> tuple[float, str]:
        """The largest p-value over the model's rivals, and the rival that gives it."""
        loss, rivals = self._sample.estimate_of(series[model] / (1 - least_gain(self._results))), self._rivals[model]
        best = min(rivals, key=lambda rival: series[rival].mean())
        # A rival's own blunders add variance, and would make it harder to beat. Capping them can only flatter it.
        cap = series[model] + _LARGEST_LEAD * series[best].mean()
        p_values = {}
        for rival in rivals:
            views = [series[rival]] + [np.minimum(series[rival], cap)] * (rival != best)
            p_values[rival] = min(p_lower(loss, self._sample.estimate_of(view)) for view in views)
        return max(p_values.values()), max(p_values, key=p_values.__getitem__)

    def _loses_on_every_series(self, model: str) -> bool:
        """The rule that was best on a series' training rows need not be the best on its tests."""
        scores = self._scores
        return scores.is_panel and not (scores.by_symbol(model, "skill", cells=self._cells) > 0).any()

    @property
    def _luck(self) -> float:
        """The skill that comes from a luckier estimate of one parameter, in a model that only repeats a baseline."""
        plan = self._results.plan
        rows = (plan.train_rows * self._cells).reshape(-1, plan.folds).sum(axis=0)
        return float(np.mean(1 / rows[rows > 0]))

    def _counted_loss(self, name: str) -> Floats:
        return np.where(spread_over(self._cells, self._results.tested.bounds), scaled_loss(self._scores, name), 0.0)

    def _series_without(self, model: str, influence: Influence) -> dict[str, Floats]:
        series = {}
        for name in (model, *self._rivals[model]):
            loss = scaled_loss(self._scores, name)
            loss[influence.entries] = 0.0
            series[name] = self._sample.series(loss)
        return series
