"""The one way through, which the window and the commands share."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from engine.audit.audit import audited
from engine.data.build import build_table
from engine.data.health.checks import health_findings
from engine.data.reader import read
from engine.data.table import Table
from engine.defaults import completed
from engine.features.build import build_problem
from engine.features.checks import problem_findings
from engine.features.formula import columns_in
from engine.findings import Finding, UserError
from engine.fingerprint import fingerprint
from engine.records.history import variant_count
from engine.records.ledger import CODES, standing
from engine.records.recorder import Recorder
from engine.results import Results
from engine.run.runner import RunOptions, run_study
from engine.scoring.metrics import metrics_for
from engine.scoring.scores import Scores, score
from engine.scoring.verdict import Verdict, judge
from engine.setup import Setup
from engine.splits.planner import make_plan
from engine.study import Study
from engine.trading.trades import unavailable
from engine.trading.view import trading_view
from engine.watch import Watch


@dataclass(frozen=True, eq=False)
class Outcome:
    results: Results
    scores: Scores
    verdict: Verdict | None = None
    """None while a run is partial, or if it was stopped."""


def prepare(study: Study, watch: Watch | None = None) -> Setup:
    table = build_table(read(study.data, watch), watch)
    study = completed(study, table)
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
    """Runs, audits and judges. The run is in the history before any of its scores is shown."""
    recorder = Recorder(setup)

    def show(partial: Results) -> None:
        if on_partial:
            partial = recorder.recorded(partial)
            on_partial(Outcome(partial, score(partial)))

    results = run_study(setup, options, watch, show if on_partial else None, _data_findings(setup))
    results = recorder.recorded(audited(setup, results, watch) if results.complete else results)
    if setup.study.trading and not unavailable(results):
        # New trading settings are further trials.
        results = _with_variants(results, trading_view(results).trials)
    outcome = outcome_of(results)
    if outcome.verdict:
        recorder.conclude(outcome.verdict)
    return outcome


def outcome_of(results: Results) -> Outcome:
    scores = score(results)
    return Outcome(results, scores, judge(results, scores) if results.complete else None)


def up_to_date(outcome: Outcome, table: Table | None, holdout: Results | None = None) -> Outcome:
    """With what the records say today: since the run, the holdout may have been opened and more variants tried."""
    results = outcome.results
    if table is not None and fingerprint(table) == results.about.data_hash:
        latest = standing(table, results.study, results.plan).findings
        with suppress(UserError):
            if (variants := variant_count(table)) > results.about.variants:
                outcome = outcome_of(results := _with_variants(results, variants))
    else:
        latest = tuple(finding for finding in holdout.findings if finding.code in CODES) if holdout else ()
    # Results may come from another computer, whose ledger knew more: a warning is only ever replaced by a warning.
    warned = {finding.code for finding in latest if finding.severity == "warning"}
    renewed = warned | {"holdout_opened"} if latest else set()
    kept = (finding for finding in results.findings if finding.code not in renewed)
    return replace(outcome, results=replace(results, findings=(*latest, *kept)))


def _with_variants(results: Results, variants: int) -> Results:
    return replace(results, about=replace(results.about, variants=variants)) if results.about.data_key else results


def _data_findings(setup: Setup) -> tuple[Finding, ...]:
    problem, visible = setup.problem, setup.visible
    columns = {problem.target_column, *(name for formula in problem.formulas for name in columns_in(formula))}
    return (
        *health_findings(setup.table, visible, setup.study.data, columns),
        *problem_findings(problem, setup.study, visible),
    )
