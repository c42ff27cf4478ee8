"""Which baselines a study has, and the dataset with the forecasts that they make from what was known at each row."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.core.arrays import Bools, Floats, group_sums, last_where, ratio
from engine.core.kept import kept
from engine.core.lengths import Length, Span
from engine.data.table import column_values
from engine.features.build import publication_delays
from engine.features.functions import mean_across
from engine.features.labelled import LabelledData, settled
from engine.features.panel import Panel
from engine.features.questions import question_of
from engine.features.target_kinds import kind_of
from engine.models.columns import column_predictions
from engine.models.dataset import Dataset
from engine.models.error_scale import ErrorScale, trust_by_age
from engine.models.naive import first_unknown, latest_label, latest_level, seasonal_naive
from engine.models.recent import recent_mean
from engine.models.season import own_season, season_of
from engine.models.smoothing.levels import history_of, smoothed_levels
from engine.models.smoothing.steps import Steps
from engine.models.spec import ModelSpec
from engine.splits.holdout import group_codes
from engine.study.catalogue import BASELINE
from engine.study.study import Study

_MOST_SMOOTHED_AHEAD = 2_000_000


def baselines_for(study: Study, labelled: LabelledData, visible: Bools) -> list[ModelSpec]:
    """Returns the baselines that apply, without making their forecasts. `visible` excludes the holdout."""
    return _Baselines(study, labelled, visible).specs()


def smooth_ahead(study: Study, labelled: LabelledData) -> None:
    """Makes and keeps smoothing's forecasts of the target column, if a run will want them and that is brief."""
    baselines = _Baselines(study, labelled, np.ones(len(labelled.table), dtype=bool))
    if baselines.smooths_levels and len(labelled.table) * len(study.target.horizons) <= _MOST_SMOOTHED_AHEAD:
        smoothed_levels(study, labelled)


def bare_dataset(study: Study, labelled: LabelledData) -> Dataset:
    """Returns the dataset without the forecasts that need no fitting. It is enough to fit an estimator."""
    table, groups = labelled.table, group_codes(study, labelled.table)
    # Where whole symbols are left out of training, a tested one has no scale of its own.
    unseen = groups is not None and bool((groups == groups[table.bounds[:-1]][table.symbol_of_row]).all())
    scale = error_scale(study, labelled) if study.preparation.on_smoothing and _is_quantity(labelled) else None
    trust = trust_by_age(labelled) if scale else None
    return Dataset(
        features=scale.relative_features(labelled, trust) if scale and trust is not None else labelled.features,
        base=scale.smoothing if scale else None,
        unit=scale.unit if scale else None,
        trust=trust,
        floor=least_forecasts(study, labelled),
        labels=labelled.labels,
        usable_rows=np.flatnonzero(labelled.usable),
        symbol_bounds=table.bounds,
        categorical=tuple(sorted(labelled.categories)),
        impute=study.imputes,
        marks_blanks=not table.is_series,
        has_blanks=not study.imputes or bool(np.isnan(labelled.features.sum())),
        classes=len(labelled.classes),
        is_level=labelled.is_level and not (unseen or scale),
        times=table.time,
        label_end=None if table.time is None else labelled.label_end,
        groups=groups,
        reference_value=np.full(len(table), 0.0 if table.is_series else np.nan),
        ready_made={},
    )


def error_scale(study: Study, labelled: LabelledData) -> ErrorScale:
    """Returns smoothing's forecast of each label of a series of numbers, with its typical error."""

    def made() -> ErrorScale:
        baselines = _Baselines(study, labelled, np.ones(len(labelled.table), dtype=bool))
        smoothing = baselines.smoothing()
        if baselines.is_move and not baselines.delay and labelled.present is not None:
            smoothing = kind_of(study.target).from_level(labelled.present, smoothing)
        return ErrorScale.of(labelled, smoothing, baselines.no_change)

    return kept(labelled, "error scale", made, own_season(study, labelled.table))


def least_forecasts(study: Study, labelled: LabelledData) -> Floats | None:
    """Returns each row's least forecast of a quantity: 0 until its series has had a negative value. Else None."""
    if not _is_quantity(labelled) or question_of(study) != "forecast":
        return None
    table = labelled.table
    return np.where(last_where(latest_level(labelled) < 0) < table.bounds[table.symbol_of_row], 0.0, -np.inf)


def _is_quantity(labelled: LabelledData) -> bool:
    return labelled.is_level and not labelled.classes


def dataset_with_columns(study: Study, labelled: LabelledData, visible: Bools) -> Dataset:
    """Returns the dataset that the study's own models need, with the predictions that stand in columns."""
    columns = {
        model.name: column_predictions(study, position, labelled, visible)
        for position, model in enumerate(study.models)
        if model.traits.is_ready_made and model.column
    }
    return replace(bare_dataset(study, labelled), ready_made=columns)


