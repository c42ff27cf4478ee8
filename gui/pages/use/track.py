"""The Track record tab: the pick on the rows that arrived after the holdout was opened."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QStackedWidget, QVBoxLayout, QWidget

from engine.core.findings import counted
from engine.core.progress import Progress
from engine.scoring.track_record import TrackRecord, track_record
from engine.study.titles import model_words
from engine.workflow.holdout import open_holdout
from engine.workflow.live import Growth, growth_of
from gui.charts.use import track_figure
from gui.charts.xy import XYChart, XYFigure
from gui.core import theme
from gui.core.tasks import Task
from gui.pages.use.forecast import LONGER
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.empty import EmptyState
from gui.widgets.icon_label import IconLabel
from gui.widgets.notices import SEVERITY_COLOURS
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label, clear_layout

_SEVERITIES = {"in_line": "good", "too_early": "info", "worse": "warning"}


class TrackView(QWidget):
    def __init__(self, document: Document, choose_longer_file: Callable[[], object]) -> None:
        super().__init__()
        self._choose_longer_file = choose_longer_file
        self._document, self._task, self._scoring = document, Task(self), Task(self)
        self.empty, self._filled, self._stack = EmptyState(icon="history"), QWidget(), QStackedWidget()
        self.headline, self.detail, self.chart = Label(kind="lead"), Label(), XYChart()
        self._icon, top = QHBoxLayout(), QHBoxLayout()
        top.addLayout(self._icon)
        top.addWidget(self.headline, 1)
        top.addWidget(button(LONGER, self._choose_longer_file))
        filled, column = QVBoxLayout(self._filled), QVBoxLayout(self)
        for layout in (filled, column):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(theme.GAP)
        filled.addLayout(top)
        filled.addWidget(self.detail)
        filled.addWidget(self.chart, 1)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._filled)
        column.addWidget(self._stack, 1)
        column.addWidget(TaskBar(self._task))
        column.addWidget(TaskBar(self._scoring))
        document.opened.connect(self._scoring.cancel)

    def refresh(self) -> None:
        """Asks the ledger what has arrived, and shows the record if the opened holdout has one."""
        if not (ready := self._document.validated):
            return
        holdout = self._document.own_holdout

        def work(_: Progress) -> tuple[Growth, TrackRecord | None, XYFigure | None]:
            record = track_record(ready[1], holdout) if holdout else None
            return growth_of(ready[0]), record, track_figure(record) if record else None

        self._task.start(work, lambda found: self._show(*found), "Looking for new rows")

    def _show(self, growth: Growth, record: TrackRecord | None, figure: XYFigure | None) -> None:
        self._stack.setCurrentWidget(self._filled if record else self.empty)
        if record:
            clear_layout(self._icon)
            self._icon.addWidget(IconLabel(severity := _SEVERITIES[record.standing], SEVERITY_COLOURS[severity]))
            self.headline.setText(record.headline)
            self.detail.setText(record.detail)
            self.chart.show_figure(figure)
        elif not growth.pick:
            text = "A track record starts when the holdout is opened, and follows that pick in that very study."
            self.empty.say(
                "There is no pick to follow", text, "Go to Holdout", partial(self._document.go_to, "holdout")
            )
        elif growth.scorable and not (self._document.own_holdout and self._document.own_holdout.live):
            text = (
                f"See how {model_words(growth.pick)} would have done on them. "
                "They can then no longer be a fresh holdout."
            )
            title = f"{counted(growth.rows, 'row')} arrived after the holdout was opened"
            self.empty.say(title, text, "Score the new rows", partial(self._score, growth.pick))
        else:
            title = f"{counted(growth.rows, 'new row')}, but too few outcomes yet" if growth.rows else "No new rows yet"
            text = (
                f"Come back when the file has grown, to see whether {model_words(growth.pick)} still does what "
                "validation promised."
            )
            self.empty.say(title, text, LONGER, self._choose_longer_file)

    def _score(self, pick: str) -> None:
        if ready := self._document.validated:
            work = partial(open_holdout, *ready, pick, False, self._document.run_options())
            self._scoring.start(work, self._document.set_holdout, "Scoring the new rows")
