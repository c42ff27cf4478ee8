"""The study's features, and how many rows each one costs."""

from functools import partial

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QHeaderView,
    QMenu,
    QPushButton,
    QSizePolicy,
    QTableView,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

from engine.data.base.names import unused_name
from engine.features.bar_words import shown_formula
from engine.features.questions import question_of
from engine.features.sets import ReadySet, ranked_across_symbols
from engine.workflow.previews import FeatureCosts, ready_sets
from gui.core.tasks import Task
from gui.pages.question.columns import ColumnPicker
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.buttons import button, icon_button
from gui.widgets.text import Label, plain_tip

_Offers = list[tuple[ReadySet, dict[str, str]]]


class FeatureList(QWidget):
    edit_wanted = Signal(object)
    """A feature's name, or None for a new one."""
    selected = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._names: list[str] = []
        self.current: str | None = None
        self._offering = Task(self)
        self.table = DataTable("Features", tools=False)
        self.table.view.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.table.setMinimumHeight(120)
        self.table.row_selected.connect(lambda position: self.select(self._names[position]))
        self.table.view.doubleClicked.connect(self._edit)
        delete = QShortcut(QKeySequence.StandardKey.Delete, self.table.view, self._remove)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.sets = QMenu(self, toolTipsVisible=True)
        self._replacing = QMenu("Replace all with", self, toolTipsVisible=True)
        self.rank = QCheckBox("Rank across symbols")
        self.rank.setToolTip("Adds each feature of a ready set as its rank among all symbols at that time.")
        self.rank.setStyleSheet("padding: 4px 14px")
        self._ranking = QWidgetAction(self)
        self._ranking.setDefaultWidget(self.rank)
        ready = QPushButton("Ready sets")
        ready.setProperty("kind", "menu")
        ready.setMenu(self.sets)
        self._for_current = (
            button("Change", self._edit),
            icon_button("arrow-up", "Move up", partial(self._move, -1)),
            icon_button("arrow-down", "Move down", partial(self._move, 1)),
            icon_button("remove", "Remove the selected features", self._remove),
        )
        tools = QHBoxLayout()
        tools.addWidget(Label("Features", "heading", wrap=False), 1)
        for widget in (
            *self._for_current,
            button("Add feature", lambda: self.edit_wanted.emit(None), icon="add"),
            ready,
        ):
            tools.addWidget(widget)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(tools)
        column.addWidget(self.table, 1)

    @property
    def _features(self) -> dict[str, str]:
        return self._document.study.features if self._document.study else {}

    def show_features(self, costs: FeatureCosts | None) -> None:
        features = self._features
        self._names = list(features)
        missing, alone = (costs.missing, costs.missing_alone) if costs else ((0,) * len(features),) * 2
        rows = max(costs.rows if costs else 1, 1)

        def lost(count: float) -> str:
            return f"{count:,.0f} ({count / rows:.0%})" if count >= rows / 100 else f"{count:,.0f}"

        formulas = [shown_formula(text, self._document.bar_word) for text in features.values()]
        frame = pd.DataFrame({"name": self._names, "formula": formulas, "missing": missing, "alone": alone})
        shade = -np.array(missing, dtype=float) / rows
        fills = bool(self._document.study and self._document.study.imputes)
        title, unknown = "Rows filled" if fills else "Rows lost", "Rows with an outcome in which it is unknown."
        regained = "The rows that removing it would bring back."
        columns = {
            "name": ColumnStyle("Feature"),
            "missing": ColumnStyle(title, unknown, "low", None if fills else shade, lost, hidden=not any(missing)),
            "alone": ColumnStyle("By it alone", regained, "low", format=lost, hidden=fills or not any(alone)),
            "formula": ColumnStyle("Formula", cell_tip=lambda position: str(frame["formula"][position])),
        }
        self.table.set_frame(frame, columns)
        self.table.view.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.select(self.current)

    def select(self, name: str | None) -> None:
        name = name if name in self._names else None
        changed, self.current = name != self.current, name
        self.table.select_row(None if name is None else self._names.index(name))
        for control in self._for_current:
            control.setVisible(name is not None)
        if changed:
            self.selected.emit()

    def find_sets(self) -> None:
        """Fills the menu of ready sets. Which ones fit depends on the table's values, so that takes a task."""
        study, table = self._document.study, self._document.table
        if study and table:
            self._offering.start(lambda _: ready_sets(study, table), self._offer)

    def _offer(self, offers: _Offers) -> None:
        self.sets.clear()
        self._replacing.clear()
        study, table = self._document.study, self._document.table
        self._ranking.setVisible(bool(study and table and len(table.symbols) > 1 and question_of(study) == "price"))
        self.sets.addAction(self._ranking)
        for menu in (self.sets, self._replacing):
            for ready, formulas in offers:
                if formulas:
                    action = menu.addAction(ready.title, partial(self._use, formulas, menu is self._replacing))
                    action.setToolTip(plain_tip(ready.help))
        self.sets.addSeparator()
        self.sets.addMenu(self._replacing)
        self.sets.addAction("Pick columns…", lambda: ColumnPicker(self._document, self).present())

    def _use(self, formulas: dict[str, str], replace: bool) -> None:
        if self._ranking.isVisible() and self.rank.isChecked():
            formulas = ranked_across_symbols(formulas)
        features = {} if replace else dict(self._features)
        present = set(features.values())
        for name, text in formulas.items():
            if text not in present:
                features[unused_name(name, features)] = text
        self._document.change({"features": features})

    def _edit(self) -> None:
        if self.current is not None:
            self.edit_wanted.emit(self.current)

    def _remove(self) -> None:
        rows = self.table.view.selectionModel().selectedRows()
        self._document.change({f"features.{self._names[self.table.model.order[row.row()]]}": None for row in rows})

    def _move(self, step: int) -> None:
        names = list(self._names)
        position = names.index(self.current or "")
        names.insert(max(position + step, 0), names.pop(position))
        self._document.change({"features": {name: self._features[name] for name in names}})
