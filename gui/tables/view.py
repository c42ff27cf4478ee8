"""The one table: sort, filter, choose columns, copy and export."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCursor, QGuiApplication, QKeySequence
from PySide6.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QLineEdit,
    QMenu,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from engine.core.arrays import Bools, Ints, expand
from engine.core.findings import counted
from gui.core import theme
from gui.core.tasks import Task
from gui.tables.model import ColumnStyle, FrameModel, Index, arranged
from gui.tables.writing import clipboard_text, write_table
from gui.widgets import dialogs
from gui.widgets.buttons import icon_button
from gui.widgets.eliding import BETWEEN_PARTS, elided
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label, without_mnemonic

if TYPE_CHECKING:
    import pandas as pd

_CELLS_HANDLED_AT_ONCE = 20_000
_CELLS_MEASURED = 1_500
_ROW_HEIGHT = 27
_TINY_TABLE = 12
"""So few rows are taken in at a glance. The tools of such a table are in its right-click menu."""
_WIDEST_COLUMN = 380
_FRAME = QSize(2, 8)
_PADDING, _ROOM_FOR_AN_ARROW = 18, 12


class _NameDelegate(QStyledItemDelegate):
    """Qt would cut a long name's end off, which may be all that tells it from the next."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if BETWEEN_PARTS in option.text:
            option.text = elided(option.text, option.fontMetrics, option.rect.width() - _PADDING)


