"""The small chart of a finding or a preview."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

from engine.core.findings import Evidence
from engine.core.lengths import DAY
from gui.charts.dots import DotChart, DotFigure
from gui.charts.figure import FigureChart
from gui.charts.xy import Series, XYChart, XYFigure


def evidence_figure(evidence: Evidence, title: str = "", dates: bool = False) -> XYFigure | DotFigure:
    """With `dates`, the x of a line is a time."""
    x, y = np.array(evidence.x, dtype=float), np.array(evidence.y, dtype=float)
    if not np.isfinite(y).any():
        return XYFigure(title=title, message="No value to show.")
    if evidence.kind == "bars":
        return DotFigure(
            title=title,
            rows=tuple(f"{evidence.x_label} {name}".strip() for name in evidence.names),
            inks=(0,) * len(y),
            values=y,
            value_title=evidence.y_label,
            spans=np.column_stack([np.zeros(len(y)), y]),
            percent=evidence.y_label.startswith(("Skill", "Share")),
            x_title=evidence.y_label,
            reference=0,
        )
    figure = XYFigure(title=title, x_title=evidence.x_label, y_title=evidence.y_label)
    if evidence.kind == "scatter":
        return replace(figure, series=(Series("", x, y, 0, "points"),))
    return replace(figure, series=(Series("", x / DAY if dates else x, y, 0),), dates=dates)


class EvidenceChart(QWidget):
    """It takes the room that it is given, and makes each kind of chart when that is first needed."""

    def __init__(self) -> None:
        super().__init__()
        self.figure: XYFigure | DotFigure | None = None
        self._charts: dict[type, FigureChart[Any]] = {}
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setMinimumSize(220, 150)

    def show_figure(self, figure: XYFigure | DotFigure) -> None:
        self.figure, kind = figure, DotChart if isinstance(figure, DotFigure) else XYChart
        if kind not in self._charts:
            self._charts[kind] = kind()
            self._column.addWidget(self._charts[kind])
        for other, chart in self._charts.items():
            chart.setVisible(other is kind)
        self._charts[kind].show_figure(figure)

    def say(self, message: str) -> None:
        self.show_figure(XYFigure(message=message))
