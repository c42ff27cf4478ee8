"""What a run of the chosen models will involve."""

from dataclasses import dataclass, field

from engine.core.findings import Finding, UserError, counted
from engine.core.number_text import format_duration
from engine.features.prediction_columns import alignment_finding
from engine.features.suited import suits
from engine.models.baseline_inputs import baselines_for
from engine.models.build import specs_for
from engine.models.checks import check_names
from engine.run.estimate import estimate_run
from engine.splits.describe import count_fits
from engine.splits.prepared import PreparedStudy
from engine.study.catalogue import BASELINE_TITLES, BASELINES


@dataclass(frozen=True)
class Outlook:
    sentence: str = ""
    baselines: dict[str, str] = field(default_factory=dict)
    """What each predicts, by its title."""
    findings: dict[str, Finding | None] = field(default_factory=dict)
    """By model name: the question of which date a column of predictions is for."""
    error: UserError | None = None
    """Why the models cannot run."""
    long_run: Finding | None = None


def outlook_for(prepared: PreparedStudy, jobs: int | None) -> Outlook:
    """Returns the size, baselines and problems of a run with so many workers."""
    study = prepared.study
    built_in = baselines_for(study, prepared.labelled, prepared.visible)
    baselines = {BASELINE_TITLES[spec.kind]: BASELINES[spec.kind] for spec in built_in if suits(study, spec.kind)}
    baselines |= {model.name: "Ticked as one that must be beaten." for model in study.models if model.must_beat}
    findings = {
        model.name: alignment_finding(prepared.labelled, study, position, prepared.visible)
        for position, model in enumerate(study.models)
        if model.traits.is_ready_made
    }
    size = f"{counted(len(study.models), 'model')}, {counted(count_fits(study, prepared.plan), 'fit')}"
    try:
        for position, spec in enumerate(specs_for(study, prepared.labelled)):
            check_names(spec, study.models[position], f"models.{position}")
        estimate = estimate_run(prepared, jobs)
    except UserError as error:
        return Outlook(size, baselines, findings, error)
    long_run = Finding("long_run", "warning", estimate.advice, fixes=estimate.fixes) if estimate.advice else None
    return Outlook(f"{size}: about {format_duration(estimate.seconds)}", baselines, findings, None, long_run)
