"""What a run produces. It holds all that the scores, charts and reports need, so it outlives its data file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from engine.core.arrays import Codes, Floats, Ints
from engine.core.findings import Finding
from engine.results.rows import TestRows
from engine.splits.plan import Plan
from engine.study.study import Study


class Status(IntEnum):
    PENDING = 0
    OK = 1
    SKIPPED = 2
    FAILED = 3


@dataclass(frozen=True, eq=False)
class ModelResult:
    BY_ENTRY: ClassVar = ("predicted", "probabilities", "interval")

    name: str
    is_baseline: bool
    predicted: Floats
    """One for each entry of `TestRows`; NaN where the cell's status is not OK."""
    probabilities: Floats | None
    """Entries × classes, with any class weights undone."""
    status: Codes
    """A `Status` by cell."""
    train_scores: Mapping[str, Floats]
    """By metric name, then by cell. `loss` is the mean squared error, or the Brier score."""
    failures: Mapping[int, str] = field(default_factory=dict)
    """Why each failed cell failed."""
    candidates: tuple[Mapping[str, object], ...] = ()
    """The parameter values that tuning tried."""
    tuning_loss: Floats | None = None
    """Cells × candidates: the mean inner loss. Each cell chose its first lowest."""
    interval: Floats | None = None
    """Entries × 2: the lower and upper ends of the 90% prediction interval, where there is one."""


@dataclass(frozen=True)
class RunInfo:
    """The data and software behind a run."""

    data_hash: str
    rows: int
    usable_rows: int
    spacing: int
    """The usual microseconds between a symbol's rows."""
    horizon_ticks: int
    """The horizon in ticks of the clock; 0 for a same-time outcome."""
    versions: Mapping[str, str]
    started: str
    """ISO time."""
    seconds: float
    fitted: int
    reused: int
    """How many fits of the study's models were made now, and how many came from the store."""
    data_key: str = ""
    """The name under which the history keeps this data. Empty until the run is recorded."""
    variants: int = 0
    """How many variants had been tried on this data, this run's included."""
    pick: str = ""
    """In the results of an opened holdout, the model that was named beforehand."""


@dataclass(frozen=True, eq=False)
class Results:
    study: Study
    plan: Plan
    info: RunInfo
    classes: tuple[str, ...]
    """Empty for regression."""
    tested: TestRows
    mase_scale: Floats
    """By cell: the mean absolute change from one training label to the next."""
    models: tuple[ModelResult, ...]
    """The study's models, then the baselines."""
    findings: tuple[Finding, ...]
    live: "Results | None" = None
    """In an opened holdout: the results on the rows that arrived afterwards, once one of them has an outcome."""
    horizons: "tuple[Results, ...]" = ()
    """Where several horizons are stacked: each one's run, shortest first. Read them through `at_horizon`, since all
    but the first have given their entries to the stack."""
    pending_horizons: int = 0
    season_scale: Floats | None = None
    """By cell, for forecasts of a quantity: the training labels' mean absolute change over a season."""
    series_names: tuple[str, ...] = ()
    """A readable name for each series, where the data's text columns give one."""

    @property
    def series_titles(self) -> tuple[str, ...]:
        """Each series' readable name where the data has one, and otherwise its code."""
        return self.series_names or self.plan.symbols

    @property
    def by_horizon(self) -> "list[Results]":
        """An ordinary run's results for each horizon, shortest first."""
        return [self.at_horizon(position) for position in range(len(self.horizons) or 1)]

    def at_horizon(self, position: int) -> "Results":
        """Gives one horizon's results as those of an ordinary run. Results with one horizon are given as they are."""
        if self.tested.horizon is None:
            return self
        run = self.horizons[position]
        if not len(run.tested.row):
            run = run.with_entries(np.flatnonzero(self.tested.horizon == position % len(self.horizons)), self)
        models = zip(run.models, self.models, strict=True)
        return replace(
            run,
            study=self.study.at_horizon(run.study.target.horizons[0]),
            info=replace(self.info, horizon_ticks=run.info.horizon_ticks),
            models=tuple(replace(own, is_baseline=whole.is_baseline) for own, whole in models),
            findings=self.findings,
        )

    def with_entries(self, entries: Ints, source: "Results") -> "Results":
        """Gives these results with their test rows and predictions replaced by some entries of `source`."""

        def taken(arrays: TestRows | ModelResult) -> dict[str, Any]:
            values = {name: getattr(arrays, name) for name in arrays.BY_ENTRY}
            return {name: None if value is None else value.take(entries, axis=0) for name, value in values.items()}

        bounds = np.searchsorted(entries, source.tested.bounds)
        return replace(
            self,
            plan=replace(self.plan, test_rows=np.diff(bounds)),
            tested=replace(self.tested, bounds=bounds, prices=None, **taken(source.tested)),
            models=tuple(replace(own, **taken(other)) for own, other in zip(self.models, source.models, strict=True)),
        )

    @property
    def complete(self) -> bool:
        return not self.pending_horizons and not any((model.status == Status.PENDING).any() for model in self.models)

    @property
    def leaky(self) -> bool:
        return any(finding.severity == "leak" for finding in self.findings)

    @property
    def unconfirmed(self) -> list[Finding]:
        """The audit's open questions: inputs that are either a leak or very good."""
        return [finding for finding in self.findings if finding.code == "unconfirmed_feature"]

    @cached_property
    def symbol_of_cell(self) -> Ints:
        return np.arange(len(self.plan.skip)) // self.plan.folds

    @cached_property
    def fold_of_cell(self) -> Ints:
        return np.arange(len(self.plan.skip)) % self.plan.folds

    def model(self, name: str) -> ModelResult:
        return next(model for model in self.models if model.name == name)

    def reason(self, model: ModelResult, cell: int) -> str:
        """Why the model has no predictions in this cell, or ""."""
        return model.failures.get(cell) or self.plan.skip_reason(cell)
