"""Preparing and evaluating a study, as the window and the commands both do."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from engine.audit.audit import audited
from engine.core.findings import Finding, UserError
from engine.core.progress import Progress
from engine.data.content_hash import content_hash
from engine.data.health.checks import health_findings
from engine.data.table import Table
from engine.features.checks import label_findings
from engine.features.formula import columns_in
from engine.ledger.arrivals import kept_in_place
from engine.ledger.history import variant_count
from engine.ledger.openings import CODES, holdout_status
from engine.ledger.recorder import Recorder
from engine.results.results import Results
from engine.run.runner import RunOptions
from engine.scoring.evaluation import Evaluation, evaluation_of
from engine.scoring.horizons import most_skilful_horizon
from engine.scoring.scores import score
from engine.splits.prepared import PreparedStudy
from engine.study.data import DataSettings
from engine.study.study import Study
from engine.trading.trades import unavailable
from engine.workflow.defaults import retargeted
from engine.workflow.horizons import at_horizon, run_horizons
from engine.workflow.known_ahead import unticked_findings
from engine.workflow.open_study import OpenStudy
from engine.workflow.stages import Changes, Draft
from engine.workflow.trading import record_backtest


def prepare(study: Study, progress: Progress | None = None) -> PreparedStudy:
    """Reads a study's data, and gives its labels, features and plan. Raises UserError where the window shows one."""
    opened = OpenStudy(Draft(study.data, study))
    prepared = opened.catch_up(progress)
    if (kept := kept_in_place(prepared.study, prepared.table)) is prepared.study:
        return prepared
    opened.draft = Draft(kept.data, kept)
    return opened.catch_up(progress)


def prepare_file(
    data: DataSettings, column: str | None, answers: Changes, progress: Progress | None = None
) -> PreparedStudy:
    """Does what Open does with a data file, and seals the holdout. Raises UserError where the window would ask.

    `column` is the target, if the user has named it, and `answers` holds values for `question` and the target's fields.
    """
    as_cases = answers.get("question") == "cases" or "known_at" in answers
    opened = OpenStudy(Draft(data, fresh_data=True, guess_roles=True, column=column, as_cases=as_cases))
    for key, value in answers.items():
        with suppress(UserError):
            opened.catch_up(progress)
        if opened.draft and opened.study and opened.table:
            opened.draft = opened.draft.changed(retargeted(opened.study, opened.table, {key: value}), False)
    return opened.catch_up(progress, pin=True)


def evaluate(
    prepared: PreparedStudy,
    options: RunOptions | None = None,
    progress: Progress | None = None,
    on_partial: Callable[[Evaluation], None] | None = None,
) -> Evaluation:
    """Fits the models, audits the run, and gives its scores and verdict.

    `on_partial` gets the scores so far. The run is recorded in the history before any score is handed out.
    """
    recorder = Recorder(prepared)

    def show(partial: Results) -> None:
        if on_partial:
            partial = recorder.recorded(partial)
            on_partial(Evaluation(partial, score(partial)))

    results = run_horizons(prepared, options, progress, show if on_partial else None, _data_findings(prepared))
    results = recorder.recorded(_audited(prepared, results, progress) if results.complete else results)
    if prepared.study.trading and not unavailable(results):
        # New trading settings are further trials.
        results = _with_variants(results, record_backtest(results).trials)
    evaluation = evaluation_of(results)
    recorder.conclude(evaluation)
    return evaluation


def up_to_date(evaluation: Evaluation, table: Table | None, holdout: Results | None = None) -> Evaluation:
    """Gives the evaluation with the openings and variants that the ledger has gained since the run. It only reads."""
    results = evaluation.results
    if table is not None and content_hash(table) == results.info.data_hash:
        latest = holdout_status(table, results.study, results.plan).findings
        with suppress(UserError):
            if (variants := variant_count(table)) > results.info.variants:
                evaluation = evaluation_of(results := _with_variants(results, variants))
    else:
        latest = tuple(finding for finding in holdout.findings if finding.code in CODES) if holdout else ()
    # Results may come from another computer, whose ledger knew more: a warning is only ever replaced by a warning.
    warned = {finding.code for finding in latest if finding.severity == "warning"}
    renewed = warned | {"holdout_opened"} if latest else set()
    kept = (finding for finding in results.findings if finding.code not in renewed)
    return replace(evaluation, results=replace(results, findings=(*latest, *kept)))


def _audited(prepared: PreparedStudy, results: Results, progress: Progress | None) -> Results:
    """Of several horizons, the shortest is audited, and also the one with the most skill, where a leak would show."""
    if not results.horizons:
        return audited(prepared, results, progress)
    findings = results.findings
    for position in sorted({0, most_skilful_horizon(results)}):
        run, known = results.at_horizon(position), {(found.code, found.column) for found in findings}
        found = audited(at_horizon(prepared, run.study.target.horizons[0]), replace(run, findings=findings), progress)
        fresh = (each for each in found.findings[len(findings) :] if (each.code, each.column) not in known)
        findings = (*found.findings[: len(findings)], *fresh)
    return replace(results, findings=findings)


def _with_variants(results: Results, variants: int) -> Results:
    return replace(results, info=replace(results.info, variants=variants)) if results.info.data_key else results


def _data_findings(prepared: PreparedStudy) -> tuple[Finding, ...]:
    labelled, visible = prepared.labelled, prepared.visible
    columns = {labelled.target_column, *(name for formula in labelled.formulas for name in columns_in(formula))}
    return (
        *health_findings(prepared.table, visible, prepared.study.data, columns),
        *label_findings(labelled, prepared.study, visible),
        *unticked_findings(prepared.study, prepared.table),
    )
