"""Keeps the reading, table, problem and plan in step with the settings, recomputing only what an edit touches."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.core.findings import UserError
from engine.workflow.stages import Draft, Stage
from gui.core.tasks import Task


@dataclass(frozen=True)
class _Attempt:
    inputs: object
    value: Any = None
    error: UserError | None = None


class Staging(QObject):
    landed = Signal(object)
    """A `Stage` has a new value, or has failed. Those after it have none for now."""
    amended = Signal()
    """`draft` has been completed with what the file showed."""
    settled = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.draft: Draft | None = None
        self.task = Task(self)
        self.task.failed.connect(self._fail)
        self.task.stopped.connect(self._note_stop)
        self._attempts: list[_Attempt] = []
        self._working_on: tuple[Stage, object] = (Stage.READING, None)

    def value(self, stage: Stage) -> Any:
        return self._attempts[stage].value if stage < len(self._attempts) else None

    @property
    def error(self) -> UserError | None:
        return self._attempts[-1].error if self._attempts else None

    def reset(self, draft: Draft | None, reading: Any = None) -> None:
        """Forgets every stage. A reading that was already made for the draft is taken over."""
        self.task.cancel()
        self.draft, self._attempts = draft, []
        if draft and reading is not None:
            self._attempts.append(self._adopt(reading))

    def advance(self) -> None:
        """Starts the first stage that is out of date."""
        draft = self.draft
        for stage in Stage if draft else ():
            assert draft
            if stage == Stage.FEATURES and draft.needs_table:
                self._start(stage, draft, partial(self._suit, draft, self.value(Stage.TABLE)), self._amend)
                return
            inputs = draft.inputs(stage)
            if stage >= len(self._attempts) or self._attempts[stage].inputs != inputs:
                earlier = self.value(Stage(stage - 1)) if stage else None
                self._start(stage, inputs, partial(draft.compute, stage, earlier), self._land)
                return
            if self._attempts[stage].error:
                break
        self.task.cancel()
        self.settled.emit()

    def _start(self, stage: Stage, inputs: object, work: Any, on_done: Any) -> None:
        if not self.task.busy or self._working_on != (stage, inputs):
            self._working_on = stage, inputs
            self.task.start(work, on_done, stage.doing)

    @staticmethod
    def _suit(draft: Draft, table: Any, _progress: object) -> Draft:
        return draft.suited_to(table)

    def _amend(self, draft: Draft) -> None:
        self.draft = draft
        self.amended.emit()
        self.advance()

    def _adopt(self, reading: Any) -> _Attempt:
        """Writes the reader's guesses into settings that the user has just given, so that a saved study keeps them."""
        assert self.draft
        if self.draft.fresh_data:
            self.draft = replace(self.draft.with_data(self.draft.resolved_by(reading.first_rows)), guess_roles=False)
        return _Attempt(self.draft.inputs(Stage.READING), reading)

    def _land(self, value: object) -> None:
        stage, inputs = self._working_on
        before = self.draft
        self._attempts[stage:] = [self._adopt(value) if stage == Stage.READING else _Attempt(inputs, value)]
        if self.draft != before:
            self.amended.emit()
        self.landed.emit(stage)
        self.advance()

    def _note_stop(self) -> None:
        self._fail(UserError(f"{self._working_on[0].doing} was stopped. Choose File › Reload data to go on."))

    def _fail(self, error: UserError) -> None:
        stage, inputs = self._working_on
        error.key = error.key or stage.key
        if not (self.draft and self.draft.study) and not error.key.startswith("data"):
            # Without a study, only the data's settings can mend it.
            error.key = Stage.TABLE.key
        self._attempts[stage:] = [_Attempt(inputs, error=error)]
        self.landed.emit(stage)
        self.settled.emit()
