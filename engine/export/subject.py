"""What a report or an export is about: one run, and all that is known around it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from engine.core.arrays import Ints
from engine.core.findings import Finding
from engine.data.content_hash import content_hash
from engine.data.table import Table
from engine.export.tables import all_findings
from engine.features.questions import question_of
from engine.ledger.openings import HoldoutStatus, holdout_status
from engine.results.notes import worded
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.scoring.holdout import HoldoutSummary, holdout_summary
from engine.scoring.picks import suggested_pick
from engine.scoring.scores import Scores
from engine.splits.plan import Plan
from engine.study.report import MOST_SYMBOLS_LISTED, ReportSettings
from engine.study.study import Study
from engine.trading.trades import unavailable
from engine.trading.view import TradingView
from engine.workflow.diagnostics import Diagnostics
from engine.workflow.pipeline import up_to_date
from engine.workflow.trading import record_backtest

SAMPLED_SYMBOLS = 20


@dataclass(frozen=True, eq=False)
class Subject:
    evaluation: Evaluation
    holdout: Results | None
    table: Table | None
    """None where the data that the results came from is not at hand."""
    known: Diagnostics | None = None
    """The diagnostics of the same run under other report settings, which need not be worked out again."""

    @staticmethod
    def today(evaluation: Evaluation, holdout: Results | None, table: Table | None) -> Subject:
        """Gives the subject with what the ledger says now. It hashes the table, which takes a while."""
        is_its_own = table is not None and content_hash(table) == evaluation.results.info.data_hash
        return Subject(up_to_date(evaluation, table, holdout), holdout, table if is_its_own else None)

    def with_settings(self, settings: ReportSettings) -> Subject:
        """Gives the same run under other settings of the report."""
        results = replace(self.results, study=self.study.model_copy(update={"report": settings}))
        return replace(self, evaluation=replace(self.evaluation, results=results), known=self.diagnostics)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return self.known or Diagnostics(self.evaluation, self.table, self.holdout.info.pick if self.holdout else "")

    @property
    def results(self) -> Results:
        return self.evaluation.results

    @property
    def scores(self) -> Scores:
        return self.evaluation.scores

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
        return holdout_summary(self.evaluation, self.holdout) if self.holdout else None

    @cached_property
    def holdout_status(self) -> HoldoutStatus:
        if self.table is not None:
            return holdout_status(self.table, self.study, self.plan)
        detail = "The data behind these results is not at hand, so the record of looks at it could not be checked."
        return HoldoutStatus("damaged", "Holdout: unknown", detail)

    @cached_property
    def findings(self) -> list[Finding]:
        return worded(all_findings(self.results, self.holdout), self.results)

    @property
    def featured(self) -> str | None:
        """The model whose predictions are drawn: the holdout's pick, or else the best."""
        return self.diagnostics.model or self.challenger

    @property
    def challenger(self) -> str | None:
        """The model that is set against the best baseline: the `featured` one, unless that is the baseline itself."""
        ranked = (name for name in self.scores.order("skill") if name in self.scores.ranked)
        model = self.diagnostics.model
        return model if model and model != self.scores.best_baseline else next(ranked, None)

    @property
    def advised(self) -> str | None:
        """The model whose forecasts are drawn. Before the holdout is opened, that may be the baseline to use."""
        is_open_choice = self.evaluation.verdict and not self.holdout and question_of(self.study) == "forecast"
        return suggested_pick(self.evaluation) if is_open_choice else self.featured

    @cached_property
    def backtest(self) -> TradingView | None:
        """The validation's trading, unless it is off, impossible or left out of the report."""
        is_on = self.study.trading is not None and "trading" not in self.study.report.omit
        return record_backtest(self.results) if is_on and not unavailable(self.results) else None

    @property
    def lists_every_symbol(self) -> bool:
        return self.study.report.every_symbol or len(self.plan.symbols) <= MOST_SYMBOLS_LISTED

    @property
    def listed_symbols(self) -> Ints:
        """All of them, or some at even steps through the alphabet."""
        count = len(self.plan.symbols)
        return np.linspace(0, count - 1, count if self.lists_every_symbol else SAMPLED_SYMBOLS).round().astype(np.int64)
