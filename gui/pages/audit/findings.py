"""A run's findings, gravest first and questions before other warnings, each beside its evidence."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QSizePolicy, QVBoxLayout, QWidget

from engine.audit.leakage import UNCONFIRMED
from engine.core.findings import Evidence, Finding, Fix
from gui.charts.evidence import EvidenceChart, evidence_figure
from gui.core import theme
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.notices import Action, Notice, gravest_first
from gui.widgets.text import clear_layout

_AT_ONCE = 12
_CHART_WIDTH, _CHART_HEIGHT = 330, 170


class FindingList(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.findings: list[Finding] = []
        self._undrawn: list[tuple[EvidenceChart, Evidence]] = []
        self._rows = QVBoxLayout()
        self._rows.setSpacing(theme.GAP)
        self._more = button("", self._show_more, "link")
        # A chart takes tens of milliseconds to make, so they come one at a time.
        self._timer = QTimer(self, interval=0, singleShot=True)
        self._timer.timeout.connect(self._draw_next)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(self._rows)
        column.addWidget(self._more, 0, Qt.AlignmentFlag.AlignLeft)
        self._more.hide()

    def show_findings(self, findings: Sequence[Finding]) -> None:
        ordered = gravest_first(sorted(findings, key=lambda finding: finding.code != UNCONFIRMED))
        if ordered != self.findings:
            self.findings, self._undrawn = ordered, []
            clear_layout(self._rows)
            self._show_more()

    def _show_more(self) -> None:
        shown = self._rows.count()
        for finding in self.findings[shown : 2 * shown + _AT_ONCE]:
            actions = fix_actions(self._document, finding)
            self._rows.addWidget(notice := Notice(finding.severity, finding.message, actions))
            if finding.evidence:
                self._undrawn.append((_add_chart(notice), finding.evidence))
        left = len(self.findings) - self._rows.count()
        self._more.setText(f"Show more ({left:,} left)")
        self._more.setVisible(left > 0)
        self._timer.start()

    def _draw_next(self) -> None:
        if self._undrawn:
            chart, evidence = self._undrawn.pop(0)
            chart.show_figure(evidence_figure(evidence))
            self._timer.start()


def fix_actions(document: Document, finding: Finding) -> tuple[Action, ...]:
    """Gives a finding's buttons. The answer to a question also runs the study again, since the verdict waits for it."""

    def take(fix: Fix) -> None:
        document.apply_from_run(fix)
        if finding.code == UNCONFIRMED:
            document.run()

    return tuple((fix.label, partial(take, fix)) for fix in finding.fixes)


def _add_chart(notice: Notice) -> EvidenceChart:
    chart, row = EvidenceChart(), notice.layout()
    assert row
    chart.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    chart.setFixedSize(_CHART_WIDTH, _CHART_HEIGHT)
    row.addWidget(chart)
    notice.body.addStretch()
    notice.setMinimumHeight(_CHART_HEIGHT + 2 * theme.GAP)
    return chart
