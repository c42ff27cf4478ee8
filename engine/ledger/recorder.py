"""Keeps one run's place in the history. A ledger that cannot be used becomes a finding, and never ends a run."""

from contextlib import suppress
from dataclasses import replace

from engine.core.findings import Finding, UserError
from engine.ledger.entries import RunRecord
from engine.ledger.history import record_run, record_verdict, variant_count
from engine.ledger.openings import holdout_status, unknown_status
from engine.results.results import Results, Status
from engine.scoring.evaluation import Evaluation
from engine.splits.prepared import PreparedStudy


class Recorder:
    def __init__(self, prepared: PreparedStudy) -> None:
        self._prepared = prepared
        self._run: RunRecord | None = None
        self._findings: tuple[Finding, ...] = ()
        self._variants = 0

    def recorded(self, results: Results) -> Results:
        """The results with what the records say of their data. The first that hold a score are recorded."""
        prepared = self._prepared
        if self._run is None and any((model.status == Status.OK).any() for model in results.models):
            try:
                self._run = record_run(prepared)
                self._variants = variant_count(prepared.table)
                self._findings = holdout_status(prepared.table, prepared.study, prepared.plan).findings
            except UserError as error:
                self._findings = unknown_status(error).findings
        info = replace(results.info, data_key=self._run.fingerprint if self._run else "", variants=self._variants)
        return replace(results, info=info, findings=(*self._findings, *results.findings))

    def conclude(self, evaluation: Evaluation) -> None:
        """Adds a finished run's verdict to its record."""
        if self._run and evaluation.verdict:
            # The run and its variants already count: only its leaderboard would be missing from the history.
            with suppress(UserError):
                record_verdict(self._run, evaluation.verdict, evaluation.scores)
