"""Opening the holdout: the pick is recorded first, and only then is anything computed from those rows."""

from dataclasses import replace

from engine.core.findings import UserError
from engine.core.progress import Progress, Stopped
from engine.data.names import find_name
from engine.ledger.openings import check_opening, holdout_status, record_opening
from engine.models.build import require_consent
from engine.results.results import Results
from engine.run.runner import RunOptions, run_study
from engine.scoring.evaluation import Evaluation
from engine.splits.planner import holdout_plan
from engine.splits.prepared import PreparedStudy


def checked_pick(prepared: PreparedStudy, pick: str, again: bool) -> str:
    """The study's spelling of the pick. Raises at once what opening would raise only after a whole run."""
    pick = find_name(pick, [model.name for model in prepared.study.models], noun="model")
    holdout_plan(prepared.labelled, prepared.study, prepared.plan)
    if not again:
        check_opening(holdout_status(prepared.table, prepared.study, prepared.plan), pick)
    return pick


def open_holdout(
    prepared: PreparedStudy,
    validation: Evaluation,
    pick: str,
    again: bool = False,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> Results:
    """Every fold's model of every candidate, and a `final` refit, each scored on the holdout.

    Raises `NeedsAgain` where this is a second look and `again` is not given. An opening that is stopped still counts,
    and the same pick resumes it. Whatever can be known to fail is refused before the look is spent.
    """
    study, options, progress = prepared.study, options or RunOptions(), progress or Progress()
    if pick not in validation.scores.ranked:
        raise UserError(f"{pick} failed too often in validation to be the pick. The holdout was not opened.")
    plan = holdout_plan(prepared.labelled, study, prepared.plan)
    require_consent(study, options.trusted)
    progress.report(0, "Recording the pick")
    record_opening(prepared, pick, again)
    results = run_study(replace(prepared, plan=plan), options, progress)
    if not results.complete:
        raise Stopped
    findings = (*holdout_status(prepared.table, study, prepared.plan).findings, *results.findings)
    return replace(results, info=replace(results.info, pick=pick), findings=findings)
