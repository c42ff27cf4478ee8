"""Makes some of a run's fits again, in worker processes. They use the run's own rows, so never the holdout."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import UserError, counted
from engine.core.progress import Progress
from engine.data.content_hash import content_hash
from engine.explain.work import ExplainJob, Refit, attempt
from engine.models.baseline_inputs import bare_dataset
from engine.models.build import require_consent, specs_for
from engine.models.dataset import Dataset
from engine.models.tuning import chosen_params
from engine.results.results import Status
from engine.run.parallel_map import parallel_map
from engine.run.runner import RunOptions
from engine.run.schedule import all_cells, make_jobs
from engine.scoring.curves import chosen_cells
from engine.scoring.scores import Scores
from engine.splits.prepared import PreparedStudy
from engine.study.study import Study
from engine.study.titles import model_title

MOST_REFITS = 30


@dataclass(frozen=True, eq=False)
class Refits:
    data: Dataset
    chosen: list[Refit]
    available: int
    """How many fits there were to choose from."""

    @staticmethod
    def of(prepared: PreparedStudy, scores: Scores, name: str, symbol: int | None, options: RunOptions) -> "Refits":
        """The model's scored fits, for one symbol or all. Of many, a seeded sample."""
        results, plan = scores.results, scores.results.plan
        study, model = results.study, results.model(name)
        if content_hash(prepared.table) != results.info.data_hash or _question(prepared.study) != _question(study):
            raise UserError("The data or the settings have changed since these results were made. Run again first.")
        spec = next((spec for spec in specs_for(study, prepared.labelled) if spec.name == name), None)
        if spec is None or not spec.traits.uses_features:
            raise UserError(f"{model_title(name)} learns nothing from the features, so there is nothing to explain.")
        if spec.traits.is_custom:
            require_consent(study, options.trusted)
        data = bare_dataset(study, prepared.labelled)
        scored = chosen_cells(results, symbol) & scores.counted_cells(name) & np.isfinite(scores.scale)
        weights = np.where(scored, 1 / scores.scale, 0.0)
        jobs = make_jobs(plan, data, [spec], all_cells(plan, data))
        fits = [
            (job.batch, positions)
            for job in jobs
            for positions in np.arange(len(job.batch.cells)).reshape(job.fits, -1)
            if scored[job.batch.cells[positions]].any()
        ]
        if not fits:
            raise UserError(f"{model_title(name)} has no scored fit here to explain.")
        chosen = []
        for at in np.sort(np.random.default_rng(study.seed).permutation(len(fits))[:MOST_REFITS]):
            batch = fits[at][0].part(fits[at][1])
            fitted_cell = batch.cells[np.argmax(model.status[batch.cells] == Status.OK)]
            losses = None if model.tuning_loss is None else model.tuning_loss[fitted_cell]
            chosen.append(Refit(spec, chosen_params(spec, losses), batch, weights[batch.cells]))
        return Refits(data, chosen, len(fits))

    @property
    def in_words(self) -> str:
        fits = counted(self.available, "fit")
        return fits if len(self.chosen) == self.available else f"a sample of {len(self.chosen)} of {fits}"

    def run(self, work: ExplainJob, options: RunOptions, progress: Progress) -> Floats:
        """The result of each, stacked. Raises Stopped."""
        calls = [partial(attempt, work, self.data, refit) for refit in self.chosen]
        return np.array(parallel_map(calls, options.jobs, progress, "Fitting again", self.chosen[0].spec.name))


def _question(study: Study) -> object:
    """What decides the features and labels."""
    return study.target, list(study.features.items()), list(study.columns.items()), study.preparation, study.imputes
