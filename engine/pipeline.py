"""The one way through, which the window and the commands share."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.data.build import build_table
from engine.data.reader import read
from engine.features.build import build_problem
from engine.features.checks import problem_findings
from engine.findings import UserError
from engine.results import Results
from engine.run.runner import RunOptions, run_study
from engine.scoring.metrics import metrics_for
from engine.scoring.scores import Scores, score
from engine.scoring.verdict import Verdict, judge
from engine.setup import Setup
from engine.splits.planner import make_plan
from engine.study import Study
from engine.watch import Watch

__all__ = ["Outcome", "Setup", "evaluate", "outcome_of", "prepare"]


@dataclass(frozen=True, eq=False)
class Outcome:
    results: Results
    scores: Scores
    verdict: Verdict | None = None
    """None while a run is partial, or if it was stopped."""


def prepare(study: Study, watch: Watch | None = None) -> Setup:
    """Features or models that a study file leaves out are the ones that the window starts with."""
    table = build_table(read(study.data, watch))
    if not {"features", "models"} <= study.model_fields_set:
        from engine.defaults import classifies, default_features
        from engine.models.sets import quick_set

        defaults: dict[str, object] = {}
        if "features" not in study.model_fields_set:
            defaults["features"] = default_features(study.target, table)
        if "models" not in study.model_fields_set:
            defaults["models"] = quick_set(classifies(study.target, table))
        study = study.changed(defaults)
    problem = build_problem(table, study, watch)
    if study.metric not in (metrics := metrics_for(bool(problem.classes))):
        target = "classes" if problem.classes else "a number"
        raise UserError(f"`metric`: {study.metric!r} cannot score {target}. Use one of {', '.join(metrics)}.", "metric")
    return Setup(study, problem, make_plan(problem, study))


def evaluate(
    setup: Setup,
    options: RunOptions | None = None,
    watch: Watch | None = None,
    on_partial: Callable[[Outcome], None] | None = None,
) -> Outcome:
    findings = problem_findings(setup.problem, setup.study, setup.plan.visible(len(setup.table)))
    show = (lambda partial: on_partial(Outcome(partial, score(partial)))) if on_partial else None
    return outcome_of(run_study(setup, options, watch, show, tuple(findings)))


def outcome_of(results: Results) -> Outcome:
    scores = score(results)
    return Outcome(results, scores, judge(results, scores) if results.complete else None)
