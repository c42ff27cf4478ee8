"""Every run on this data: name one, restore it, or compare two."""

from __future__ import annotations

from dataclasses import replace
from datetime import datetime
from typing import Literal

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QWidget

from engine.core.findings import Fix, counted
from engine.core.number_text import share_text
from engine.core.progress import Progress
from engine.ledger.history import PastRun, past_runs, rename_run, variant_count
from engine.scoring.metrics import METRICS, score_format
from engine.scoring.verdict_words import TITLES
from engine.study.differences import differences, restoring
from engine.study.titles import model_title, setting_title
from gui.charts.axes import days
from gui.charts.xy import Series, XYChart, XYFigure
from gui.core.tasks import Task
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.buttons import button
from gui.widgets.dialog_window import Dialog
from gui.widgets.editors import ChoiceEditor, TextEditor
from gui.widgets.progress import TaskBar
from gui.widgets.tabs import show_tabs
from gui.widgets.text import Label

_OTHER_FIGURES = {"rank_ic": "Rank IC", "sharpe": "Sharpe ratio"}
_STYLES: tuple[Literal["line", "dashed"], ...] = "line", "dashed"
_CURVES = {
    "lead": XYFigure(title="Running gain over the best baseline", y_title="Skill so far", dates=True, percent="y"),
    "gains": XYFigure(title="Cumulative gains", x_title="Rows flagged", y_title="Found", percent="xy"),
    "errors": XYFigure(title="Size of the errors", x_title="Error", y_title="Rows within it", percent="y"),
}


