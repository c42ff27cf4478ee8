"""A table whose rows and columns stand for models, symbols and folds, so that a click selects them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from PySide6.QtCore import QItemSelectionModel, QModelIndex, QSignalBlocker
from PySide6.QtWidgets import QTableView, QWidget

from gui.pages.results.view import Focus
from gui.selection import Selection
from gui.tables.model import Column
from gui.tables.view import DataTable
from gui.widgets.text import Label


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns named `model`, `symbol` and `fold` (from 1) say what each row stands for."""

    frame: pd.DataFrame
    columns: Mapping[str, Column]
    folds: Mapping[str, int] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)
    """The columns that stand for a fold, or for a model."""

    def find(self, focus: Focus) -> tuple[int | None, str]:
        """The first row that stands for the focus, and the column."""
        symbol = None if focus.symbol is None else focus.results.plan.symbols[focus.symbol]
        wanted = {"model": focus.model, "symbol": symbol, "fold": None if focus.fold is None else focus.fold + 1}
        keys = [key for key in wanted if key in self.frame]
        found = np.logical_and.reduce([self.frame[key] == wanted[key] for key in keys]) if keys else np.zeros(0)
        columns = [name for name, fold in self.folds.items() if fold == focus.fold]
        columns += [name for name, model in self.models.items() if model == focus.model]
        return int(found.argmax()) if found.any() else None, [*columns, *self.frame.columns][0]


class ScoreTable(DataTable):
    """It highlights one cell, since a whole row's highlight would hide its shading."""

    def __init__(self, name: str, selection: Selection, heading: QWidget | None = None) -> None:
        super().__init__(name)
        self._selection = selection
        self._sheet: Sheet | None = None
        self._cell: tuple[int | None, str] = None, ""
        self.filter.setMaximumWidth(120)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.tools.insertWidget(0, heading or Label(name, "heading", wrap=False))
        self.tools.insertSpacing(1, 6)
        self.cell_selected.connect(self._select_clicked)

    def show_sheet(self, sheet: Sheet, focus: Focus) -> None:
        if sheet is not self._sheet:
            self._sheet = sheet
            self.set_frame(sheet.frame, sheet.columns)
        self._cell = sheet.find(focus)
        if not self.view.hasFocus():
            self.select_row(None)

    def select_row(self, position: int | None) -> None:
        """Highlights the focus, wherever sorting has moved it."""
        (row, column), frame = self._cell, self.model.frame
        index = QModelIndex()
        if frame is not None and column in frame and len(shown := np.flatnonzero(self.model.order == row)):
            index = self.model.index(int(shown[0]), frame.columns.get_loc(column))
        with QSignalBlocker(self):
            self.view.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def _select_clicked(self, position: int, column: str) -> None:
        sheet, selection = self._sheet, self._selection
        if sheet is None or self.model.frame is not sheet.frame:
            return
        row = sheet.frame.iloc[position]
        fold = sheet.folds.get(column) if sheet.folds else int(row["fold"]) - 1 if "fold" in row else selection.fold
        selection.set(
            model=sheet.models.get(column, row.get("model", selection.model)),
            symbol=row.get("symbol", selection.symbol),
            fold=fold,
        )