def dataset_for(
    study: Study, labelled: LabelledData, visible: Bools, only: str = ""
) -> tuple[Dataset, list[ModelSpec]]:
    """Returns the dataset that a run needs, or `only` one model, and the baselines. `visible` excludes the holdout."""
    data, baselines = dataset_with_columns(study, labelled, visible), _Baselines(study, labelled, visible)
    specs, reads_history = baselines.specs(), any(model.traits.reads_history for model in study.models)
    wanted = (spec for spec in specs if only in ("", spec.name))
    made = {spec.name: forecasts for spec in wanted if (forecasts := baselines.forecasts(spec.kind)) is not None}
    return replace(
        data,
        reference_value=baselines.no_change if any(spec.kind == "drift" for spec in specs) else data.reference_value,
        present=labelled.present if baselines.is_move and not baselines.delay else None,
        ready_made={**data.ready_made, **made},
        history=history_of(study, labelled, baselines.delay) if reads_history else None,
    ), specs


class _Baselines:
    def __init__(self, study: Study, labelled: LabelledData, visible: Bools) -> None:
        self._study, self._labelled, self._visible = study, labelled, visible
        self._table, self._kind = labelled.table, kind_of(study.target)
        self.delay = Length.parse(publication_delays(self._table, study).get(labelled.target_column, "0 bars")).span
        self.is_move = self._kind.is_own_return or bool(self._kind.classes)
        """Whether the label is a return, a direction or a barrier, so that a forecast of the level implies one."""
        of_column = labelled.is_level or self._kind.is_return or self.is_move
        self.smooths_levels = self._table.is_series and labelled.present is not None and of_column and not self.delay

    def specs(self) -> list[ModelSpec]:
        labelled, series = self._labelled, self._table.is_series
        # Under a publication delay, the level that a move starts from is not known yet.
        from_level = self.is_move and not self.delay
        smoothed = series and (from_level or not labelled.classes)
        applies = {
            "no_change": series,
            "drift": series and (labelled.is_level or self._looks_like_level()),
            "majority" if labelled.classes else "train_mean": True,
            "seasonal": series and self._season,
            "smoothing": smoothed,
            "mean_reversion": smoothed and (from_level or not (self.is_move or self._kind.is_return)),
            "seasonal_level": from_level and self._season,
            "recent_mean": self._table.time is not None and (not smoothed or len(labelled.classes) > 2),
        }
        taken = {model.name for model in self._study.models}
        return [
            ModelSpec(f"{kind}_baseline" if kind in taken else kind, kind, BASELINE, is_baseline=True)
            for kind, wanted in applies.items()
            if wanted
        ]

    def forecasts(self, kind: str) -> Floats | None:
        """None for a baseline that is made in each fold. Mean reversion gets the value that it starts from.

        For a move, the level baselines give levels.
        """
        labelled = self._labelled
        makers: dict[str, Callable[[], Floats]] = {
            "no_change": lambda: self.no_change,
            "mean_reversion": lambda: latest_level(labelled) if self.is_move else self.no_change,
            "seasonal": lambda: seasonal_naive(labelled, self._season, self.no_change, labelled.is_level),
            "seasonal_level": lambda: seasonal_naive(labelled, self._season, latest_level(labelled), of_level=True),
            "smoothing": self.smoothing,
            "recent_mean": lambda: recent_mean(labelled, self._visible),
        }
        return makers[kind]() if kind in makers else None

    @cached_property
    def _season(self) -> Span:
        return season_of(self._study, self._table, self._visible)

    @cached_property
    def no_change(self) -> Floats:
        if self._kind.is_return:
            return np.zeros(len(self._table))
        return latest_level(self._labelled) if self._labelled.is_level else latest_label(self._labelled)

    def smoothing(self) -> Floats:
        labelled, table = self._labelled, self._table
        if self.smooths_levels:
            assert labelled.present is not None
            levels = smoothed_levels(self._study, labelled)
            if not self._kind.crosses_symbols:
                return levels
            returns = self._kind.from_level(labelled.present, levels)
            return returns - mean_across(Panel(table), returns)
        steps = Steps(self._study, table)
        of_values, horizon = labelled.is_level or self.is_move, steps.count(labelled.horizon)
        values, known_at, wait = labelled.labels, labelled.label_end, horizon + steps.count(self.delay)
        if of_values:
            values, wait = column_values(table, labelled.target_column), wait - horizon
            at_once = self._study.target.model_copy(update={"horizon": "0 bars"})
            known_at = self._kind.label_end(Panel(table), values, at_once, self.delay)
        origins = np.minimum(steps.of_row - wait, steps.of_row[first_unknown(table, known_at)] - 1)
        # Under a delay, the present value has to be forecast too.
        made = steps.forecasts(values, origins, steps.of_row - origins + np.c_[[0, horizon] if of_values else [0]])
        return self._kind.from_level(made[0], made[1]) if of_values else np.asarray(made[0])

    def _looks_like_level(self) -> bool:
        """A ready-made label that stays nearer its last value than its mean, as a price does and a return does not."""
        labelled = self._labelled
        if labelled.classes or not self._kind.is_ready_made:
            return False
        bounds, latest = labelled.table.bounds, self.no_change
        counted = settled(labelled.table, labelled.label_end, self._visible) & ~np.isnan(labelled.labels + latest)

        def means(values: Floats) -> Floats:
            return ratio(group_sums(np.where(counted, values, 0.0), bounds), group_sums(counted, bounds))

        variance = means(np.square(labelled.labels - means(labelled.labels)[labelled.table.symbol_of_row]))
        steps = means(np.square(labelled.labels - latest))
        return bool((steps < variance).sum() > (steps >= variance).sum())
