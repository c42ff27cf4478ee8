"""Opening the holdout: the pick is recorded first, and only then is anything computed from those rows."""

from dataclasses import replace

from engine.data.names import find_name
from engine.findings import UserError
from engine.models.recipes import require_consent
from engine.pipeline import Outcome
from engine.records.ledger import check_opening, record_opening, standing
from engine.results import Results
from engine.run.runner import RunOptions, run_study
from engine.setup import Setup
from engine.splits.planner import holdout_plan
from engine.watch import Stopped, Watch


def checked_pick(setup: Setup, pick: str, again: bool) -> str:
    """The study's spelling of the pick. Raises at once what opening would raise only after a whole run."""
    pick = find_name(pick, [model.name for model in setup.study.models], noun="model")
    holdout_plan(setup.problem, setup.study, setup.plan)
    if not again:
        check_opening(standing(setup.table, setup.study, setup.plan), pick)
    return pick


def open_holdout(
    setup: Setup,
    validation: Outcome,
    pick: str,
    again: bool = False,
    options: RunOptions | None = None,
    watch: Watch | None = None,
) -> Results:
    """Every fold's model of every candidate, and a `final` refit, each scored on the holdout.

    Raises `NeedsAgain` where this is a second look and `again` is not given. An opening that is stopped still counts,
    and the same pick resumes it. Whatever can be known to fail is refused before the look is spent.
    """
    study, options, watch = setup.study, options or RunOptions(), watch or Watch()
    if pick not in validation.scores.ranked:
        raise UserError(f"{pick} failed too often in validation to be the pick. The holdout was not opened.")
    plan = holdout_plan(setup.problem, study, setup.plan)
    require_consent(study, options.trusted)
    watch.report(0, "Recording the pick")
    record_opening(setup, pick, again)
    results = run_study(replace(setup, plan=plan), options, watch)
    if not results.complete:
        raise Stopped
    findings = (*standing(setup.table, study, setup.plan).findings, *results.findings)
    return replace(results, about=replace(results.about, pick=pick), findings=findings)
