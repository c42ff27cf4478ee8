"""Makes some of a run's fits again, in worker processes. They use the run's own rows, so never the holdout."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.explain.work import Refit, Work, attempt
from engine.findings import UserError, counted
from engine.fingerprint import fingerprint
from engine.models.dataset import Dataset
from engine.models.known import dataset_for
from engine.models.recipes import recipes_for, require_consent
from engine.models.tuning import chosen_params
from engine.results import Status
from engine.run.calls import run_calls
from engine.run.runner import RunOptions
from engine.run.schedule import all_cells, make_jobs
from engine.scoring.curves import chosen_cells
from engine.scoring.scores import Scores
from engine.setup import Setup
from engine.study import Study
from engine.watch import Watch

MOST_REFITS = 30


@dataclass(frozen=True, eq=False)
class Refits:
    data: Dataset
    chosen: list[Refit]
    available: int
    """How many fits there were to choose from."""

    @staticmethod
    def of(setup: Setup, scores: Scores, name: str, symbol: int | None, options: RunOptions) -> "Refits":
        """The model's scored fits, for one symbol or all. Of many, a seeded sample."""
        results, plan = scores.results, scores.results.plan
        study, model = results.study, results.model(name)
        if fingerprint(setup.table) != results.about.data_hash or _question(setup.study) != _question(study):
            raise UserError("The data or the settings have changed since these results were made. Run again first.")
        recipe = next((recipe for recipe in recipes_for(study, setup.problem) if recipe.name == name), None)
        if recipe is None or recipe.kind == "column":
            raise UserError(f"{name} learns nothing from the features, so there is nothing to explain.")
        if recipe.kind == "custom":
            require_consent(study, options.trusted)
        data, _ = dataset_for(study, setup.problem, plan.visible(len(setup.table)))
        scored = chosen_cells(results, symbol) & scores.counted_cells(name) & np.isfinite(scores.scale)
        weights = np.where(scored, 1 / scores.scale, 0.0)
        jobs = make_jobs(plan, data, [recipe], all_cells(plan, data))
        fits = [
            (job.share, positions)
            for job in jobs
            for positions in np.arange(len(job.share.cells)).reshape(job.fits, -1)
            if scored[job.share.cells[positions]].any()
        ]
        if not fits:
            raise UserError(f"{name} has no scored fit here to explain.")
        chosen = []
        for at in np.sort(np.random.default_rng(study.seed).permutation(len(fits))[:MOST_REFITS]):
            share = fits[at][0].part(fits[at][1])
            fitted_cell = share.cells[np.argmax(model.status[share.cells] == Status.OK)]
            losses = None if model.tuning_loss is None else model.tuning_loss[fitted_cell]
            chosen.append(Refit(recipe, chosen_params(recipe, losses), share, weights[share.cells]))
        return Refits(data, chosen, len(fits))

    @property
    def in_words(self) -> str:
        fits = counted(self.available, "fit")
        return fits if len(self.chosen) == self.available else f"a sample of {len(self.chosen)} of {fits}"

    def run(self, work: Work, options: RunOptions, watch: Watch) -> Floats:
        """The result of each, stacked. Raises Stopped."""
        calls = [partial(attempt, work, self.data, refit) for refit in self.chosen]
        return np.array(run_calls(calls, options.jobs, watch, "Fitting again", self.chosen[0].recipe.name))


def _question(study: Study) -> object:
    """What decides the features and labels."""
    return study.target, list(study.features.items()), study.preparation
