"""The window's one state: the study, what follows from it, and its results. Pages read it and ask it for changes."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from PySide6.QtCore import QObject, Signal

from engine.core.findings import Fix, UserError
from engine.data.content_hash import content_hash
from engine.splits.prepared import PreparedStudy
from engine.study.data import DataSettings
from engine.study.study import Study
from engine.workflow.stages import Draft, Stage
from engine.workflow.staleness import answers, presented_as
from engine.workflow.undo import UndoStack
from gui.core.selection import Selection
from gui.core.tasks import Task
from gui.state.guard import Changes, HoldoutGuard, Proposal, without_holdout
from gui.state.running import Runner, RunState, run_options
from gui.state.staging import Staging

if TYPE_CHECKING:
    from engine.data.reading import Reading
    from engine.data.table import Table
    from engine.features.labelled import LabelledData
    from engine.results.results import Results
    from engine.run.runner import RunOptions
    from engine.scoring.evaluation import Evaluation
    from engine.workflow.loaded import Loaded

__all__ = ["Document", "RunState"]


class Document(QObject):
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
    step_wanted = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.prepared: PreparedStudy | None = None
        """The latest study, problem and plan that belong together. It stays while the next is being made."""
        self.evaluation: Evaluation | None = None
        self.holdout: Results | None = None
        self.stale = False
        self.trusted: frozenset[str] = frozenset()
        """The custom classes that the user has typed in or agreed to."""
        self.selection = Selection(self)
        self.opening = Task(self)
        self.preview = Staging(self)
        self.runner = Runner(self)
        self.guard = HoldoutGuard(self)
        self._rejected: UserError | None = None
        self._steps = UndoStack()
        self._hashing = Task(self)
        self._data_hash: str | None = None
        self.preview.landed.connect(self._announce)
        self.preview.amended.connect(self._note_new_study)
        self.preview.settled.connect(self._settle)
        self.runner.changed.connect(self.run_changed)
        self.runner.pinned.connect(self._pin)
        self.runner.produced.connect(self.set_evaluation)
        results = self.evaluation_changed, self.holdout_changed, self.run_changed
        for signal in (self.study_changed, *self._stage_signals, self.error_changed, *results):
            signal.connect(self.changed)

    @property
    def data(self) -> DataSettings | None:
        return self.preview.draft.data if self.preview.draft else None

    @property
    def study(self) -> Study | None:
        return self.preview.draft.study if self.preview.draft else None

    @property
    def loaded(self) -> Loaded | None:
        return cast("Loaded | None", self.preview.value(Stage.READING))

    @property
    def reading(self) -> Reading | None:
        """With the file's first rows only."""
        return self.loaded.first_rows if self.loaded else None

    @property
    def table(self) -> Table | None:
        return cast("Table | None", self.preview.value(Stage.TABLE))

    @property
    def labelled(self) -> LabelledData | None:
        return cast("LabelledData | None", self.preview.value(Stage.FEATURES))

    @property
    def busy(self) -> bool:
        """Whether the stages have yet to catch up with the settings."""
        return self.opening.busy or self.guard.task.busy or self.preview.task.busy

    @property
    def error(self) -> UserError | None:
        """Why the last change was refused, or else why there is no set-up."""
        return self._rejected or self.preview.error

    def error_under(self, *keys: str) -> UserError | None:
        """The error at or below one of these study keys."""
        errors = filter(None, (self._rejected, self.preview.error))
        return next((error for error in errors if any(f"{error.key}.".startswith(f"{key}.") for key in keys)), None)

    def go_to(self, step: str) -> None:
        self.step_wanted.emit(step)

    def open_data(self, *paths: Path | str) -> None:
        """Starts a new study on files or folders. If they cannot be read, `opening` has the error and all stays."""
        data = DataSettings.model_validate({"path": [str(Path(path).absolute()) for path in paths]})
        draft = Draft(data, fresh_data=True, guess_roles=True)
        self.opening.start(draft.first_reading, partial(self._begin, draft), Stage.READING.doing)

    def open_study(self, study: Study, evaluation: Evaluation | None = None, holdout: Results | None = None) -> None:
        self._begin(Draft(study.data, study), None, evaluation, holdout)

    def clear(self) -> None:
        self._begin(None, None)

    def reload(self) -> None:
        """Reads the file again."""
        self.preview.reset(self.preview.draft)
        self.preview.advance()

    def _begin(
        self, draft: Draft | None, reading: object, evaluation: Evaluation | None = None, holdout: Results | None = None
    ) -> None:
        self.opening.cancel()
        self.runner.cancel()
        self.preview.reset(draft, reading)
        self.prepared, self.evaluation, self.holdout, self.stale = None, evaluation, holdout, False
        self._steps, self._rejected, self.trusted = UndoStack(), None, frozenset()
        self._hash_table()
        self.selection.set(model=None, symbol=None, fold=None)
        self._note_new_study()
        for signal in (*self._stage_signals, self.error_changed, self.evaluation_changed, self.holdout_changed):
            signal.emit()
        self.preview.advance()
        self.opened.emit()

    def change(
        self,
        changes: Changes,
        merge: bool = False,
        guess_roles: bool = False,
        typed: bool = True,
        keeping: Changes | None = None,
    ) -> bool:
        """Sets dotted keys, as in `Study.changed`. A refused change leaves all as it was and becomes `error`.

        With `merge`, a run of changes to the same keys is one step of undo.
        With `guess_roles`, the time and symbol columns are guessed anew.
        With `typed`, the user is the author of any new custom class, which is therefore trusted.
        A change that releases sealed rows waits for the user's answer, which may be to make `keeping` instead.
        """
        if (draft := self._drafted(changes, guess_roles)) is None:
            return False
        make = partial(self._make, merge=merge, guess_roles=guess_roles, typed=typed)
        # A run's own `HoldoutSettings`, restored, is no newly placed holdout: it is sealed.
        places, keeping = isinstance(changes.get("holdout"), dict), keeping or without_holdout(changes)
        self.guard.review(Proposal(draft.study, partial(make, changes), places, keeping, make))
        return True

    def _drafted(self, changes: Changes, guess_roles: bool) -> Draft | None:
        try:
            return self.preview.draft and self.preview.draft.changed(changes, guess_roles)
        except UserError as error:
            error.key = error.key or next(iter(changes), "")
            self._reject(error)
            return None

    def _make(self, changes: Changes, merge: bool, guess_roles: bool, typed: bool) -> None:
        before, draft = self.preview.draft, self._drafted(changes, guess_roles)
        if before is None or draft is None:
            return
        self._reject(None)
        if not draft.same_as(before):
            self._steps.record(before, changes if merge else ())
            if typed:
                self.trusted |= _custom_classes(draft.study) - _custom_classes(before.study)
            self._follow(draft)
        if not merge:
            self._steps.end_merging()

    def apply(self, fix: Fix) -> None:
        # A fix may have come in a file.
        self.change(fix.changes, typed=False)

    @property
    def can_undo(self) -> bool:
        return bool(self._steps.past)

    @property
    def can_redo(self) -> bool:
        return bool(self._steps.future)

    def undo(self) -> None:
        if self.can_undo:
            self.guard.review(Proposal(self._steps.past[-1].study, partial(self._step, back=True)))

    def redo(self) -> None:
        if self.can_redo:
            self.guard.review(Proposal(self._steps.future[-1].study, partial(self._step, back=False)))

    def _step(self, back: bool) -> None:
        assert self.preview.draft
        self._reject(None)
        self._follow(self._steps.step(self.preview.draft, back))

    def _follow(self, draft: Draft) -> None:
        self.preview.draft = draft
        self._note_new_study()
        self.preview.advance()

    def _reject(self, error: UserError | None) -> None:
        if error is not self._rejected:
            self._rejected = error
            self.error_changed.emit()

    @property
    def _stage_signals(self) -> tuple[Any, ...]:
        return self.reading_changed, self.table_changed, self.labelled_changed, self.prepared_changed

    def _announce(self, stage: Stage) -> None:
        failed = self.preview.error is not None
        if failed:
            self.prepared = None
        if stage <= Stage.TABLE:
            self._hash_table()
        for signal in self._stage_signals[stage : None if failed else min(stage + 1, Stage.PLAN)]:
            signal.emit()
        self.error_changed.emit()

    def _settle(self) -> None:
        study, labelled, plan = self.study, self.labelled, self.preview.value(Stage.PLAN)
        if (
            study
            and labelled
            and plan
            and not (self.prepared and self.prepared.study is study and self.prepared.plan is plan)
        ):
            self.prepared = PreparedStudy(study, labelled, plan)
            self.prepared_changed.emit()
        self._review_evaluation()
        if self.run_state == RunState.WAITING:
            self._run_when_ready()

    def _note_new_study(self) -> None:
        self.study_changed.emit()
        self._review_evaluation()

    @property
    def run_state(self) -> RunState:
        return self.runner.state

    @property
    def untrusted(self) -> frozenset[str]:
        return _custom_classes(self.study) - self.trusted

    def run_options(self) -> RunOptions:
        return run_options(self.trusted)

    def run(self) -> None:
        """Runs the study as soon as the stages have caught up with it."""
        if self.untrusted:
            self.consent_needed.emit()
        elif not self.run_state.active:
            self.runner.wait()
            self._run_when_ready()

    @property
    def can_run(self) -> bool:
        """Not while another file is being opened, which is about to replace this study."""
        return self.data is not None and not (self.run_state.active or self.opening.busy)

    @property
    def can_stop(self) -> bool:
        return (
            self.run_state.active or self.opening.busy or (self.preview.task.busy and self.preview.task.share_done > 0)
        )

    def stop(self) -> None:
        """The run or, if there is none, the reading or preparing of the data."""
        for work in (self.runner,) if self.run_state.active else (self.opening, self.preview.task):
            work.stop()

    def _run_when_ready(self) -> None:
        if self.preview.task.busy:
            return
        if self.prepared:
            self.runner.start(self.prepared, self.trusted)
        else:
            self.runner.fail(self.preview.error or UserError("Open a data file first.", "data"))

    def _pin(self, before: Study, pinned: Study) -> None:
        if self.preview.draft and self.study is before:
            self._follow(replace(self.preview.draft, study=pinned))
        else:
            self._run_when_ready()

    def set_evaluation(self, evaluation: Evaluation | None) -> None:
        self.evaluation = evaluation
        self._review_evaluation(announce=True)

    def set_holdout(self, holdout: Results | None) -> None:
        self.holdout = holdout
        self.holdout_changed.emit()

    @property
    def data_differs(self) -> bool:
        """Whether the table's values are not those that the results came from."""
        return bool(self.evaluation and self._data_hash not in (None, self.evaluation.results.info.data_hash))

    def _hash_table(self) -> None:
        self._hashing.cancel()
        self._data_hash = None
        if table := self.table:
            self._hashing.start(lambda _: content_hash(table), self._note_hash)

    def _note_hash(self, data_hash: str) -> None:
        self._data_hash = data_hash
        self._review_evaluation(announce=self.data_differs)

    def _review_evaluation(self, announce: bool = False) -> None:
        before, study = (self.evaluation, self.stale), self.study
        if self.evaluation and study:
            self.evaluation = presented_as(self.evaluation, study)
        self.stale = bool(self.evaluation and not (study and answers(self.evaluation.results, study, self._data_hash)))
        if announce or (self.evaluation, self.stale) != before:
            self.evaluation_changed.emit()


def _custom_classes(study: Study | None) -> frozenset[str]:
    models = study.models if study else ()
    return frozenset(model.estimator for model in models if model.kind == "custom" and model.estimator)
