"""What a run of the chosen models will involve. It is worked out off the UI thread."""

from dataclasses import dataclass

from engine.findings import UserError, counted
from engine.models.catalogue import KINDS
from engine.models.known import dataset_for
from engine.models.recipe import BadSettings
from engine.models.recipes import recipes_for
from engine.number_text import format_duration
from engine.run.estimate import estimate_seconds
from engine.setup import Setup
from engine.splits.describe import count_fits


@dataclass(frozen=True)
class Outlook:
    sentence: str = ""
    baselines: tuple[str, ...] = ()
    error: UserError | None = None
    """Why the models cannot run."""


def outlook_for(setup: Setup, jobs: int | None) -> Outlook:
    study = setup.study
    without_models = study.model_copy(update={"models": ()})
    baselines = tuple(dataset_for(without_models, setup.problem, setup.visible, forecasts=False)[1])
    size = f"{counted(len(study.models), 'model')}, {counted(count_fits(study, setup.plan), 'fit')}"
    try:
        _check_parameter_names(setup)
        return Outlook(f"{size}: about {format_duration(estimate_seconds(setup, jobs))}", baselines)
    except UserError as error:
        return Outlook(size, baselines, error)


def _check_parameter_names(setup: Setup) -> None:
    """A custom class is left alone: only a run, with the user's consent, imports one."""
    for position, recipe in enumerate(recipes_for(setup.study, setup.problem)):
        model, kind = setup.study.models[position], KINDS[recipe.kind]
        if kind.regressor or kind.classifier:
            try:
                if {*model.params, *model.tune} - {param.name for param in kind.params}:
                    recipe.build(recipe.candidates[0] if recipe.candidates else {}, rows=1)
            except BadSettings as error:
                raise UserError(f"{error}.", f"models.{position}.params") from error
