"""Scores of a run, for any metric, computed on request from its predictions."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, ratio
from engine.core.findings import counted
from engine.features.suited import suits
from engine.results.results import Results, Status
from engine.scoring.metrics import METRICS, OF_ONE_CLASS, compute_scores, metrics_for
from engine.scoring.predictions import Actuals, Predictions
from engine.study.catalogue import BASELINES
from engine.study.titles import model_title

Part = Literal["test", "train"]
MOST_FAILED = 0.25
"""A model that fails on more than this share of the test rows is shown apart."""


@dataclass(frozen=True)
class FoldSummary:
    """A model's fold scores in brief. The deviation is the sample one."""

    mean: float
    sd: float
    worst: float
    undefined: int
    """How many of its cells have no defined score."""


def score(results: Results) -> Scores:
    return Scores(results)


class Scores:
    def __init__(self, results: Results) -> None:
        self.results = results
        tested = results.tested
        self.actuals = Actuals(tested.actual, tested.reference_value, tested.bounds, len(results.classes))
        self._models = {model.name: model for model in results.models}
        self._cells: dict[tuple[str, str, Part], Floats] = {}
        self.names = list(self._models)
        self.baselines = [model.name for model in results.models if model.is_baseline]
        self.simple_rules = [name for name in self.baselines if name in BASELINES]
        """The built-in baselines, without the study's own models that must be beaten."""
        self.metrics = metrics_for(bool(results.classes))
        self.is_panel = len(results.plan.symbols) > 1
        self._skill_against = self.baselines

    @cached_property
    def shown(self) -> Scores:
        """These scores as people see them side by side: every skill is against the one `best_baseline`.

        Here, as the verdict needs, each fold or series has its own best. What means nothing for returns is left out.
        """
        best, study = self.best_baseline, self.results.study
        shown = self.against(best)
        shown.names = [
            name for name in self.names if name == best or name not in self.simple_rules or suits(study, name)
        ]
        shown.metrics = [name for name in self.metrics if name == study.metric or suits(study, name)]
        shown.shown = shown
        return shown

    def against(self, baseline: str) -> Scores:
        """These scores with every skill against one baseline."""
        scores = copy(self)
        scores._skill_against = [baseline]
        scores._cells = {key: values for key, values in self._cells.copy().items() if key[1] != "skill"}
        return scores

    def metric_or_skill(self, metric: str) -> str:
        return metric if metric in self.metrics else "skill"

    # Which rows count

    @cached_property
    def apart(self) -> list[str]:
        """Models that failed too widely to be ranked: leaving their rows out would shrink everyone's."""
        rows = self.results.plan.test_rows
        return [
            model.name
            for model in self.results.models
            if not model.is_baseline
            and rows[model.status == Status.FAILED].sum() > MOST_FAILED * rows[model.status != Status.SKIPPED].sum()
        ]

    @cached_property
    def ranked(self) -> list[str]:
        """The study's models that are not apart."""
        return [name for name in self.names if name not in self.apart and name not in self.baselines]

    @cached_property
    def common(self) -> Bools:
        """By cell: every baseline has predictions, and no ranked model failed."""
        common = np.logical_and.reduce([self._models[name].status == Status.OK for name in self.baselines])
        for name in self.ranked:
            common &= self._models[name].status != Status.FAILED
        return np.asarray(common)

    def counted_cells(self, model: str) -> Bools:
        """By cell: what this model's combined scores rest on. In a complete run, the same for all ranked models."""
        return np.asarray(self.common & (self._models[model].status == Status.OK))

    @property
    def left_out(self) -> str:
        """What the ranking omits, in a sentence or two, or ""."""
        rows = self.results.plan.test_rows
        lost = (self._models[self.simple_rules[0]].status == Status.OK) & ~self.common
        sentences = [f"{model_title(name)} failed too often to be ranked." for name in self.apart]
        if lost.any() and self.results.complete:
            sentences.insert(
                0,
                f"The ranking leaves out {counted(int(rows[lost].sum()), 'test row')} in "
                f"{counted(int(lost.sum()), 'fit' if self.is_panel else 'fold')}, where a model failed.",
            )
        return " ".join(sentences)

    # Scores by row and by cell

    def predictions(self, model: str) -> Predictions:
        result = self._models[model]
        return Predictions(self.actuals, result.predicted, result.probabilities)

    @cached_property
    def scale(self) -> Floats:
        """By cell: what losses are divided by, so that symbols can be combined. One series needs none."""
        if not self.is_panel:
            return np.ones(len(self.results.plan.skip))
        losses = np.array([self.cells(name, "loss", "train") for name in self.simple_rules])
        # A baseline that is perfect on the training rows, to rounding, gives no scale.
        return np.asarray(np.fmin.reduce(np.where(losses > 1e-20 * np.fmax.reduce(losses), losses, np.nan)))

    def cells(self, model: str, metric: str, part: Part = "test") -> Floats:
        """By cell, NaN where undefined or not fitted. Also takes `loss`, and class scores such as `precision:0`."""
        self.compute(model, [metric], part)
        return self._cells[model, metric, part]

    def compute(self, model: str, metrics: list[str], part: Part = "test") -> None:
        """Several metrics cost less together than one by one."""
        result, metrics = self._models[model], [each for each in metrics if (model, each, part) not in self._cells]
        of_rows = [metric for metric in metrics if metric not in ("skill", "mase")] if part == "test" else []
        computed = compute_scores(of_rows, self.predictions(model))
        for metric in [*of_rows, *(each for each in metrics if each not in computed)]:
            if metric == "skill":
                best = np.minimum.reduce([self.cells(name, "loss", part) for name in self._skill_against])
                values = _skill(self.cells(model, "loss", part), best, self._worst_baseline_loss(part))
            elif metric == "mase":
                values = ratio(self.cells(model, "mae", part), self.results.mase_scale)
            elif part == "train":
                values = result.train_scores.get(metric, np.full(len(result.status), np.nan))
            else:
                values = computed[metric]
            self._cells[model, metric, part] = np.where(result.status == Status.OK, values, np.nan)

    def _worst_baseline_loss(self, part: Part) -> Floats:
        return np.asarray(np.maximum.reduce([self.cells(name, "loss", part) for name in self.baselines]))

    def confusion(self, model: str, cells: Bools | None = None) -> Ints:
        """Counts, with actual classes in rows and predicted ones in columns."""
        classes, result = len(self.results.classes), self._models[model]
        chosen = (result.status == Status.OK) & (True if cells is None else cells)
        entries = np.repeat(chosen, self.actuals.rows)
        pairs = self.actuals.codes[entries] * classes + result.predicted[entries].astype(np.int64)
        return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)

    # Scores combined over cells

    @cached_property
    def best_baseline(self) -> str:
        """The one with the least scaled loss; of equals, the first."""
        whole = np.zeros(len(self.common), dtype=np.int64)
        losses = np.array(
            [self._totals(name, whole, 1, self.common, "test")(name, "loss", 2)[0] for name in self.baselines]
        )
        return self.baselines[int(np.argmax(losses <= losses.min() * (1 + 1e-9)))]

    def is_relative(self, metric: str) -> bool:
        """Whether scores that combine symbols are shown relative to the best baseline's."""
        return self.is_panel and bool(METRICS[metric].power)

    def title(self, metric: str, symbol: int | None = None) -> str:
        """The metric's heading, for one symbol's scores or for those that combine all."""
        if metric in OF_ONE_CLASS and len(self.results.classes) == 2:
            return f"{METRICS[metric].title} of {self.results.classes[1]}"
        return METRICS[metric].title + " ÷ baseline’s" * (symbol is None and self.is_relative(metric))

    def skill(self, model: str) -> float:
        """The headline, over all counted rows. Undefined for a model that is apart."""
        return np.nan if model in self.apart else self.overall(model, "skill")

    def overall(self, model: str, metric: str, part: Part = "test", cells: Bools | None = None) -> float:
        """One score over all counted cells, or over those of them in `cells`."""
        groups = np.zeros(len(self.common), dtype=np.int64)
        return float(self._combine(model, metric, part, groups, 1, self.is_relative(metric), cells)[0])

    def by_fold(self, model: str, metric: str, part: Part = "test", symbol: int | None = None) -> Floats:
        """One score for each of the plan's folds, for one symbol or over all."""
        folds = self.results.plan.folds
        if symbol is not None:
            return self.cells(model, metric, part)[symbol * folds : (symbol + 1) * folds]
        return self._combine(model, metric, part, self.results.fold_of_cell, folds, self.is_relative(metric))

    def by_symbol(
        self, model: str, metric: str, part: Part = "test", relative: bool = False, cells: Bools | None = None
    ) -> Floats:
        """One score for each symbol, over its folds. With `relative`, errors are shares of the best baseline's."""
        symbols = len(self.results.plan.symbols)
        relative = relative and bool(METRICS[metric].power)
        return self._combine(model, metric, part, self.results.symbol_of_cell, symbols, relative, cells)

    def summary(self, model: str, metric: str, part: Part = "test", symbol: int | None = None) -> FoldSummary:
        """Over folds. A model that is apart has none over all symbols, since failing must not improve its mean."""
        values = self.by_fold(model, metric, part, symbol)
        values = values[np.isfinite(values)]
        own = self.counted_cells(model) & (True if symbol is None else self.results.symbol_of_cell == symbol)
        undefined = int(np.isnan(self.cells(model, metric, part)[own]).sum())
        if not len(values) or (model in self.apart and (symbol is None or not self.is_panel)):
            return FoldSummary(np.nan, np.nan, np.nan, undefined)
        sd = float(values.std(ddof=1)) if len(values) > 1 else np.nan
        worst = values.min() if METRICS[metric].higher_is_better else values.max()
        return FoldSummary(float(values.mean()), sd, float(worst), undefined)

    def order(self, metric: str) -> list[str]:
        """Models and baselines, best first, and those with no score last."""
        sign = -1 if METRICS[metric].higher_is_better else 1
        values = [self.skill(name) if metric == "skill" else self.summary(name, metric).mean for name in self.names]
        return [self.names[position] for position in np.argsort(sign * np.array(values), kind="stable")]

    def _combine(
        self, model: str, metric: str, part: Part, groups: Ints, count: int, relative: bool, cells: Bools | None = None
    ) -> Floats:
        counts = self.counted_cells(model) & (True if cells is None else cells)
        if metric == "skill":
            total = self._totals(model, groups, count, counts, part)
            losses = {name: total(name, "loss", 2) for name in self.baselines}
            best = np.minimum.reduce([losses[name] for name in self._skill_against])
            return _skill(total(model, "loss", 2), best, np.maximum.reduce(list(losses.values())))
        counts = counts & np.isfinite(self.cells(model, metric, part))
        total = self._totals(model, groups, count, counts, part)
        if relative:
            power = METRICS[metric].power
            return ratio(total(model, metric, power), total(self.best_baseline, metric, power))
        return ratio(total(model, metric, 0), np.bincount(groups[counts], self._rows(part)[counts], count))

    def _totals(
        self, model: str, groups: Ints, count: int, counts: Bools, part: Part
    ) -> Callable[[str, str, int], Floats]:
        """Sums of a score over the rows of each group, in units of the cell's scale."""
        counts = counts & np.isfinite(self.cells(model, "loss", part))

        def total(name: str, metric: str, power: int) -> Floats:
            weighted = self.cells(name, metric, part) * self._rows(part) / self.scale ** (power / 2)
            return np.bincount(groups[counts], weighted[counts], count).astype(np.float64)

        return total

    def _rows(self, part: Part) -> Ints:
        return self.results.plan.train_rows if part == "train" else self.results.plan.test_rows


def _skill(loss: Floats, best: Floats, worst: Floats) -> Floats:
    """Undefined where the best baseline is perfect to rounding, as on a constant symbol."""
    return 1 - ratio(loss, np.where(best > 1e-20 * worst, best, 0.0))
