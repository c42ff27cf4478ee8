"""A DataFrame as Qt sees it. Only the cells on screen are ever formatted."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from engine.core.arrays import Floats, Ints
from engine.core.number_text import UNDEFINED, format_number
from gui.core import theme
from gui.widgets.text import plain_tip

if TYPE_CHECKING:
    import pandas as pd

Index = QModelIndex | QPersistentModelIndex

_ROUND_TIME = re.compile(r" 00:00:00$|(?<= \d\d:\d\d):00$")
_ROOT = QModelIndex()
_DISPLAY, _TIP = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
_ALIGN, _FRONT, _BACK = (
    Qt.ItemDataRole.TextAlignmentRole,
    Qt.ItemDataRole.ForegroundRole,
    Qt.ItemDataRole.BackgroundRole,
)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ROLES = frozenset(int(role) for role in (_DISPLAY, _TIP, _ALIGN, _FRONT, _BACK))


@dataclass(frozen=True, eq=False)
class ColumnStyle:
    """How to show one column. Arrays and functions of a row go by position in the frame."""

    title: str = ""
    tip: str = ""
    best: Literal["high", "low", ""] = ""
    """The first click on its header puts the best on top."""
    shade: Floats | None = None
    """From -1 (bad) to 1 (good)."""
    format: Callable[[Any], str] | None = None
    hidden: bool = False
    cell_text: Callable[[int], str] | None = None
    """Text that needs more than the cell's value, such as `0.51 ± 0.02` or `failed`. Empty means the usual text."""
    cell_tip: Callable[[int], str] | None = None


class FrameModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.frame: pd.DataFrame | None = None
        self.columns: list[ColumnStyle] = []
        self.order: Ints = np.arange(0)
        """The frame's position of each row on show."""
        self._values: list[Any] = []
        self._numeric: list[bool] = []

    def load(self, frame: pd.DataFrame, columns: Mapping[str, ColumnStyle], order: Ints) -> None:
        self.beginResetModel()
        self.frame, self.order = frame, order
        self.columns = [columns.get(name, ColumnStyle()) for name in frame.columns]
        self._values = [values.array for _, values in frame.items()]
        self._numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
        self.endResetModel()

    def title(self, column: int) -> str:
        assert self.frame is not None
        return self.columns[column].title or str(self.frame.columns[column])

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> object:
        if role not in _ROLES or orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        if role == _DISPLAY:
            return self.title(section)
        if role == _TIP:
            return plain_tip(self.columns[section].tip or self.title(section))
        return (_RIGHT if self._numeric[section] else _LEFT) if role == _ALIGN else None

    def data(self, index: Index, role: int = _DISPLAY) -> object:
        if role not in _ROLES or not index.isValid():
            return None
        at = index.column()
        if role == _ALIGN:
            return _RIGHT if self._numeric[at] else _LEFT
        row, column = int(self.order[index.row()]), self.columns[at]
        if role == _DISPLAY:
            return self.text(row, at)
        if role == _BACK:
            shaded = column.shade is not None and np.isfinite(column.shade[row])
            return theme.colours().shade(column.shade[row]) if shaded and column.shade is not None else None
        value = self._values[at][row]
        if role == _FRONT:
            return QColor(theme.colours().muted) if _undefined(value) else None
        whole = "Undefined" if _undefined(value) else str(value) if self._numeric[at] else self.text(row, at)
        return plain_tip((column.cell_tip and column.cell_tip(row)) or whole)

    def text(self, row: int, at: int) -> str:
        column, value = self.columns[at], self._values[at][row]
        if column.cell_text and (text := column.cell_text(row)):
            return text
        if _undefined(value):
            return UNDEFINED
        if column.format:
            return column.format(value)
        if isinstance(value, bool | np.bool_):
            return "yes" if value else "no"
        if isinstance(value, float | int | np.number):
            return format_number(float(value))
        return _ROUND_TIME.sub("", str(value)) if hasattr(value, "isoformat") else str(value)


def _undefined(value: object) -> bool:
    import pandas as pd

    return pd.isna(value) is True or value is None or (isinstance(value, np.floating) and bool(np.isnan(value)))


def arranged(
    frame: pd.DataFrame, words: str, sort: tuple[str, bool] | None, columns: Mapping[str, ColumnStyle]
) -> Ints:
    """The positions of the rows that have every word, sorted by a column (descending if true). Undefined comes last."""
    import pandas as pd

    keep = np.ones(len(frame), dtype=bool)
    for word in words.casefold().split():
        found = np.zeros(len(frame), dtype=bool)
        for name, values in frame.items():
            if values.dtype.kind in "iuf":
                found |= (values == pd.to_numeric(word, errors="coerce")).to_numpy(dtype=bool, na_value=False)
            else:
                codes, distinct = pd.factorize(values)
                texts = pd.Index(distinct).astype(str)
                if write := columns.get(str(name), ColumnStyle()).format:
                    texts = pd.Index(
                        [f"{text}\n{write(value)}" for text, value in zip(texts, distinct, strict=True)], dtype=str
                    )
                matches = texts.str.casefold().str.contains(word, regex=False)
                found |= np.append(matches, False)[codes]
        keep &= found
    rows = np.flatnonzero(keep)
    if sort is None or sort[0] not in frame.columns:
        return rows
    column = frame[sort[0]].iloc[rows].reset_index(drop=True)
    return rows.take(np.asarray(column.sort_values(ascending=not sort[1], kind="stable").index, dtype=np.int64))
