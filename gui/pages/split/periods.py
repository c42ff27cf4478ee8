"""The list of stress periods."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from engine.study.strategies.periods import READY_PERIODS, Period
from engine.workflow.split_edits import fitting_periods, own_period, periods_of
from gui.core import theme
from gui.state.document import Document
from gui.widgets.buttons import icon_button
from gui.widgets.editors import MomentEditor, TextEditor
from gui.widgets.frame import Card
from gui.widgets.notices import Notices
from gui.widgets.text import Label

KEY = "split.periods"


class _PeriodCard(Card):
    edited = Signal()
    removed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.editors = {"name": TextEditor(), "start": MomentEditor(), "end": MomentEditor()}
        for field, editor in self.editors.items():
            editor.set_name(f"The period’s {field}")
            editor.edited.connect(self.edited)
        self.remove = icon_button("remove", "Remove this period", self.removed.emit)
        name, start, end = self.editors.values()
        self.body.setContentsMargins(8, 8, 8, 8)
        self.body.setSpacing(4)
        for widgets in ((name, self.remove), (start, Label("to", "muted", wrap=False), end)):
            row = QHBoxLayout()
            for widget in widgets:
                row.addWidget(widget, widget in (name, start, end))
            self.body.addLayout(row)
        for editor in (start, end):
            editor.setMinimumWidth(100)


class PeriodList(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.cards: list[_PeriodCard] = []
        self.notices = Notices(document.apply)
        self.add = QPushButton(theme.icon("add"), "Add a period")
        self.add.setProperty("kind", "menu")
        self.menu = QMenu(self.add)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.add.setMenu(self.menu)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.addWidget(self.notices)
        self._column.addWidget(self.add, 0, Qt.AlignmentFlag.AlignLeft)
        document.study_changed.connect(self._refresh)
        document.error_changed.connect(self._show_error)
        self._refresh()

    def _refresh(self) -> None:
        periods = periods_of(self._document.study)
        while len(self.cards) > len(periods):
            card = self.cards.pop()
            card.blockSignals(True)
            card.hide()
            card.deleteLater()
        for position in range(len(self.cards), len(periods)):
            self.cards.append(card := _PeriodCard())
            card.edited.connect(partial(self._edit, position))
            card.removed.connect(partial(self._replace, position, ()))
            self._column.insertWidget(position, card)
        for card, period in zip(self.cards, periods, strict=True):
            for field, editor in card.editors.items():
                editor.set_value(getattr(period, field))
        self._show_error()

    def _show_error(self) -> None:
        self.notices.show_error(self._document.error_under(KEY))

    def _edit(self, position: int) -> None:
        self._replace(position, [{field: editor.value() for field, editor in self.cards[position].editors.items()}])

    def _replace(self, position: int, new: Sequence[object]) -> None:
        periods: list[object] = list(periods_of(self._document.study))
        periods[position : position + 1] = new
        self._document.change({KEY: periods})

    def _fill_menu(self) -> None:
        study, table = self._document.study, self._document.table
        self.menu.clear()
        if study is None or table is None:
            return
        periods, fitting = periods_of(study), fitting_periods(study, table)
        self.menu.addAction("My own period", partial(self._replace, len(periods), [own_period(study, table)]))
        self.menu.addSeparator()
        for name, start, end in READY_PERIODS:
            period = Period(name=name, start=start, end=end)
            remark = "added" if period in periods else f"{start} to {end}" if period in fitting else "no rows to test"
            action = self.menu.addAction(f"{name} ({remark})", partial(self._replace, len(periods), [period]))
            action.setEnabled(period in fitting and period not in periods)
