"""The table under the timeline: a region's rows, or the symbols that are skipped."""

from collections.abc import Sequence

import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.core.findings import Finding
from engine.splits.prepared import PreparedStudy
from gui.core.selection import Selection
from gui.core.tasks import Task
from gui.pages.split.rows import region_table
from gui.tables.view import DataTable
from gui.widgets.buttons import icon_button
from gui.widgets.text import Label


class Details(QWidget):
    closed = Signal()

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._selection = selection
        self._listed: Sequence[Finding] = ()
        self.task = Task(self)
        self.caption, self.table = Label(), DataTable("Rows", tools=False)
        self.table.row_selected.connect(self._select_symbol)
        self.table.view.horizontalHeader().setStretchLastSection(True)
        self.table.setMinimumHeight(110)
        header = QHBoxLayout()
        header.addWidget(self.caption, 1)
        header.addWidget(icon_button("copy", "Copy these rows", lambda: self.table.copy(everything=True)))
        header.addWidget(icon_button("remove", "Close", self.dismiss))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(header)
        column.addWidget(self.table, 1)
        self.hide()

    @property
    def lists_skipped(self) -> bool:
        return bool(self._listed)

    def show_region(self, prepared: PreparedStudy, region: int) -> None:
        self._listed = ()
        self.task.start(lambda _: region_table(prepared, region), lambda found: self._show(*found))

    def show_skipped(self, findings: Sequence[Finding]) -> None:
        self.task.cancel()
        self._listed = findings
        lines = [(each.symbol, each.message.removeprefix(f"{each.symbol} is ")) for each in findings]
        frame = pd.DataFrame(lines, columns=["Name", "Reason"])
        self._show(frame, "Skipped. Click one to find it on the timeline.")

    def dismiss(self) -> None:
        self.task.cancel()
        self._listed = ()
        self.hide()
        self.closed.emit()

    def _show(self, frame: pd.DataFrame, caption: str) -> None:
        self.caption.setText(caption)
        self.table.set_frame(frame)
        self.show()

    def _select_symbol(self, position: int) -> None:
        if self._listed:
            self._selection.set(symbol=self._listed[position].symbol)