class HistoryDialog(Dialog):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window, "History")
        self._document = document
        self._runs: list[PastRun] = []
        self._chosen = 0
        self._loading = Task(self)
        self.summary = Label()
        self.runs = DataTable("Runs", tools=False)
        self.name, self.other, self.chart = TextEditor(), ChoiceEditor(), XYChart()
        self.name.set_name("Name of this run")
        self.other.set_name("Compare with")
        self.settings, self.scores = DataTable("Differences", tools=False), DataTable("Scores", tools=False)
        self._naming, self._comparing = Label(kind="heading", wrap=False), Label("compared with", wrap=False)
        self.restore = button("Restore this run", self._restore, "primary")
        self.restore.setEnabled(False)
        self._lay_out()
        self.runs.row_selected.connect(self._choose)
        self.name.edited.connect(self._rename)
        self.other.edited.connect(self._compare)
        document.table_changed.connect(self._load)
        document.run_changed.connect(self._load)
        self._load()

    def _lay_out(self) -> None:
        choice, sides = QHBoxLayout(), QHBoxLayout()
        self._tabs = tabs = QTabWidget(documentMode=True)
        for widget, stretch in ((self._naming, 0), (self.name, 1), (self._comparing, 0), (self.other, 1)):
            choice.addWidget(widget, stretch)
        tabs.setAccessibleName("Comparisons")
        tabs.tabBar().setDrawBase(False)
        for title, table in (("Settings that differ", self.settings), ("Skill and verdict", self.scores)):
            tabs.addTab(table, title)
        for table in (self.runs, self.settings, self.scores):
            table.view.horizontalHeader().setStretchLastSection(True)
        sides.addWidget(self.chart, 1)
        sides.addWidget(tabs, 1)
        self.body.addWidget(self.summary)
        self.body.addWidget(TaskBar(self._loading))
        self.body.addWidget(self.runs, 4)
        self.body.addLayout(choice)
        self.body.addLayout(sides, 5)
        self.buttons.addWidget(self.restore)
        self.resize(1180, 660)

    def _load(self, renamed: tuple[str, str] | None = None) -> None:
        if not (table := self._document.table):
            self.close()
            return

        def read(_: Progress) -> tuple[list[PastRun], int]:
            if renamed:
                rename_run(table, *renamed)
            return past_runs(table), variant_count(table)

        chosen = self._chosen if renamed else 0
        self._loading.start(read, lambda history: self._show(*history, chosen), "Reading the history")

    def _rename(self) -> None:
        if self._runs and (name := str(self.name.value()).strip()) != (run := self._runs[self._chosen]).name:
            self._load((run.key, name))

    def _show(self, runs: list[PastRun], variants: int, chosen: int) -> None:
        self._runs = runs
        self.summary.setText(
            f"{counted(len(runs), 'run')} on this data tried {counted(variants, 'variant')} of a model. "
            "The more you try, the likelier it is that the best one is only lucky."
            if runs
            else "Nothing has been run on this data yet. Press Run, and each run will be listed here."
        )
        columns = {
            "Run": [self._number(at) for at in range(len(runs))],
            "Name": [run.name for run in runs],
            "What changed": [run.changes for run in runs],
            "Verdict": [
                TITLES.get(run.leaderboard[0].verdict, "") if run.leaderboard else "Not finished" for run in runs
            ],
            "Best skill": np.array([run.leaderboard[0].skill if run.leaderboard else None for run in runs], float),
        }
        frame = pd.concat([pd.DataFrame(columns), pd.DataFrame([run.figures for run in runs])], axis=1)
        tip = "The share of the best baseline's loss that the best model saves."
        styles = {
            name: ColumnStyle(
                _OTHER_FIGURES.get(name) or METRICS[name].title, "Of the best model.", format=score_format(name)
            )
            for name in frame.columns[len(columns) :]
        }
        styles["Best skill"] = ColumnStyle(tip=tip, best="high", format=_skill)
        styles["Verdict"] = ColumnStyle(cell_tip=lambda at: runs[at].headline)
        styles["What changed"] = ColumnStyle(tip="From the run before.", cell_tip=lambda at: runs[at].changes)
        if any(run.opened for run in runs):
            frame["Holdout"] = [run.opened and f"Opened for {run.opened}" for run in runs]
        self.runs.set_frame(frame.assign(Started=[_when(run) for run in runs]), styles)
        for widget in (self.restore, self.name):
            widget.setEnabled(bool(runs))
        for part in (self._comparing, self.other):
            part.setVisible(len(runs) > 1)
        show_tabs(self._tabs.tabBar(), {self._tabs.indexOf(self.settings): len(runs) > 1})
        if runs:
            self.runs.select_row(chosen)
            self._choose(chosen)

    def _number(self, at: int) -> int:
        return len(self._runs) - at

    def _choose(self, chosen: int) -> None:
        self._chosen = chosen
        others = [at for at in range(len(self._runs)) if at != chosen]
        self.other.set_choices((at, f"Run {self._number(at)}: {self._runs[at].name}") for at in others)
        self.other.set_value(others[min(chosen, len(others) - 1)] if others else None)
        self._naming.setText(f"Run {self._number(chosen)}")
        self.name.set_value(self._runs[chosen].name)
        self._compare()

    def _compare(self) -> None:
        runs = {
            f"Run {self._number(at)}": self._runs[at] for at in (self._chosen, self.other.value()) if at is not None
        }
        first, *rest = runs.values()
        changed = differences(first.study, rest[0].study) if rest else {}
        self.settings.set_frame(
            pd.DataFrame([(_setting(key), *pair) for key, pair in changed.items()], columns=["Setting", *runs])
        )
        scores = {
            name: {
                model_title(line.model): f"{_skill(line.skill)}  {TITLES.get(line.verdict, '')}"
                for line in run.leaderboard
            }
            for name, run in runs.items()
        }
        self.scores.set_frame(pd.DataFrame(scores).rename_axis("Model").reset_index())
        self.chart.show_figure(_overlay(runs))

    def _restore(self) -> None:
        if present := self._document.study:
            self._document.apply(Fix("Restore", restoring(self._runs[self._chosen].study, present)))
            self._document.run()
            self.close()


def _overlay(runs: dict[str, PastRun]) -> XYFigure:
    """Each run's curve, as far as they are of the first one's kind."""
    curves = {f"{name}: {model_title(run.leaderboard[0].model)}": run.curve for name, run in runs.items() if run.curve}
    if not (first := next(iter(curves.values()), None)):
        return XYFigure(message="No curve was kept for these runs.")
    series = tuple(
        Series(label, days(np.array(own.x, np.int64)) if own.time_unit else np.array(own.x), np.array(own.y), at, style)
        for (at, (label, own)), style in zip(enumerate(curves.items()), _STYLES, strict=False)
        if own.kind == first.kind
    )
    return replace(_CURVES[first.kind], series=series, time_unit=first.time_unit, zero_line=first.kind == "lead")


def _setting(key: str) -> str:
    """Gives `Split: Folds` for `split.folds`. Features and calculated columns keep the user's own names."""
    section, _, name = key.partition(".")
    if not name:
        return setting_title(key)
    own = model_title(name) if section == "models" else name if section in ("features", "columns") else ""
    return f"{section.capitalize()}: {own or setting_title(key)}"


def _when(run: PastRun) -> str:
    return f"{datetime.fromisoformat(run.started).astimezone():%Y-%m-%d %H:%M}"


def _skill(skill: float | None) -> str:
    return share_text(np.nan if skill is None else skill)
