"""The one way from a study's settings to its plan. The window takes the steps in tasks, and a command in a loop."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.workflow.stages import Draft, Stage

if TYPE_CHECKING:
    from engine.data.table import Table
    from engine.features.labelled import LabelledData
    from engine.splits.prepared import PreparedStudy
    from engine.study.study import Study
    from engine.workflow.loaded import Loaded


@dataclass(frozen=True)
class Step:
    """The work that brings a stage up to date. It changes no state, so it may run on any thread."""

    stage: Stage
    inputs: object
    work: Callable[[Progress], object] = field(compare=False)


class OpenStudy:
    """A draft with each stage's latest value or error, so that an edit recomputes only the stages that it touches."""

    def __init__(self, draft: Draft | None = None) -> None:
        self.draft = draft
        self.prepared: PreparedStudy | None = None
        """The latest study, labelled data and plan that belong together. It stays while the next is being made."""
        self._stages: list[tuple[object, Any]] = []
        self._pinned: Study | None = None

    @property
    def study(self) -> Study | None:
        return self.draft.study if self.draft else None

    @property
    def loaded(self) -> Loaded | None:
        return cast("Loaded | None", self._value(Stage.READING))

    @property
    def table(self) -> Table | None:
        return cast("Table | None", self._value(Stage.TABLE))

    @property
    def labelled(self) -> LabelledData | None:
        return cast("LabelledData | None", self._value(Stage.FEATURES))

    @property
    def stage_error(self) -> UserError | None:
        return next((value for _, value in self._stages if isinstance(value, UserError)), None)

    def next_step(self, pin: bool = False) -> Step | None:
        """Gives the step for the first stage that is out of date, or None if all are current or one has failed.

        With `pin`, a last step writes the holdout's place into the study, so that later rows cannot move it.
        """
        if (draft := self.draft) is None:
            return None
        for stage in Stage:
            earlier = [value for _, value in self._stages[:stage]]
            step = Step(stage, draft.inputs(stage), partial(draft.compute, stage, earlier))
            if stage >= len(self._stages) or self._stages[stage][0] != step.inputs:
                if stage < Stage.PREPARED:
                    return step
                self._take(step, Progress())  # It reads no data, so nobody need wait for it.
            if self._value(stage) is None:
                return None
        to_pin = pin and self._pinned is not draft.study
        return Step(stage, step.inputs, partial(draft.pinned, earlier[Stage.FEATURES])) if to_pin else None

    def land(self, step: Step, value: Any) -> None:
        """Takes what a step's work returned, or the `UserError` that it raised. Later stages are forgotten."""
        assert self.draft
        inputs = step.inputs
        if isinstance(value, Draft):
            self.draft, self._pinned = value, value.study if step.stage == Stage.PREPARED else None
            return
        if isinstance(value, UserError):
            self.prepared, value.key = None, value.key or step.stage.key
            if not (self.study or value.key.startswith("data")):
                # Without a study, only the data's settings can mend it.
                value.key = Stage.TABLE.key
        elif step.stage == Stage.READING:
            self.draft = self.draft.with_guesses(value.first_rows)
            inputs = self.draft.inputs(Stage.READING)
        elif step.stage == Stage.PREPARED:
            self.prepared = value
        self._stages[step.stage :] = [(inputs, value)]

    def catch_up(self, progress: Progress | None = None, pin: bool = False) -> PreparedStudy:
        """Takes every step on this thread, and gives the prepared study. Raises the error of a stage that fails."""
        while step := self.next_step(pin):
            self._take(step, progress or Progress())
        if self.prepared is None:
            raise self.stage_error or UserError("Open a data file first.", "data")
        return self.prepared

    def forget_stages(self) -> None:
        """Makes the next steps read the files again."""
        self._stages = []

    def _take(self, step: Step, progress: Progress) -> None:
        try:
            self.land(step, step.work(progress))
        except UserError as error:
            self.land(step, error)

    def _value(self, stage: Stage) -> Any:
        value = self._stages[stage][1] if stage < len(self._stages) else None
        return None if isinstance(value, UserError) else value
