"""The holdout's size and start."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.core.fields import to_micros, to_moment
from engine.core.lengths import DAY, UNIT_WORDS
from engine.study.study import Study
from engine.workflow.split_edits import (
    DEFAULT_HOLDOUT,
    holdout_start,
    makes_own_holdout,
    starting_at,
    true_holdout_size,
)
from gui.core import theme
from gui.forms.form import FormRow
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.editors import LengthEditor, MomentEditor, OptionalEditor
from gui.widgets.notices import Notices
from gui.widgets.text import Label, clear_layout


class HoldoutControl(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(theme.GAP)
        self._built_for: tuple[bool, bool] | None = None
        self._build(dated=True, intraday=False)
        for signal in (document.study_changed, document.table_changed, document.run_changed):
            signal.connect(self._refresh)
        document.error_changed.connect(self._show_error)
        self._refresh()

    def _build(self, dated: bool, intraday: bool) -> None:
        self._built_for = dated, intraday
        for editor in self.findChildren(QWidget):
            editor.setObjectName("")
        clear_layout(self._column)
        self._size = length = LengthEditor(["%", *(UNIT_WORDS if dated else ["bars"])])
        length.set_value(DEFAULT_HOLDOUT)
        self.length, self.start = OptionalEditor(length, "No holdout"), MomentEditor(intraday)
        self.length.setObjectName("holdout.size")
        self.start.setObjectName("holdout.start")
        self.length.edited.connect(self._resize)
        self.start.edited.connect(self._move)
        self._length_row, self._start_row = FormRow("Size", self.length), FormRow("Starts", self.start)
        self.note, self.notices = Label(kind="muted"), Notices(self._document.apply)
        self._use_own = button("Hold out only the last test", lambda: self._resize(DEFAULT_HOLDOUT), "link")
        for widget in (self._length_row, self._start_row, self.notices, self.note):
            self._column.addWidget(widget)
        self._column.addWidget(self._use_own, 0, Qt.AlignmentFlag.AlignLeft)

    def _resize(self, size: str | None) -> None:
        # Giving the whole table clears the keys that pin the holdout.
        self._document.change({"holdout": {"size": size or "none"}})

    def _move(self) -> None:
        if table := self._document.table:
            self._document.change(starting_at(table, to_micros(self.start.value())))

    def _refresh(self) -> None:
        study, table = self._document.study, self._document.table
        if study is None or table is None:
            return
        timed = table.time is not None
        dated = timed and not table.counts_steps
        if self._built_for != (kind := (dated, dated and table.spacing < DAY)):
            self._build(*kind)
        own, start = makes_own_holdout(study), holdout_start(study, table)
        self._length_row.setVisible(not own)
        self._use_own.setVisible(own and study.holdout.start is not None)
        self._start_row.setVisible(dated and (start is not None or study.holdout.start is not None))
        self._size.call_bars(self._document.bar_word)
        self.length.set_value(true_holdout_size(study, table))
        if study.holdout.start or start is not None:
            self.start.set_value(study.holdout.start or to_moment(start or 0))
        self.note.setText(self._note(study, timed, movable=start is not None))
        self._show_error()

    def _note(self, study: Study, timed: bool, movable: bool) -> str:
        if makes_own_holdout(study):
            what = "The last block’s test" + (", and all rows from this date." if study.holdout.start else ".")
        elif study.holdout.size == "none" and study.holdout.start is None:
            return "With no holdout, no unseen rows are left to check the model that you pick."
        else:
            what = f"{'The latest rows,' if timed else 'Rows'} kept unseen for one final look."
        drag = " Drag its edge on the timeline to move it." * movable
        return what + (" It is fixed, and stays put when rows are added." if self._document.sealed else drag)

    def _show_error(self) -> None:
        self.notices.show_error(self._document.error_under("holdout"))
