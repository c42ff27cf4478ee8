"""Every change to the study passes here, so that none gives away sealed rows without asking."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from engine.core.findings import UserError, counted
from engine.splits.prepared import PreparedStudy
from engine.study.fields import to_moment
from engine.study.holdout import HoldoutSettings
from engine.study.study import Study
from gui.core.tasks import Task
from gui.widgets import dialogs

if TYPE_CHECKING:
    from engine.data.table import Table
    from gui.state.document import Document

Changes = Mapping[str, object]

KEEP = "Keep the holdout"
RELEASE = "Release the rows"


@dataclass(frozen=True)
class Proposal:
    study: Study | None
    make: Callable[[], object]
    places_holdout: bool = False
    keeping: Changes | None = None
    """The same change without what it does to the holdout's settings, if anything is left of it."""
    make_instead: Callable[[Changes], object] | None = None


@dataclass(frozen=True)
class _Loss:
    released: int
    sealed: int
    state: str
    """The holdout's, in the ledger. Empty while there is no plan to look up."""
    keeping: Changes | None
    """The same change with every sealed row kept."""


class HoldoutGuard(QObject):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self.task = Task(self)
        self._placed: HoldoutSettings | None = None
        """A holdout that the user has just placed. It has a start, but is not sealed until it is run."""
        self._last_sealed: Study | None = None
        """Growing a holdout unpins it, as undo can, and neither must open a way to shrink it unasked."""
        document.study_changed.connect(self._note_seal)
        document.run_changed.connect(self._seal_what_is_placed)
        document.table_changed.connect(self._start_afresh)

    @property
    def sealed(self) -> bool:
        if (study := self._document.study) is None:
            return False
        pins = study.holdout.start, study.holdout.sized_at, study.holdout.cutoff
        return any(pin is not None for pin in pins) and study.holdout != self._placed

    def review(self, proposal: Proposal) -> None:
        """Makes the change at once, unless it may move sealed rows: those are first counted, off the UI thread."""
        self.task.cancel()
        study, table, sealed = self._document.study, self._document.table, self._last_sealed
        if study and table and sealed and proposal.study and _placing(study) != _placing(proposal.study):
            work = partial(_loss, sealed, study, proposal.study, proposal.keeping, table, self._document.prepared)
            self.task.start(lambda _: work(), partial(self._decide, proposal))
        else:
            self._make(proposal)

    def _decide(self, proposal: Proposal, loss: _Loss | None) -> None:
        if loss is None:
            self._make(proposal)
            return
        answer = dialogs.ask(
            QApplication.activeWindow(),
            *_question(loss),
            [KEEP, RELEASE] if loss.keeping else [RELEASE],
            KEEP if loss.keeping else dialogs.CANCEL,
        )
        if answer == RELEASE:
            self._last_sealed = None
            self._make(proposal)
        elif answer == KEEP and loss.keeping and proposal.make_instead:
            proposal.make_instead(loss.keeping)
        else:
            # The control that was edited must show the study again.
            self._document.study_changed.emit()

    def _make(self, proposal: Proposal) -> None:
        study = self._document.study
        if proposal.places_holdout and study and proposal.study and proposal.study.holdout != study.holdout:
            self._placed = proposal.study.holdout
        proposal.make()

    def _note_seal(self) -> None:
        if self.sealed:
            self._last_sealed = self._document.study

    def _seal_what_is_placed(self) -> None:
        self._placed = None
        self._note_seal()

    def _start_afresh(self) -> None:
        self.task.cancel()
        self._last_sealed = None
        self._seal_what_is_placed()


def without_holdout(changes: Changes) -> Changes:
    return {key: value for key, value in changes.items() if key.partition(".")[0] != "holdout"}


def _placing(study: Study) -> object:
    """The settings that decide which rows are held out."""
    split = study.split
    return study.holdout, split.clock, getattr(split, "group", None), split.own_holdout(1) is not None and split


def _loss(
    last_sealed: Study,
    study: Study,
    proposed: Study,
    keeping: Changes | None,
    table: Table,
    prepared: PreparedStudy | None,
) -> _Loss | None:
    from engine.ledger.openings import holdout_status
    from engine.splits.holdout import holdout_rows

    try:
        sealed = holdout_rows(last_sealed, table)
        released = int((sealed & ~holdout_rows(proposed, table)).sum())
        if keeping and table.time is not None and (sealed & ~holdout_rows(study.changed(keeping), table)).any():
            keeping = {**keeping, "holdout.start": to_moment(table.time[sealed].min())}
    except UserError:
        # The page explains such settings, and nothing can run on them.
        return None
    if not released:
        return None
    state = holdout_status(prepared.table, prepared.study, prepared.plan).state if prepared else ""
    return _Loss(released, int(sealed.sum()), state, keeping)


def _question(loss: _Loss) -> tuple[str, str]:
    verb = "Drop" if loss.released == loss.sealed else "Shrink"
    holdout = f"{loss.state} holdout" if loss.state in ("sealed", "opened") else "holdout"
    cost = (
        "They have been looked at, and the record of that stays. Its score will no longer belong to this study."
        if loss.state == "opened"
        else "Once you have seen them or tested on them, they can no longer give an unbiased final score."
    )
    releases = f"This change releases {loss.released:,} of its {counted(loss.sealed, 'row')}."
    return f"{verb} the {holdout}?", f"{releases} {cost}"
