"""Keeps one run's place in the history. A ledger that cannot be used becomes a finding, and never ends a run."""

from contextlib import suppress
from dataclasses import replace

from engine.findings import Finding, UserError
from engine.records.entries import Run
from engine.records.history import record_run, record_verdict, variant_count
from engine.records.ledger import standing, unknown_standing
from engine.results import Results, Status
from engine.scoring.verdict import Verdict
from engine.setup import Setup


class Recorder:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._run: Run | None = None
        self._findings: tuple[Finding, ...] = ()
        self._variants = 0

    def recorded(self, results: Results) -> Results:
        """The results with what the records say of their data. The first that hold a score are recorded."""
        setup = self._setup
        if self._run is None and any((model.status == Status.OK).any() for model in results.models):
            try:
                self._run = record_run(setup)
                self._variants = variant_count(setup.table)
                self._findings = standing(setup.table, setup.study, setup.plan).findings
            except UserError as error:
                self._findings = unknown_standing(error).findings
        about = replace(results.about, data_key=self._run.footprint if self._run else "", variants=self._variants)
        return replace(results, about=about, findings=(*self._findings, *results.findings))

    def conclude(self, verdict: Verdict) -> None:
        if self._run:
            # The run and its variants already count: only its leaderboard would be missing from the history.
            with suppress(UserError):
                record_verdict(self._run, verdict)
