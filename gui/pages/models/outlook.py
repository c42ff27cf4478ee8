"""What a run of the chosen models will involve. It is worked out off the UI thread."""

from dataclasses import dataclass, field

from engine.core.findings import Finding, UserError, counted
from engine.core.number_text import format_duration
from engine.features.prediction_columns import alignment_finding
from engine.models.baseline_inputs import baselines_for
from engine.models.build import specs_for
from engine.models.spec import BadSettings
from engine.run.estimate import estimate_seconds
from engine.splits.describe import count_fits
from engine.splits.prepared import PreparedStudy
from engine.study.catalogue import BASELINE_TITLES, BASELINES


@dataclass(frozen=True)
class Outlook:
    sentence: str = ""
    baselines: tuple[str, ...] = ()
    """A line for each."""
    findings: dict[str, Finding | None] = field(default_factory=dict)
    """By model name: the question of which date a column of predictions is for."""
    error: UserError | None = None
    """Why the models cannot run."""


def outlook_for(prepared: PreparedStudy, jobs: int | None) -> Outlook:
    """Returns what the Models page says of a run with so many workers."""
    study = prepared.study
    built_in = baselines_for(study, prepared.labelled, prepared.visible)
    baselines = (
        *(f"{BASELINE_TITLES[spec.kind]}: {BASELINES[spec.kind]}" for spec in built_in),
        *(f"{model.name}: Ticked as one that must be beaten." for model in study.models if model.must_beat),
    )
    findings = {
        model.name: alignment_finding(prepared.labelled, study, position, prepared.visible)
        for position, model in enumerate(study.models)
        if model.traits.is_ready_made
    }
    size = f"{counted(len(study.models), 'model')}, {counted(count_fits(study, prepared.plan), 'fit')}"
    try:
        _check_parameter_names(prepared)
        return Outlook(f"{size}: about {format_duration(estimate_seconds(prepared, jobs))}", baselines, findings)
    except UserError as error:
        return Outlook(size, baselines, findings, error)


def _check_parameter_names(prepared: PreparedStudy) -> None:
    """A custom class is left alone: only a run, with the user's consent, imports one."""
    for position, spec in enumerate(specs_for(prepared.study, prepared.labelled)):
        model, kind = prepared.study.models[position], spec.traits
        if kind.regressor or kind.classifier:
            try:
                if {*model.params, *model.tune} - {param.name for param in kind.params}:
                    spec.build(spec.candidates[0] if spec.candidates else {}, rows=1)
            except BadSettings as error:
                raise UserError(f"{error}.", f"models.{position}.params") from error
