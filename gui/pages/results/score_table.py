"""A table whose rows and columns stand for models, symbols and folds, so that a click selects them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from PySide6.QtCore import QItemSelectionModel, QModelIndex
from PySide6.QtWidgets import QTableView, QWidget

from gui.core.selection import Selection
from gui.pages.results.view import Focus
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.text import Label


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns named `model`, `symbol` and `fold` (from 1) say what each row stands for."""

    frame: pd.DataFrame
    columns: Mapping[str, ColumnStyle]
    folds: Mapping[str, int] = field(default_factory=dict)
    models: Mapping[str, str] = field(default_factory=dict)
    """The columns that stand for a fold, or for a model."""

    @property
    def marked_as_leaky(self) -> Mapping[str, ColumnStyle]:
        """The mark stands in the first heading, so that it goes along when the table is copied or exported."""
        first = self.frame.columns[0]
        return {**self.columns, first: replace(self.columns[first], title=f"{self.columns[first].title} (leaky run)")}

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

    def __init__(
        self, name: str, selection: Selection, heading: QWidget | None = None, fits_width: bool = False
    ) -> None:
        super().__init__(name, fits_width=fits_width)
        self._selection = selection
        self._sheet: Sheet | None = None
        self._cell: tuple[int | None, str] = None, ""
        self._highlighting = False
        self._folded_models: Sequence[str] = ()
        self._clicked: tuple[object, ...] = ()
        self.filter.setMaximumWidth(120)
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.view.selectionModel().selectionChanged.connect(self._select_clicked)
        self.tools.insertWidget(0, heading or Label(name, "heading", wrap=False))
        self.tools.insertSpacing(1, 6)
        self.tools.addStrut(self.filter.sizeHint().height())

    def show_sheet(self, sheet: Sheet, focus: Focus, folded: Sequence[str] = ()) -> None:
        """The rows of the `folded` models are left out."""
        self._cell = sheet.find(focus)
        if sheet is not self._sheet or folded != self._folded_models:
            self._sheet, self._clicked, self._folded_models = sheet, (), folded
            self.fold_rows(sheet.frame["model"].isin(folded).to_numpy() if "model" in sheet.frame else None)
            self.set_frame(sheet.frame, sheet.marked_as_leaky if focus.results.leaky else sheet.columns)
        # What the user marks in the table itself, perhaps to copy it, stays marked.
        if self._clicked != self._selected_parts:
            self._clicked = ()
            self.select_row(None)

    def clear(self) -> None:
        self._sheet = None
        self.set_frame(pd.DataFrame())

    def select_row(self, position: int | None) -> None:
        """Highlights the focus, wherever sorting has moved it."""
        (row, column), frame = self._cell, self.model.frame
        index = QModelIndex()
        if (
            frame is not None
            and row is not None
            and column in frame
            and len(shown := np.flatnonzero(self.model.order == row))
        ):
            index = self.model.index(int(shown[0]), frame.columns.get_loc(column))
        self._highlighting = True
        self.view.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._highlighting = False

    @property
    def _selected_parts(self) -> tuple[object, ...]:
        return self._selection.model, self._selection.symbol, self._selection.fold

    def _select_clicked(self) -> None:
        sheet, selection, index = self._sheet, self._selection, self.view.currentIndex()
        is_current = sheet is not None and self.model.frame is sheet.frame
        if self._highlighting or not index.isValid() or sheet is None or not is_current:
            return
        row, column = sheet.frame.iloc[self.model.order[index.row()]], sheet.frame.columns[index.column()]
        fold = sheet.folds.get(column) if sheet.folds else int(row["fold"]) - 1 if "fold" in row else selection.fold
        selection.set(
            model=sheet.models.get(column, row.get("model", selection.model)),
            symbol=row.get("symbol", selection.symbol),
            fold=fold,
        )
        self._clicked = self._selected_parts
