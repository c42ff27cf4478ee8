"""An open study that is being edited: undo, the seal, trusted classes, and whether its results are stale."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from engine.core.findings import UserError
from engine.workflow.open_study import OpenStudy, Step
from engine.workflow.seal import Release, placement, release_by
from engine.workflow.stages import Changes, Draft, Stage
from engine.workflow.staleness import answers, presented_as

if TYPE_CHECKING:
    from engine.results.results import Results
    from engine.scoring.evaluation import Evaluation
    from engine.study.study import Study


@dataclass(frozen=True)
class Edit:
    """Changes at dotted keys, or one step of undo or redo."""

    changes: Changes
    merge: bool = False
    """Makes a series of edits to the same keys one step of undo."""
    guess_roles: bool = False
    """Has the time and symbol columns guessed anew."""
    typed: bool = True
    """The user is the author of any new custom class, which is therefore trusted."""
    keeping: Changes | None = None
    """What to offer instead if the edit releases sealed rows. By default, its changes outside `holdout`."""
    back: bool | None = None
    """True for undo, and False for redo."""


class EditedStudy(OpenStudy):
    def __init__(self, draft: Draft | None = None) -> None:
        super().__init__(draft)
        self.evaluation: Evaluation | None = None
        self.holdout: Results | None = None
        self.stale = False
        self.data_hash: str | None = None
        """The table's content hash, once the caller has computed it."""
        self.trusted: frozenset[str] = frozenset()
        """The custom classes that the user has typed in or agreed to."""
        self._past: list[Draft] = []
        self._future: list[Draft] = []
        self._merging: set[str] = set()
        self._placed: object = None
        """Holdout settings that the user has just placed. They have a start, but are not sealed until they are run."""
        self._last_sealed: Study | None = None
        """Growing a holdout unpins it, as undo can, and neither must open a way to shrink it unasked."""

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    @property
    def untrusted(self) -> frozenset[str]:
        return _custom_classes(self.study) - self.trusted

    @property
    def sealed(self) -> bool:
        """Whether the holdout is pinned to its rows."""
        if self.study is None or (holdout := self.study.holdout) == self._placed:
            return False
        return any(pin is not None for pin in (holdout.start, holdout.sized_at, holdout.cutoff))

    @property
    def data_differs(self) -> bool:
        """Whether the table's values are not those that the results came from."""
        return bool(self.evaluation and self.data_hash not in (None, self.evaluation.results.info.data_hash))

    @property
    def own_holdout(self) -> Results | None:
        """The opened holdout's results, if they belong to the finished evaluation."""
        ran = self.evaluation.results if self.evaluation and self.evaluation.verdict else None
        return self.holdout if ran and self.holdout and answers(self.holdout, ran.study, ran.info.data_hash) else None

    def seal_check(self, edit: Edit) -> Callable[[object], Release | None] | None:
        """Gives the work that counts the sealed rows that an edit releases, or None if it cannot release any.

        Raises UserError if the edit is not valid. Call it before `make`, and ask the user about any `Release`.
        """
        sealed, now, proposed = self._last_sealed, self.study, self._drafted(edit).study
        table, prepared = self.table, self.prepared
        if not (sealed and now and proposed and table) or placement(now) == placement(proposed):
            return None
        keeping = edit.keeping or without_holdout(edit.changes)
        return lambda _: release_by(sealed, now, proposed, keeping, table, prepared)

    def make(self, edit: Edit, release: bool = False) -> None:
        """Makes an edit, or raises UserError. With `release`, the user has agreed to give up sealed rows."""
        before, draft = self.draft, self._drafted(edit)
        assert before
        merging = set(edit.changes) if edit.merge else set()
        if edit.back is not None:
            (self._future if edit.back else self._past).append(before)
            self.draft = (self._past if edit.back else self._future).pop()
        elif not draft.same_as(before):
            if not merging or merging != self._merging:
                self._past.append(before)
            if edit.typed:
                self.trusted |= _custom_classes(draft.study) - _custom_classes(before.study)
            # A run's own `HoldoutSettings`, restored, is no newly placed holdout: it is sealed.
            places = isinstance(edit.changes.get("holdout"), dict)
            if places and draft.study and before.study and draft.study.holdout != before.study.holdout:
                self._placed = draft.study.holdout
            self.draft, self._future = draft, []
        elif merging:
            merging = self._merging
        self._merging = merging
        self._last_sealed = self.study if self.sealed else None if release else self._last_sealed

    def next_step(self, pin: bool = False) -> Step | None:
        self._placed = None if pin else self._placed
        self._last_sealed = self.study if self.sealed else self._last_sealed
        return super().next_step(pin)

    def land(self, step: Step, value: Any) -> None:
        super().land(step, value)
        if step.stage <= Stage.TABLE:
            self.data_hash = self._placed = self._last_sealed = None

    def review_results(self) -> bool:
        """Brings `stale` and the results' presentation into line with the study, and says whether either changed."""
        before, study = (self.evaluation, self.stale), self.study
        if self.evaluation and study:
            self.evaluation = presented_as(self.evaluation, study)
        self.stale = bool(self.evaluation and not (study and answers(self.evaluation.results, study, self.data_hash)))
        return (self.evaluation, self.stale) != before

    def _drafted(self, edit: Edit) -> Draft:
        if edit.back is not None:
            return (self._past if edit.back else self._future)[-1]
        assert self.draft
        try:
            return self.draft.changed(edit.changes, edit.guess_roles)
        except UserError as error:
            error.key = error.key or next(iter(edit.changes), "")
            raise


def without_holdout(changes: Changes) -> Changes:
    """Gives the changes that are not to the holdout's settings."""
    return {key: value for key, value in changes.items() if key.partition(".")[0] != "holdout"}


def _custom_classes(study: Study | None) -> frozenset[str]:
    models = study.models if study else ()
    return frozenset(model.estimator for model in models if model.traits.is_custom and model.estimator)
