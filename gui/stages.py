"""The way from a file to a plan, one stage at a time. The engine is imported late, on the thread that does the work."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from engine.data.settings import DataSettings
from engine.findings import UserError
from engine.settings import Settings
from engine.study import Study
from engine.study_errors import explain
from engine.watch import Watch

if TYPE_CHECKING:
    from collections.abc import Mapping

    from engine.data.table import Table


class Stage(IntEnum):
    READING = 0
    TABLE = 1
    PROBLEM = 2
    PLAN = 3

    @property
    def key(self) -> str:
        """The study key blamed for an error that names none."""
        return ("data", "data", "target", "split")[self]

    @property
    def doing(self) -> str:
        return ("Reading the file", "Sorting the rows", "Building the features", "Laying out the folds")[self]


class _DataAlone(Settings):
    data: DataSettings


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
        study = self.study.changed(changes) if self.study else None
        data = study.data if study else self._changed_data(changes)
        guess_roles |= self.guess_roles
        return Draft(data, study, self.fresh_data or guess_roles or data != self.data, guess_roles)

    def same_as(self, other: Draft) -> bool:
        """Unlike `==`, it minds the order of the features."""
        return self == other and (self.study is None or self.inputs(Stage.PROBLEM) == other.inputs(Stage.PROBLEM))

    def with_data(self, data: DataSettings) -> Draft:
        return replace(self, data=data, study=self.study and self.study.model_copy(update={"data": data}))

    def _changed_data(self, changes: Mapping[str, object]) -> DataSettings:
        values = self.data.model_dump()
        for key, value in changes.items():
            if key == "data":
                values = DataSettings.model_validate(value).model_dump()
            elif value is None:
                values.pop(key.removeprefix("data."), None)
            else:
                values[key.removeprefix("data.")] = value
        try:
            return _DataAlone.model_validate({"data": values}).data
        except ValidationError as error:
            raise explain(error, _DataAlone) from error

    def inputs(self, stage: Stage) -> object:
        """What a stage depends on, besides the stage before it."""
        if stage == Stage.READING:
            return self.data.model_dump(exclude={"duplicates"}), self.guess_roles
        if stage == Stage.TABLE:
            return self.data.duplicates
        study = self.study
        assert study
        if stage == Stage.PROBLEM:
            return study.target, list(study.features.items()), study.preparation
        return study.split, study.holdout, study.seed, any(model.scope == "pooled" for model in study.models)

    def compute(self, stage: Stage, earlier: Any, watch: Watch) -> object:
        """A stage's value, from that of the stage before it."""
        if stage == Stage.READING:
            from engine.data.reader import read

            return read(self.data, watch, guess_roles=self.guess_roles)
        if stage == Stage.TABLE:
            from engine.data.build import build_table

            settings = earlier.settings.model_copy(update={"duplicates": self.data.duplicates})
            return build_table(replace(earlier, settings=settings))
        assert self.study
        if stage == Stage.PROBLEM:
            from engine.features.build import build_problem

            return build_problem(earlier, self.study, watch)
        from engine.splits.planner import make_plan

        return make_plan(earlier, self.study)

    def first_reading(self, watch: Watch) -> object:
        """None where the file needs a choice that the Data page can offer."""
        try:
            return self.compute(Stage.READING, None, watch)
        except UserError as error:
            if error.fixes or (error.key.startswith("data.") and error.key != "data.path"):
                return None
            raise

    def suited_to(self, table: Table) -> Draft:
        """Keeps the study while the table can still answer its question; else starts from the defaults."""
        from engine.defaults import default_study

        study = self.study
        suits = (
            study is not None
            and study.target.column in table.frame.columns
            and (study.target.horizon is None) == (table.time is None)
        )
        return Draft(self.data, study if suits else default_study(self.data, table))
