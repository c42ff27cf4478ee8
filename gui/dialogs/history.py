"""Every run on this data: restore one's settings, or compare two."""

from __future__ import annotations

from datetime import datetime

import pandas as pd
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.core.findings import Fix, counted
from engine.core.number_text import format_percent
from engine.ledger.history import PastRun, past_runs, variant_count
from engine.scoring.verdict_words import TITLES
from engine.study.differences import differences
from engine.study.study import Study
from gui.core.tasks import Task
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.buttons import button
from gui.widgets.dialog_window import Dialog
from gui.widgets.editors import ChoiceEditor
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label


class HistoryDialog(Dialog):
    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window, "History")
        self._document = document
        self._runs: list[PastRun] = []
        self._chosen = 0
        self._loading = Task(self)
        self.summary = Label()
        self.runs = DataTable("Runs")
        self.other = ChoiceEditor()
        self.other.set_name("Compare with")
        self.other.setMinimumWidth(240)
        self.settings, self.scores = DataTable("Differences", tools=False), DataTable("Scores", tools=False)
        self._comparing = Label(kind="heading", wrap=False)
        self.restore = button("Restore these settings", self._restore, "primary")
        self.restore.setEnabled(False)
        self._lay_out()
        self.runs.row_selected.connect(self._choose)
        self.other.edited.connect(self._compare)
        document.table_changed.connect(self._load)
        document.run_changed.connect(self._load)
        self._load()

    def _lay_out(self) -> None:
        choice, sides = QHBoxLayout(), QHBoxLayout()
        choice.addWidget(self._comparing)
        choice.addWidget(self.other)
        choice.addStretch()
        for title, table in (("Settings that differ", self.settings), ("Skill and verdict", self.scores)):
            side = QVBoxLayout()
            side.setSpacing(4)
            side.addWidget(Label(title, "muted"))
            side.addWidget(table)
            sides.addLayout(side)
            table.view.horizontalHeader().setStretchLastSection(True)
        self.runs.view.horizontalHeader().setStretchLastSection(True)
        self.body.addWidget(self.summary)
        self.body.addWidget(TaskBar(self._loading))
        self.body.addWidget(self.runs, 5)
        self.body.addLayout(choice)
        self.body.addLayout(sides, 4)
        self.buttons.addWidget(self.restore)
        self.resize(1080, 660)

    def _load(self) -> None:
        if table := self._document.table:
            self._loading.start(lambda _: (past_runs(table), variant_count(table)), self._show, "Reading the history")
        else:
            self.close()

    def _show(self, history: tuple[list[PastRun], int]) -> None:
        self._runs, variants = history
        self.summary.setText(
            f"{counted(len(self._runs), 'run')} on this data tried {counted(variants, 'variant')} of a model. "
            "The more you try, the likelier it is that the best one is only lucky."
            if self._runs
            else "Nothing has been run on this data yet. Press Run, and each run will be listed here."
        )
        rows = [
            (
                self._number(at),
                _when(run),
                run.study.target.column,
                run.study.split.title,
                ", ".join(model.name for model in run.study.models),
                run.leaderboard[0].skill if run.leaderboard else None,
                run.headline or "Not finished",
            )
            for at, run in enumerate(self._runs)
        ]
        frame = pd.DataFrame(rows, columns=["Run", "Started", "Target", "Split", "Models", "Best skill", "Verdict"])
        skill = ColumnStyle(
            tip="The share of the best baseline's loss that the best model saves.", best="high", format=_skill
        )
        self.runs.set_frame(frame.astype({"Best skill": float}), {"Best skill": skill})
        self.restore.setEnabled(bool(self._runs))
        self.other.setEnabled(len(self._runs) > 1)
        if self._runs:
            self.runs.select_row(0)
            self._choose(0)

    def _number(self, at: int) -> int:
        return len(self._runs) - at

    def _choose(self, chosen: int) -> None:
        self._chosen = chosen
        others = [at for at in range(len(self._runs)) if at != chosen]
        self.other.set_choices((at, f"Run {self._number(at)}, {_when(self._runs[at])}") for at in others)
        self.other.set_value(others[min(chosen, len(others) - 1)] if others else None)
        self._comparing.setText(f"Compare run {self._number(chosen)} with")
        self._compare()

    def _compare(self) -> None:
        runs = {
            f"Run {self._number(at)}": self._runs[at] for at in (self._chosen, self.other.value()) if at is not None
        }
        first, *rest = runs.values()
        changed = differences(first.study, rest[0].study) if rest else {}
        self.settings.set_frame(
            pd.DataFrame([(key, *pair) for key, pair in changed.items()], columns=["Setting", *runs])
        )
        scores = {
            name: {line.model: f"{_skill(line.skill)}  {TITLES.get(line.verdict, '')}" for line in run.leaderboard}
            for name, run in runs.items()
        }
        self.scores.set_frame(pd.DataFrame(scores).rename_axis("Model").reset_index())

    def _restore(self) -> None:
        present, past = self._document.study, self._runs[self._chosen].study
        if present is None:
            return
        changes = {key: getattr(past, key) for key in Study.model_fields}
        # The same values in another file are read in that file's way.
        same_file = past.data.paths == present.data.paths
        changes["data"] = past.data if same_file else present.data
        self._document.apply(Fix("Restore", changes))
        self.close()


def _when(run: PastRun) -> str:
    return f"{datetime.fromisoformat(run.started).astimezone():%Y-%m-%d %H:%M}"


def _skill(skill: float | None) -> str:
    return format_percent(skill, signed=True)
