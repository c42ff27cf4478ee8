"""The final model: the pick, fitted on every labelled row, ready to predict the latest rows or those of a new file."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.core.threads import Item, Result, in_parallel
from engine.data.base.names import find_name
from engine.features.questions import question_of
from engine.models.baseline_inputs import baselines_for
from engine.models.build import require_consent, specs_for
from engine.models.intervals import has_intervals
from engine.models.spec import ModelSpec
from engine.run.runner import RunOptions
from engine.scoring.evaluation import Evaluation
from engine.scoring.picks import suggested_pick
from engine.splits.prepared import PreparedStudy
from engine.study.catalogue import BASELINE
from engine.workflow.forecast import Forecasts, latest_rows, origin_rows
from engine.workflow.horizon_model import HorizonModel
from engine.workflow.horizons import at_horizon, each_horizon
from engine.workflow.seal import status_of


def final_spec(prepared: PreparedStudy, pick: str, options: RunOptions) -> ModelSpec:
    """Gives the specification of a model or a baseline. Raises UserError while the holdout is sealed."""
    study = prepared.study
    specs = specs_for(study, prepared.labelled) + baselines_for(study, prepared.labelled, prepared.visible)
    name = find_name(pick, [spec.name for spec in specs], noun="model")
    held = status_of(prepared)
    # A holdout with no labelled row cannot be opened, and there is nothing in it to learn from.
    if held.state == "sealed" and next(each_horizon(prepared)).labelled.usable[~prepared.visible].any():
        raise UserError(
            "The holdout is still sealed, and the final model would learn from it. Open the holdout first, with your "
            "pick.",
            "holdout",
        )
    if held.state == "damaged":
        raise UserError(held.detail, "holdout")
    require_consent(study, options.trusted)
    return next(spec for spec in specs if spec.name == name)


def final_choices(prepared: PreparedStudy, evaluation: Evaluation) -> list[str]:
    """Gives the models and baselines that can be the final model: the holdout's pick first, or else the suggested."""
    held, scores = status_of(prepared), evaluation.scores
    names = (*held.free_picks, *(look.pick for look in held.looks), suggested_pick(evaluation), *scores.order("skill"))
    return [name for name in dict.fromkeys(names) if name in scores.names]


def needs_validation(prepared: PreparedStudy, spec: ModelSpec) -> bool:
    """Whether the pick's intervals or threshold come from validation. Smoothing has its errors from the history."""
    return not (
        spec.traits is BASELINE and spec.kind == "smoothing" and has_intervals(prepared.study, prepared.labelled)
    )


class FinalModel:
    """Making one has the workers fit it, for each horizon. Raises UserError if every fit of a horizon fails."""

    def __init__(
        self,
        prepared: PreparedStudy,
        evaluation: Evaluation | None,
        spec: ModelSpec,
        options: RunOptions,
        progress: Progress,
    ) -> None:
        """`evaluation` may be None unless the pick `needs_validation`."""
        self.prepared = replace(prepared, labelled=prepared.labelled.unsealed)
        self.evaluation, self.spec, self.options = evaluation, spec, options
        names = prepared.study.target.horizons or ("",)
        count, results = len(names), evaluation.results if evaluation else None
        if not needs_validation(prepared, spec):
            # Smoothing reads no feature, so none is built for each horizon.
            bare = {"features": {}, "preparation.on_smoothing": False}
            results, prepared = None, replace(prepared, study=prepared.study.changed(bare)) if count > 1 else prepared

        def fitted(at: int) -> HorizonModel:
            # The plan puts classes in their order, and does nothing else for a final model.
            one = at_horizon(prepared, names[at], own_plan=bool(prepared.labelled.classes))
            part = progress.part(at, count, "Final model")
            return HorizonModel(one, results and results.at_horizon(at), spec, options, part)

        # The first comes alone, since it makes smoothing's forecasts for them all.
        self.horizons = [fitted(0), *self._each(fitted, range(1, count))]
        """Shortest first."""

    def latest(self, progress: Progress) -> Forecasts:
        """Predicts the study's own latest rows; with several horizons, each from every series' last known value."""
        labelled = self.horizons[0].prepared.labelled
        rows = latest_rows(labelled)
        if len(self.horizons) > 1:
            rows = origin_rows(labelled)
        elif labelled.is_level and question_of(self.prepared.study) == "forecast":
            # Later rows only hold what is known ahead.
            origins = origin_rows(labelled)
            rows = np.union1d(rows[rows <= origins[labelled.table.symbol_of_row[rows]]], origins)
        return Forecasts.joined(self._each(lambda model: model.predict_own(rows, progress), self.horizons))

    def _each(self, work: Callable[[Item], Result], horizons: Iterable[Item]) -> list[Result]:
        """A baseline needs no workers, so its horizons share the cores."""
        if self.spec.traits is BASELINE:
            return [made for _, made in in_parallel(work, horizons)]
        return list(map(work, horizons))
