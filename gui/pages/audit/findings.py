"""A run's findings, gravest first, each beside its evidence."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from engine.findings import Finding, Fix
from gui import theme
from gui.charts.evidence import EvidenceChart, evidence_figure
from gui.widgets.buttons import button
from gui.widgets.notices import SEVERITY_COLOURS, Notice
from gui.widgets.text import clear_layout

_AT_ONCE = 12
_CHART_SIZE = 330, 170


class FindingList(QWidget):
    def __init__(self, on_fix: Callable[[Fix], object]) -> None:
        super().__init__()
        self._on_fix = on_fix
        self.findings: list[Finding] = []
        self._added = self._wanted = 0
        self._rows = QVBoxLayout()
        self._rows.setSpacing(theme.GAP)
        self._more = button("", self._show_more, "link")
        # A chart takes tens of milliseconds to make, so they come one at a time.
        self._timer = QTimer(self, interval=0, singleShot=True)
        self._timer.timeout.connect(self._add_rows)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(self._rows)
        column.addWidget(self._more, 0, Qt.AlignmentFlag.AlignLeft)
        self._more.hide()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        ordered = sorted(findings, key=lambda finding: list(SEVERITY_COLOURS).index(finding.severity))
        if ordered != self.findings:
            self.findings, self._added, self._wanted = ordered, 0, 0
            clear_layout(self._rows)
            self._show_more()

    def _show_more(self) -> None:
        self._wanted = min(2 * self._wanted + _AT_ONCE, len(self.findings))
        self._more.setText(f"Show more ({len(self.findings) - self._wanted:,} left)")
        self._more.setVisible(self._wanted < len(self.findings))
        self._add_rows()

    def _add_rows(self) -> None:
        for finding in self.findings[self._added : self._wanted]:
            self._added += 1
            row = QHBoxLayout()
            actions = [(fix.label, partial(self._on_fix, fix)) for fix in finding.fixes]
            row.addWidget(Notice(finding.severity, finding.message, actions), 1)
            self._rows.addLayout(row)
            if finding.evidence:
                chart = EvidenceChart()
                chart.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
                chart.setFixedSize(*_CHART_SIZE)
                chart.show_figure(evidence_figure(finding.evidence))
                row.addWidget(chart)
                self._timer.start()
                return
