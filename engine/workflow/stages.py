"""The way from a file to a plan, one stage at a time. The engine is imported late, on the thread that does the work."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.study.data import DataSettings
from engine.study.study import Study

if TYPE_CHECKING:
    from collections.abc import Mapping

    from engine.data.reading import Reading
    from engine.data.table import Table

_AFTER_READING = {"duplicates", "drop_symbols", "stock_splits"}
"""The data settings that need no new reading."""


class Stage(IntEnum):
    READING = 0
    TABLE = 1
    FEATURES = 2
    PLAN = 3

    @property
    def key(self) -> str:
        """The study key blamed for an error that names none."""
        return ("data", "data", "target", "split")[self]

    @property
    def doing(self) -> str:
        return ("Reading the file", "Sorting the rows", "Building the features", "Laying out the folds")[self]


@dataclass(frozen=True)
class Draft:
    """All that the user has set: one step of undo."""

    data: DataSettings
    study: Study | None = None
    fresh_data: bool = False
    """The data settings have just been edited, so the study may no longer suit the table."""
    guess_roles: bool = False

    def changed(self, changes: Mapping[str, object], guess_roles: bool) -> Draft:
        """Raises UserError."""
        # Until there is a study, a blank one checks the data settings.
        edited = (self.study or Study.of({"data": self.data, "target": {"column": ""}})).changed(changes)
        data, study = edited.data, edited if self.study else None
        # Guessing goes on until the file has been read, or the user has chosen the columns.
        guess_roles |= self.guess_roles and not {"data.time", "data.symbol"} & set(changes)
        return Draft(data, study, self.fresh_data or guess_roles or data != self.data, guess_roles)

    def same_as(self, other: Draft) -> bool:
        """Unlike `==`, it minds the order of the features."""
        return self == other and (self.study is None or self.inputs(Stage.FEATURES) == other.inputs(Stage.FEATURES))

    @property
    def needs_table(self) -> bool:
        """Whether the study is still to be made, checked or completed from the table."""
        return self.fresh_data or self.study is None or not {"features", "models"} <= self.study.model_fields_set

    def resolved_by(self, reading: Reading) -> DataSettings:
        """The data settings with the reading's guesses written in."""
        return reading.settings.model_copy(update={key: getattr(self.data, key) for key in _AFTER_READING})

    def with_data(self, data: DataSettings) -> Draft:
        return replace(self, data=data, study=self.study and self.study.model_copy(update={"data": data}))

    def inputs(self, stage: Stage) -> object:
        """What a stage depends on, besides the stage before it."""
        if stage == Stage.READING:
            return self.data.model_dump(exclude=_AFTER_READING), self.guess_roles
        if stage == Stage.TABLE:
            return self.data.model_dump(include=_AFTER_READING)
        study = self.study
        assert study
        if stage == Stage.FEATURES:
            return study.target, list(study.features.items()), study.preparation
        return study.split, study.holdout, study.seed, any(model.scope == "pooled" for model in study.models)

    def compute(self, stage: Stage, earlier: Any, progress: Progress) -> object:
        """A stage's value, from that of the stage before it."""
        if stage == Stage.READING:
            from engine.data.reader import read
            from engine.workflow.loaded import Loaded

            return Loaded(read(self.data, progress, guess_roles=self.guess_roles))
        if stage == Stage.TABLE:
            return earlier.table(self.resolved_by(earlier.first_rows), progress)
        assert self.study
        if stage == Stage.FEATURES:
            from engine.features.build import build_labelled

            return build_labelled(earlier, self.study, progress)
        from engine.splits.planner import make_plan

        return make_plan(earlier, self.study)

    def first_reading(self, progress: Progress) -> object:
        """None where the file needs a choice that the Data page can offer."""
        try:
            return self.compute(Stage.READING, None, progress)
        except UserError as error:
            if error.fixes or (error.key.startswith("data.") and error.key != "data.path"):
                return None
            raise

    def suited_to(self, table: Table) -> Draft:
        """Keeps the study while the table can still answer its question; else starts from the defaults."""
        from engine.workflow.defaults import completed, default_study

        study = self.study
        if study and self.fresh_data:
            was_timed, is_timed = study.target.horizon is not None, table.time is not None
            study = study if _has_column(table, study.target.column) and was_timed == is_timed else None
        return Draft(self.data, completed(study, table) if study else default_study(self.data, table))


def _has_column(table: Table, name: str) -> bool:
    try:
        table.column_name(name, "target.column")
    except UserError:
        return False
    return True
