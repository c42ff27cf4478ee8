"""Opening the holdout: the pick is recorded first, and only then is anything computed from those rows."""

from dataclasses import dataclass, replace

from engine.core.findings import UserError
from engine.core.progress import Progress, Stopped
from engine.data.names import find_name
from engine.ledger.openings import HoldoutStatus, check_opening, record_opening
from engine.models.build import require_consent
from engine.results.results import Results
from engine.run.runner import RunOptions, run_study
from engine.scoring.evaluation import Evaluation
from engine.splits.planner import holdout_plan
from engine.splits.prepared import PreparedStudy
from engine.workflow.seal import status_of


@dataclass(frozen=True)
class Look:
    """What opening the holdout with some pick would be."""

    action: str
    warning: str = ""
    """What the user must agree to first. It is empty where the same look is only shown again."""
    again: bool = False


def next_look(status: HoldoutStatus, validation: Evaluation, pick: str) -> Look:
    """Says whether opening the holdout with this pick is a first look, a further one, or a repeat."""
    if pick in status.free_picks:
        return Look("Show the holdout")
    if status.looks:
        cost = "A further look is no clean test, and every later report will state it."
        return Look("Take another look", f"{status.detail} {cost}", again=True)
    if status.state == "damaged":
        cost = "If you go on, a new ledger is started, and later reports will say so."
        return Look("Open the holdout", f"{status.detail} {cost}", again=True)
    cost = "This cannot be undone. Your pick is recorded with the data, before any score is shown."
    leak = " This study has a leak: mend it first, or the holdout is spent for nothing."
    return Look("Open the holdout", cost + leak * validation.results.leaky)


def checked_pick(prepared: PreparedStudy, pick: str, again: bool) -> str:
    """Gives the pick as the study spells it. Raises at once what `open_holdout` would raise after a whole run."""
    pick = find_name(pick, [model.name for model in prepared.study.models], noun="model")
    holdout_plan(prepared.labelled.unsealed, prepared.study, prepared.plan)
    if not again:
        check_opening(status_of(prepared), pick)
    return pick


def open_holdout(
    prepared: PreparedStudy,
    validation: Evaluation,
    pick: str,
    again: bool = False,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> Results:
    """Records the pick, and gives every model's holdout predictions: from each fold's fit, and a `final` refit.

    Raises `SecondLookError` for a second look, unless `again` is given. An opening that is stopped still counts,
    and the same pick resumes it. Whatever can be known to fail is refused before the look is spent.
    """
    study, options, progress = prepared.study, options or RunOptions(), progress or Progress()
    if pick not in validation.scores.ranked:
        raise UserError(f"{pick} failed too often in validation to be the pick. The holdout was not opened.")
    labelled = prepared.labelled.unsealed
    plan = holdout_plan(labelled, study, prepared.plan)
    require_consent(study, options.trusted)
    progress.report(0, "Recording the pick")
    record_opening(prepared, pick, again)
    results = run_study(replace(prepared, labelled=labelled, plan=plan), options, progress)
    if not results.complete:
        raise Stopped
    findings = (*status_of(prepared).findings, *results.findings)
    return replace(results, info=replace(results.info, pick=pick), findings=findings)
