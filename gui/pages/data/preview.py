"""The file's first lines, and the rows that were made of them."""

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QVBoxLayout, QWidget

from engine.core.fields import to_micros
from engine.core.lengths import time_text, time_unit
from engine.data.base.places import LINES_A_FILE
from engine.data.reading import Reading
from gui.pages.data.changes import known
from gui.pages.data.raw_lines import RawLines
from gui.state.document import Document
from gui.tables.model import ColumnStyle
from gui.tables.view import DataTable
from gui.widgets.buttons import button
from gui.widgets.text import Label

_COLUMNS = 200
_TITLE_HEIGHT = 28
_WIDEST_COLUMN = 200


class PreviewTab(QSplitter):
    def __init__(self, document: Document) -> None:
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=10)
        self._document = document
        self._reading: Reading | None = None
        self._raw, self._rows = RawLines(), DataTable("Preview", tools=False)
        self._rows_title = Label(kind="heading")
        self._rows.view.horizontalHeader().setMaximumSectionSize(_WIDEST_COLUMN)
        self._rows.view.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self._turn = button("", self._turn_round, "link")
        self._result = _titled(self._rows, self._rows_title, self._turn)
        self.addWidget(_titled(self._raw, Label("In the file", "heading")))
        self.addWidget(self._result)
        self.setSizes([200, 300])

    @property
    def _side_by_side(self) -> bool:
        return self.orientation() == Qt.Orientation.Horizontal

    def _turn_round(self) -> None:
        self.setOrientation(Qt.Orientation.Vertical if self._side_by_side else Qt.Orientation.Horizontal)
        self.refresh()

    def refresh(self) -> None:
        self._turn.setText("Show full width" if self._side_by_side else "Show side by side")
        settings, preview = known(self._document)
        loaded, reading = self._document.loaded, self._document.reading
        if settings:
            self._raw.show_lines(preview, settings)
        self._result.setVisible(reading is not None)
        if loaded and reading and reading is not self._reading:
            cut = f" and {_COLUMNS} columns" * (len(reading.frame.columns) > _COLUMNS)
            rows = len(reading.frame)
            self._rows_title.setText("As read" + f": the first {rows} rows{cut}" * (loaded.rows > rows))
            self._rows.set_frame(*_first_rows(reading))
            self._rows.view.scrollToTop()
        self._reading = reading


def _titled(content: QWidget, title: Label, *links: QWidget) -> QWidget:
    title.setMinimumHeight(_TITLE_HEIGHT)
    row = QHBoxLayout()
    for widget in (title, *links):
        row.addWidget(widget, int(widget is title))
    column = QVBoxLayout(whole := QWidget())
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(2)
    column.addLayout(row)
    column.addWidget(content, 1)
    return whole


def _first_rows(reading: Reading) -> tuple[pd.DataFrame, dict[str, ColumnStyle]]:
    # No column of a file has a name that starts with a space.
    keys = {" line": reading.places.lines % LINES_A_FILE}
    if reading.time is not None:
        keys[" time"] = reading.time.astype("M8[us]")
    if reading.symbol is not None:
        keys[" symbol"] = reading.symbol
    values = reading.frame.iloc[:, :_COLUMNS]
    columns = {name: ColumnStyle(format="{:.10g}".format) for name in values.select_dtypes(float)}
    unit = "" if reading.time is None else reading.step_unit or time_unit(reading.time)
    columns |= {
        " line": ColumnStyle(reading.places.noun.capitalize(), format="{}\u2003".format),
        " time": ColumnStyle("Time", format=lambda moment: time_text(to_micros(moment), unit)),
        " symbol": ColumnStyle("Series"),
    }
    return pd.concat([pd.DataFrame(keys), values], axis=1), columns