class DataTable(QWidget):
    row_selected = Signal(int)
    """The user chose the row at this position in the frame."""

    def __init__(self, name: str = "Table", tools: bool = True, fits_width: bool = False) -> None:
        """With `fits_width`, the first column takes whatever room the others leave, so that they are all in view."""
        super().__init__()
        self.setObjectName(name)
        self.model = FrameModel(self)
        self.view = QTableView(wordWrap=False, showGrid=False)
        self.view.setAccessibleName(name)
        self.filter = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
        self.tools = QHBoxLayout()
        """The row above the table. A page may insert its own controls at the start."""
        self._count = Label(kind="muted", wrap=False)
        self._frame: pd.DataFrame | None = None
        self._columns: Mapping[str, ColumnStyle] = {}
        self._sort: tuple[str, bool] | None = None
        self._chosen: dict[str, bool] = {}
        self._selected: int | None = None
        self._selecting = False
        self._arranging, self._copying, self._writing = Task(self), Task(self), Task(self)
        self._folded: Bools | None = None
        self._fits_width = fits_width
        self._large_table_tools: list[QWidget] = []
        self._set_up_view()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        if tools:
            self._fill_tools()
            column.addLayout(self.tools)
        column.addWidget(TaskBar(self._copying))
        column.addWidget(TaskBar(self._writing))
        column.addWidget(self.view, 1)

    def set_frame(self, frame: pd.DataFrame, columns: Mapping[str, ColumnStyle] | None = None) -> None:
        """Keeps the user's sorting, filter and choice of columns."""
        self._frame, self._columns = frame, columns or {}
        self._arrange()

    def fold_rows(self, folded: Bools | None) -> None:
        """Leaves out these rows of the next frame, until a filter asks for them."""
        self._folded = folded

    @property
    def whole_size(self) -> QSize:
        """The size at which nothing has to scroll."""
        view, bar = self.view, self.view.verticalScrollBar().sizeHint().width()
        around = self.tools.sizeHint().height() + view.horizontalHeader().sizeHint().height() + bar
        return QSize(view.horizontalHeader().length() + bar, view.verticalHeader().length() + around) + _FRAME

    def sort_by(self, column: str, descending: bool | None = None) -> None:
        """By default, best first."""
        if descending is None:
            descending = self._columns.get(column, ColumnStyle()).best == "high"
        self._sort = column, descending
        self._arrange()

    def select_row(self, position: int | None) -> None:
        """Highlights the row at a position in the frame, without a signal."""
        self._selected = position
        shown = np.flatnonzero(self.model.order == position) if position is not None else np.arange(0)
        self._selecting = True
        if not len(shown):
            self.view.clearSelection()
            self.view.setCurrentIndex(QModelIndex())
        elif self.view.currentIndex().row() != shown[0]:
            self.view.selectRow(int(shown[0]))
        self._selecting = False

    def shown_frame(self, rows: Ints | None = None) -> pd.DataFrame:
        """The rows and columns on show, in their order and under their titles, at full precision."""
        assert self.model.frame is not None
        header = self.view.horizontalHeader()
        columns = [at for at in map(header.logicalIndex, range(header.count())) if not header.isSectionHidden(at)]
        frame = self.model.frame.iloc[self.model.order if rows is None else self.model.order[rows], columns]
        return frame.set_axis([self.model.title(at) for at in columns], axis=1).reset_index(drop=True)

    def copy(self, everything: bool = False) -> None:
        """The selected rows, or all of them, with their headers."""
        if self.model.frame is None:
            return
        selection = self.view.selectionModel().selection()
        spans = np.array([(selection.at(at).top(), selection.at(at).bottom() + 1) for at in range(selection.count())])
        frame = self.shown_frame(None if everything or not len(spans) else np.unique(expand(*spans.T)))
        if frame.size <= _CELLS_HANDLED_AT_ONCE:
            QGuiApplication.clipboard().setText(clipboard_text(frame))
        else:
            self._copying.start(lambda _: clipboard_text(frame), QGuiApplication.clipboard().setText, "Copying")

    def export(self) -> None:
        if self.model.frame is None:
            return
        if path := dialogs.choose_file_to_save(self, "Export as shown", f"{self.objectName()}.csv", "CSV (*.csv)"):
            self._writing.start(partial(write_table, self.shown_frame(), path), doing="Exporting", writes=True)

    def set_column_shown(self, name: str, shown: bool) -> None:
        self._chosen[name] = shown
        self._hide_columns()

    def _set_up_view(self) -> None:
        view, header, rows = self.view, self.view.horizontalHeader(), self.view.verticalHeader()
        view.setModel(self.model)
        view.setItemDelegateForColumn(0, _NameDelegate(view))
        view.setTabKeyNavigation(False)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.selectionModel().currentChanged.connect(self._announce)
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(_ROW_HEIGHT)
        # A header that shares the view's selection asks after every selected row each time it paints.
        header.setSelectionModel(QItemSelectionModel(self.model, header))
        header.setSectionsMovable(True)
        header.setSortIndicatorShown(True)
        header.sectionClicked.connect(self._sort_on_click)
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for text, slot in (
            ("Copy", self.copy),
            ("Copy all", partial(self.copy, True)),
            ("Export as shown…", self.export),
            ("Choose columns…", self._offer_columns),
        ):
            action = QAction(text, view)
            action.triggered.connect(lambda _=False, slot=slot: slot())
            view.addAction(action)
        view.actions()[0].setShortcut(QKeySequence.StandardKey.Copy)
        view.actions()[0].setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    def _fill_tools(self) -> None:
        self.filter.setAccessibleName(f"Filter {self.objectName()}")
        self.filter.setMaximumWidth(170)
        self.filter.addAction(theme.icon("search", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.filter.textChanged.connect(self._arrange)
        self._chooser = icon_button("columns", "Choose columns", self._offer_columns)
        self.tools.setSpacing(4)
        self.tools.addWidget(self._count)
        self.tools.addStretch()
        self.tools.addWidget(self.filter)
        self.tools.addWidget(self._chooser)
        self.tools.addWidget(copy := icon_button("copy", "Copy the table, with headers", partial(self.copy, True)))
        self._large_table_tools = [self._count, self.filter, self._chooser, copy]
        self.tools.addWidget(icon_button("export", "Export as shown", self.export))

    def _offer_columns(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for at, name in enumerate(() if self.model.frame is None else self.model.frame.columns):
            action = menu.addAction(without_mnemonic(self.model.title(at)))
            action.setCheckable(True)
            action.setChecked(not self.view.isColumnHidden(at))
            action.toggled.connect(partial(self.set_column_shown, name))
        menu.popup(QCursor.pos())

    def _sort_on_click(self, at: int) -> None:
        assert self.model.frame is not None
        name = self.model.frame.columns[at]
        self.sort_by(name, not self._sort[1] if self._sort and self._sort[0] == name else None)

    def _arrange(self) -> None:
        frame, columns, words, sort = self._frame, self._columns, self.filter.text(), self._sort
        if frame is None:
            return
        show = partial(self._show, frame, columns)
        if frame.size <= _CELLS_HANDLED_AT_ONCE or not (words or sort):
            self._arranging.cancel()
            show(arranged(frame, words, sort, columns))
        else:
            self._arranging.start(lambda _: arranged(frame, words, sort, columns), show)

    def _show(self, frame: pd.DataFrame, columns: Mapping[str, ColumnStyle], order: Ints) -> None:
        if self._folded is not None and len(self._folded) == len(frame) and not self.filter.text():
            order = order[~self._folded[order]]
        earlier, names = self.model.frame, list(frame.columns)
        same_shape = earlier is not None and list(earlier.columns) == names and len(earlier) == len(frame)
        widths = [self.view.columnWidth(at) if same_shape else 0 for at in range(len(names))]
        scrolled = [(bar, bar.value()) for bar in (self.view.horizontalScrollBar(), self.view.verticalScrollBar())]
        self.model.load(frame, columns, order)
        sorted_at = names.index(self._sort[0]) if self._sort and self._sort[0] in names else -1
        self._fit_columns(widths, sorted_at)
        self._hide_columns()
        descending = bool(self._sort and self._sort[1])
        self.view.horizontalHeader().setSortIndicator(sorted_at, Qt.SortOrder(int(descending)))
        if same_shape:
            self.select_row(self._selected)
            for bar, value in scrolled:
                bar.setValue(value)
        total = counted(len(frame), "row")
        self._count.setText(total if len(order) == len(frame) else f"{len(order):,} of {total}")
        for tool in self._large_table_tools:
            tool.setVisible(len(order) > _TINY_TABLE or bool(self.filter.text()))

    def _fit_columns(self, least_widths: list[int], sorted_at: int) -> None:
        """Measures a few rows only, since Qt's own fitting asks for every role of a thousand."""
        metrics, order = self.view.fontMetrics(), self.model.order
        most = min(20, max(1, _CELLS_MEASURED // max(1, 2 * len(least_widths))))
        # Even steps alone could miss a name that comes back at the same interval.
        rows = {*order[:most].tolist(), *order[:: max(1, len(order) // most)].tolist()}
        for at, least in enumerate(least_widths):
            title = max(metrics.horizontalAdvance(line) for line in self.model.title(at).split("\n")) * 1.06
            title += _ROOM_FOR_AN_ARROW * (at == sorted_at)
            widest = max((metrics.horizontalAdvance(self.model.text(row, at)) for row in rows), default=0)
            self.view.setColumnWidth(at, max(least, min(_WIDEST_COLUMN, round(max(title, widest)) + _PADDING)))
        if self._fits_width and least_widths:
            self.view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def _hide_columns(self) -> None:
        for at, name in enumerate(() if self.model.frame is None else self.model.frame.columns):
            self.view.setColumnHidden(at, not self._chosen.get(name, not self.model.columns[at].hidden))

    def _announce(self, current: QModelIndex) -> None:
        if current.isValid() and not self._selecting:
            self._selected = position = int(self.model.order[current.row()])
            self.row_selected.emit(position)
