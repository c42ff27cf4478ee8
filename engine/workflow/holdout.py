"""Opening the holdout: the pick is recorded first, and only then is anything computed from those rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from engine.core.findings import UserError
from engine.core.progress import Progress, Stopped
from engine.data.base.names import find_name
from engine.data.content_hash import content_hash
from engine.ledger.arrivals import arrivals_since
from engine.ledger.openings import HoldoutStatus, check_opening, record_opening
from engine.models.baseline_inputs import baselines_for
from engine.models.build import require_consent
from engine.results.results import Results
from engine.run.runner import RunOptions
from engine.scoring.decisions import rule_for
from engine.scoring.evaluation import Evaluation
from engine.splits.planner import holdout_plan
from engine.splits.prepared import PreparedStudy
from engine.workflow.horizons import each_horizon, run_horizons
from engine.workflow.live import as_opened, live_test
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
    leak = " This study has a leak: fix it first, or the holdout is spent for nothing."
    return Look("Open the holdout", cost + leak * validation.results.leaky)


def pick_names(prepared: PreparedStudy) -> list[str]:
    """Gives the names that can be picked: the study's models, then its baselines."""
    baselines = baselines_for(prepared.study, prepared.labelled, prepared.visible)
    return [model.name for model in prepared.study.models] + [spec.name for spec in baselines]


def checked_pick(prepared: PreparedStudy, pick: str, again: bool) -> str:
    """Gives the pick as the study spells it. Raises at once what `open_holdout` would raise after a whole run."""
    pick = find_name(pick, pick_names(prepared), noun="model")
    _on_holdout(next(each_horizon(prepared)))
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
    study_name: str = "",
) -> Results:
    """Records the pick, and gives every model's holdout predictions: from each fold's fit, and a `final` refit.

    Raises `SecondLookError` for a second look, unless `again` is given. An opening that is stopped still counts,
    and the same pick resumes it. Whatever can be known to fail is refused before the look is spent.
    Rows that arrived after the first opening leave the holdout as it was, and are tested apart, in `Results.live`.
    """
    options, progress = options or RunOptions(), progress or Progress()
    if pick in validation.scores.apart:
        raise UserError(f"{pick} failed too often in validation to be the pick. The holdout was not opened.")
    _on_holdout(next(each_horizon(prepared)))
    require_consent(prepared.study, options.trusted)
    progress.report(0, "Recording the pick")
    rule = rule_for(validation.results, pick, prepared.study.decision)
    opening = record_opening(prepared, pick, again, study_name, rule)
    arrivals = arrivals_since(opening, prepared.table)
    then = as_opened(prepared, arrivals) if arrivals else prepared

    def run(whole: PreparedStudy, each: Callable[[PreparedStudy], PreparedStudy | None]) -> Results:
        results = run_horizons(whole, options, progress, each=each)
        if not results.complete:
            raise Stopped
        return replace(results, info=replace(results.info, pick=pick, data_hash=content_hash(prepared.table)))

    results, live = run(then, _unless_too_long if len(then.study.target.horizons) > 1 else _on_holdout), None
    if arrivals and live_test(next(each_horizon(prepared)), then, arrivals):
        live = run(prepared, partial(live_test, then=then, arrivals=arrivals))
    study = results.study.changed({"decision.threshold": opening.rule[1]}) if opening.rule else results.study
    return replace(results, study=study, findings=(*status_of(prepared).findings, *results.findings), live=live)


def _unless_too_long(prepared: PreparedStudy) -> PreparedStudy | None:
    """A horizon that is longer than the holdout is left out."""
    with suppress(UserError):
        return _on_holdout(prepared)
    return None


def _on_holdout(prepared: PreparedStudy) -> PreparedStudy:
    labelled = prepared.labelled.unsealed
    return PreparedStudy(prepared.study, labelled, holdout_plan(labelled, prepared.study, prepared.plan))
