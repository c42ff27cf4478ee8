"""The window's one state: the workflow's open study, with its work in tasks and its changes as signals."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.core.findings import Fix, UserError
from engine.data.content_hash import content_hash
from engine.study.data import DataSettings
from engine.study.fixes import rebased
from engine.workflow.editing import Edit, EditedStudy
from engine.workflow.file_stamps import FileStamps
from engine.workflow.stages import Changes, Draft, Stage
from gui.core import preferences
from gui.core.selection import Selection
from gui.core.tasks import Task
from gui.state.guard import HoldoutGuard
from gui.state.running import Runner, RunState
from gui.state.staging import Staging
from gui.widgets.editors import finish_typing

if TYPE_CHECKING:
    from engine.data.reading import Reading
    from engine.results.results import Results
    from engine.run.runner import RunOptions
    from engine.scoring.evaluation import Evaluation
    from engine.splits.prepared import PreparedStudy
    from engine.study.study import Study
    from engine.workflow.open_study import Step

    _Results = tuple[Evaluation | None, Results | None]

__all__ = ["Document", "RunState"]


class Document(QObject, EditedStudy):
    opened = Signal()
    """Another file or study, or none, has taken the place of the earlier one."""
    changed = Signal()
    """Follows each of the signals below that ends in `_changed`."""
    study_changed = Signal()
    reading_changed = Signal()
    table_changed = Signal()
    labelled_changed = Signal()
    prepared_changed = Signal()
    error_changed = Signal()
    evaluation_changed = Signal()
    """Also when `stale` changes."""
    holdout_changed = Signal()
    run_changed = Signal()
    consent_needed = Signal()
    typing_refused = Signal()
    """A command was held back, because the value that had just been typed cannot be used."""
    step_wanted = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.name = ""
        """Of the study's file, once it has one."""
        self.unadded_formula = ""
        """One that the user has begun, and that is not yet in the study."""
        self.selection = Selection(self)
        self.opening = Task(self)
        self.preview = Staging(self)
        self.runner = Runner(self)
        self.guard = HoldoutGuard(self)
        self._rejected: UserError | None = None
        self._hashing, self._checking, self._noting = Task(self), Task(self), Task(self)
        self.stamps = FileStamps()
        self._once_current: Callable[[], object] | None = None
        self.preview.ended.connect(self._land)
        self.runner.changed.connect(self.run_changed)
        self.runner.produced.connect(self.set_evaluation)
        results = self.evaluation_changed, self.holdout_changed, self.run_changed
        for signal in (self.study_changed, *self._stage_signals, self.error_changed, *results):
            signal.connect(self.changed)

    @property
    def data(self) -> DataSettings | None:
        return self.draft.data if self.draft else None

    @property
    def reading(self) -> Reading | None:
        """The data as it was read, cut to its first rows."""
        return self.loaded.first_rows if self.loaded else None

    @property
    def missing_file(self) -> str | None:
        """The first data file that could not be read because it is not there."""
        unread = self.data.paths if self.data and self.reading is None else ()
        return next((path for path in unread if not Path(path).exists()), None)

    @property
    def bar_word(self) -> str:
        """What one step of this data is called: `bar`, `month`, `row`."""
        if not (self.study and self.table and self.table.is_series):
            return "row"
        from engine.features.bar_words import bar_word

        return bar_word(self.study, self.table.spacing)

    @property
    def busy(self) -> bool:
        """Whether the stages have yet to catch up with the settings."""
        return self.opening.busy or self.guard.task.busy or self.preview.task.busy

    @property
    def error(self) -> UserError | None:
        """Why the last change was refused, or else why there is no set-up."""
        return self._rejected or self.stage_error

    def error_under(self, *keys: str) -> UserError | None:
        """Gives the current error if it is at or below one of these study keys."""
        errors = filter(None, (self._rejected, self.stage_error))
        return next((error for error in errors if any(f"{error.key}.".startswith(f"{key}.") for key in keys)), None)

    @property
    def validated(self) -> tuple[PreparedStudy, Evaluation] | None:
        """The prepared study and its finished evaluation, while they belong together and nothing is under way."""
        ready = not (self.stale or self.busy or self.run_state.active) and self.evaluation and self.evaluation.verdict
        return (self.prepared, self.evaluation) if ready and self.prepared and self.evaluation else None

    def go_to(self, step: str) -> None:
        self.step_wanted.emit(step)

    def open_data(self, *paths: Path | str) -> None:
        """Starts a new study on files or folders. If they cannot be read, `opening` has the error and all stays."""
        data = DataSettings.model_validate({"path": [str(Path(path).absolute()) for path in paths]})
        draft = Draft(data, fresh_data=True, guess_roles=True)
        stamps = FileStamps()
        read = partial(stamps.read, data, draft.first_reading)
        self.opening.start(read, partial(self._begin, draft, stamps=stamps), Stage.READING.doing)

    def open_study(self, study: Study, evaluation: Evaluation | None = None, holdout: Results | None = None) -> None:
        self._begin(Draft(study.data, study), None, (evaluation, holdout))

    def clear(self) -> None:
        self._begin(None, None)

    def reload(self) -> None:
        """Reads the file again."""
        self.preview.take(None)
        self.stamps = FileStamps()
        self.forget_stages()
        self._advance()

    def check_files(self) -> None:
        """Reads the data again if one of its files, or a joined one, has changed on disk."""
        data, stamps = self.data, self.stamps

        def follow(changed: object) -> None:
            if changed and stamps is self.stamps:
                self.reload()
            elif self._once_current or self.run_state == RunState.WAITING:
                self._advance()

        self._checking.start(lambda _: data and stamps.changed(data), follow)

    def after_typing(self, then: Callable[[], object]) -> None:
        """Calls `then` once a value that is still being typed is in the study, and not at all if that is refused."""
        earlier = self._rejected
        if isinstance(window := self.parent(), QWidget):
            finish_typing(window)
        if self._rejected in (None, earlier):
            self.guard.after_review(then)
        else:
            self.typing_refused.emit()

    def when_current(self, then: Callable[[], object]) -> None:
        """Calls `then` once the stages, and `stale`, have caught up with what was typed and with the files on disk."""

        def check() -> None:
            self._once_current = then
            self.check_files()

        self.after_typing(check)

    def _go_on_if_current(self) -> None:
        if self._once_current and not (self.busy or self._checking.busy or self._hashing.busy):
            then, self._once_current = self._once_current, None
            then()

    def _begin(
        self, draft: Draft | None, reading: object, results: _Results = (None, None), stamps: FileStamps | None = None
    ) -> None:
        self.stamps, self._once_current = stamps or FileStamps(), None
        self.opening.cancel()
        self.runner.cancel()
        self.preview.take(None)
        EditedStudy.__init__(self, draft)
        (self.evaluation, self.holdout), self._rejected = results, None
        if reading is not None and (step := self.next_step()):
            self.land(step, reading)
        self._hash_table()
        self.selection.set(model=None, symbol=None, fold=None)
        self._note_new_study()
        for signal in (*self._stage_signals, self.error_changed, self.evaluation_changed, self.holdout_changed):
            signal.emit()
        self._advance()
        self.opened.emit()

    def change(
        self,
        changes: Changes,
        merge: bool = False,
        guess_roles: bool = False,
        typed: bool = True,
        keeping: Changes | None = None,
    ) -> bool:
        """Makes an `Edit` with these options, and says whether it is valid. A refused one becomes `error`.

        One that releases sealed rows waits for the user's answer.
        """
        try:
            if self.draft:
                self.guard.review(Edit(changes, merge, guess_roles, typed, keeping))
        except UserError as error:
            self._reject(error)
            return False
        return self.draft is not None

    def apply(self, fix: Fix) -> None:
        # A fix may have come in a file.
        self.change(fix.changes, typed=False)

    def apply_from_run(self, fix: Fix) -> None:
        """Applies a fix that a run's finding offers, even if the study has changed since that run."""
        if self.evaluation and self.study:
            self.apply(Fix(fix.label, rebased(fix, self.evaluation.results.study, self.study)))

    def undo(self) -> None:
        if self.can_undo:
            self.guard.review(Edit({}, back=True))

    def redo(self) -> None:
        if self.can_redo:
            self.guard.review(Edit({}, back=False))

    def make(self, edit: Edit, release: bool = False) -> None:
        before = self.draft
        super().make(edit, release)
        self._reject(None)
        if self.draft is not before:
            self._note_new_study()
            self._advance()

    def _reject(self, error: UserError | None) -> None:
        if error is not self._rejected:
            self._rejected = error
            self.error_changed.emit()

    @property
    def _stage_signals(self) -> tuple[Any, ...]:
        return self.reading_changed, self.table_changed, self.labelled_changed, self.prepared_changed

    def _land(self, step: Step, value: Any) -> None:
        before = self.draft
        if isinstance(value, UserError) and step.stage > Stage.TABLE:
            from engine.features.bar_words import fixes_in_own_words, in_own_words

            value.args = (in_own_words(str(value), self.bar_word),)
            value.fixes = fixes_in_own_words(value.fixes, self.bar_word)
        self.land(step, value)
        if self.draft is not before:
            self._note_new_study()
        if step.stage <= Stage.TABLE:
            self._hash_table()
        if not isinstance(value, Draft):
            # A stage that fails takes the later ones with it.
            signals = self._stage_signals[step.stage : None if self.stage_error else min(step.stage + 1, Stage.PLAN)]
            for signal in (*signals, self.error_changed):
                signal.emit()
        self._advance()

    def _advance(self) -> None:
        before = self.prepared, self.stage_error
        waiting = self.run_state == RunState.WAITING and not self._checking.busy
        step = self.next_step(pin=waiting)
        if step and self.data and step.stage <= Stage.TABLE:
            step = replace(step, work=partial(self.stamps.read, self.data, step.work))
        self.preview.take(step)
        if before != (self.prepared, self.stage_error):
            self.prepared_changed.emit()
            self.error_changed.emit()
        if step is None and not self.preview.task.busy:
            self._review_evaluation()
            if waiting and self.run_state == RunState.WAITING:
                self._start_run()
            self.preview.settled.emit()
            self._go_on_if_current()

    def _note_new_study(self) -> None:
        self.study_changed.emit()
        self._review_evaluation()

    @property
    def run_state(self) -> RunState:
        return self.runner.state

    def run_options(self) -> RunOptions:
        from engine.run.runner import RunOptions

        return RunOptions(preferences.workers(), preferences.text("cluster") or None, self.trusted)

    def run(self) -> None:
        """Runs the study as soon as the stages have caught up with what was typed and with the files on disk."""
        self.after_typing(self._run)

    def _run(self) -> None:
        if self.untrusted:
            self.consent_needed.emit()
        elif not self.run_state.active:
            self.runner.wait()
            self.check_files()

    @property
    def can_run(self) -> bool:
        """Whether a run can start. It cannot while another file is being opened to replace this study."""
        return self.data is not None and not (self.run_state.active or self.opening.busy)

    @property
    def can_stop(self) -> bool:
        preparing = self.preview.task.busy and self.preview.task.share_done > 0
        return self.run_state.active or self.opening.busy or preparing

    def stop(self) -> None:
        """Stops the run or, if there is none, the reading or preparing of the data."""
        for work in (self.runner,) if self.run_state.active else (self.opening, self.preview.task):
            work.stop()

    def _start_run(self) -> None:
        try:
            self.runner.start(self.catch_up(), self.run_options)
        except UserError as error:
            self.runner.fail(error)

    def set_evaluation(self, evaluation: Evaluation | None) -> None:
        self.evaluation = evaluation
        self._review_evaluation(announce=True)

    def set_holdout(self, holdout: Results | None) -> None:
        self.holdout = holdout
        self.holdout_changed.emit()

    def _hash_table(self) -> None:
        self._hashing.cancel()
        if table := self.table:
            self._hashing.start(lambda _: content_hash(table), self._note_hash)

    def _note_hash(self, data_hash: str) -> None:
        self.data_hash = data_hash
        self._review_evaluation(announce=self.data_differs)
        self._go_on_if_current()

    def _review_evaluation(self, announce: bool = False) -> None:
        before = self.evaluation
        if self.review_results() or announce:
            self.evaluation_changed.emit()
        if (shown := self.evaluation) and shown is not before and shown.verdict and not self.stale:
            from engine.ledger.history import record_presentation

            self._noting.start(lambda _: record_presentation(shown.results))
