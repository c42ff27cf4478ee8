"""Every change to the split passes here, so that none gives away sealed rows without asking."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.data.table import Table
from engine.findings import UserError, counted
from engine.settings import to_moment
from engine.splits.holdout import holdout_rows
from engine.splits.settings import HoldoutSettings
from engine.study import Study
from gui.document import Document
from gui.tasks import Task
from gui.widgets import dialogs

Changes = Mapping[str, object]

KEEP = "Keep the holdout"
RELEASE = "Release the rows"


@dataclass(frozen=True)
class _Loss:
    released: int
    sealed: int
    keeping: Changes
    """The same change with every sealed row kept."""


class HoldoutGuard(QObject):
    declined = Signal()
    """A change was not made, so the controls should show the study again."""
    placed = Signal()
    """The user has placed a new holdout, which is not sealed yet."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document, self._parent = document, parent
        self.task = Task(self)
        self._placed: HoldoutSettings | None = None
        """A holdout that the user has just placed. It has a start, but is not sealed until it is run."""
        self._last_sealed: Study | None = None
        """Growing a holdout unpins it, and must not open a way to shrink it unasked."""
        document.run_changed.connect(self._start_afresh)
        document.table_changed.connect(self._start_afresh)

    @property
    def sealed(self) -> bool:
        if (study := self._document.study) is None:
            return False
        pins = study.holdout.start, study.holdout.sized_at, study.holdout.cutoff
        return any(pin is not None for pin in pins) and study.holdout != self._placed

    def change(self, changes: Changes, keeping: Changes | None = None) -> None:
        """`keeping` is the same change without what it does to the holdout's settings."""
        study, table = self._document.study, self._document.table
        self.task.cancel()
        if self.sealed:
            self._last_sealed = study
        if study and table and self._last_sealed:
            work = partial(_loss, self._last_sealed, study, table, changes, keeping or changes)
            self.task.start(lambda _: work(), partial(self._decide, changes))
        else:
            self._make(changes)

    def _decide(self, changes: Changes, loss: _Loss | None) -> None:
        if loss is None:
            self._make(changes)
            return
        answers = [KEEP, RELEASE] if any(key.startswith("split") for key in changes) else [RELEASE]
        answer = dialogs.ask(
            self._parent,
            "Drop the sealed holdout?" if loss.released == loss.sealed else "Shrink the sealed holdout?",
            f"This change releases {loss.released:,} of its {counted(loss.sealed, 'row')}. Once you have seen them or "
            "tested on them, they can no longer give an unbiased final score.",
            answers,
            KEEP if KEEP in answers else dialogs.CANCEL,
        )
        if answer == dialogs.CANCEL:
            self.declined.emit()
        elif answer == KEEP:
            self._make(loss.keeping)
        else:
            self._last_sealed = None
            self._make(changes)

    def _make(self, changes: Changes) -> None:
        if self._document.change(changes) and "holdout" in changes and self._document.study:
            self._placed = self._document.study.holdout
            self.placed.emit()

    def _start_afresh(self) -> None:
        self._placed = self._last_sealed = None


def _loss(last_sealed: Study, study: Study, table: Table, changes: Changes, keeping: Changes) -> _Loss | None:
    try:
        sealed = holdout_rows(last_sealed, table)
        released, unkept = (
            int((sealed & ~holdout_rows(study.changed(tried), table)).sum()) for tried in (changes, keeping)
        )
    except UserError:
        # The page explains such settings, and nothing can run on them.
        return None
    if unkept and table.time is not None:
        keeping = {**keeping, "holdout.start": to_moment(table.time[sealed].min())}
    return _Loss(released, int(sealed.sum()), keeping) if released else None
