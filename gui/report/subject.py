"""What a report is about: one run, and all that is known around it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from engine.arrays import Ints
from engine.data.table import Table
from engine.export.settings import MOST_SYMBOLS_LISTED, ReportSettings
from engine.export.tables import all_findings
from engine.findings import Finding
from engine.fingerprint import fingerprint
from engine.pipeline import Outcome, up_to_date
from engine.records.ledger import Standing, standing
from engine.results import Results
from engine.scoring.holdout import HoldoutSummary, holdout_summary
from engine.scoring.scores import Scores
from engine.splits.plan import Plan, Skip
from engine.study import Study

SAMPLED_SYMBOLS = 40


@dataclass(frozen=True, eq=False)
class Subject:
    outcome: Outcome
    holdout: Results | None
    table: Table | None
    """None where the data that the results came from is not at hand."""

    @staticmethod
    def today(outcome: Outcome, holdout: Results | None, table: Table | None) -> Subject:
        """With what the ledger says now. Not for the UI thread."""
        is_its_own = table is not None and fingerprint(table) == outcome.results.about.data_hash
        return Subject(up_to_date(outcome, table, holdout), holdout, table if is_its_own else None)

    def with_settings(self, settings: ReportSettings) -> Subject:
        results = replace(self.results, study=self.study.model_copy(update={"report": settings}))
        return replace(self, outcome=replace(self.outcome, results=results))

    @property
    def results(self) -> Results:
        return self.outcome.results

    @property
    def scores(self) -> Scores:
        return self.outcome.scores

    @property
    def study(self) -> Study:
        return self.results.study

    @property
    def plan(self) -> Plan:
        return self.results.plan

    @property
    def metric(self) -> str:
        return self.scores.metric_or_skill(self.study.metric)

    @property
    def data_name(self) -> str:
        return Path(self.study.data.path.removesuffix(".gz")).stem

    @property
    def default_title(self) -> str:
        return f"Validation report: {self.data_name}"

    @property
    def title(self) -> str:
        return self.study.report.title.strip() or self.default_title

    @cached_property
    def opened(self) -> HoldoutSummary | None:
        return holdout_summary(self.outcome, self.holdout) if self.holdout else None

    @cached_property
    def standing(self) -> Standing:
        if self.table is not None:
            return standing(self.table, self.study, self.plan)
        detail = "The data behind these results is not at hand, so the record of looks at it could not be checked."
        return Standing("damaged", "Holdout: unknown", detail)

    @cached_property
    def findings(self) -> list[Finding]:
        return all_findings(self.results, self.holdout)

    @property
    def featured(self) -> str | None:
        """The model whose predictions are drawn: the holdout's pick, or else the best."""
        if self.holdout and self.holdout.about.pick in self.scores.names:
            return self.holdout.about.pick
        best = self.outcome.verdict.best if self.outcome.verdict else None
        return best or next((name for name in self.scores.order("skill") if name in self.scores.ranked), None)

    @property
    def fullest_symbol(self) -> int:
        """The one with the most tested rows, which stands for all where a chart can show only one."""
        tested = np.where(self.plan.skip == Skip.NONE, self.plan.test_rows, 0)
        return int(tested.reshape(-1, self.plan.folds).sum(axis=1).argmax())

    @property
    def lists_every_symbol(self) -> bool:
        return self.study.report.every_symbol or len(self.plan.symbols) <= MOST_SYMBOLS_LISTED

    @property
    def listed_symbols(self) -> Ints:
        """All of them, or some at even steps through the alphabet."""
        count = len(self.plan.symbols)
        return np.linspace(0, count - 1, count if self.lists_every_symbol else SAMPLED_SYMBOLS).round().astype(np.int64)
