"""The way from a file to a plan, one stage at a time. The engine is imported late, on the thread that does the work."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any

from engine.core.findings import Fix, UserError
from engine.core.progress import Progress
from engine.splits.prepared import PreparedStudy
from engine.study.data import DataSettings
from engine.study.study import Study

if TYPE_CHECKING:
    from engine.data.reading import Reading
    from engine.data.table import Table
    from engine.features.labelled import LabelledData

Changes = Mapping[str, object]
"""New values at dotted keys, as `Study.changed` takes them."""
_AFTER_READING = {"duplicates", "drop_symbols", "stock_splits"}
"""The data settings that need no new reading."""
_NOT_FOR_FEATURES = {"data", "split", "holdout", "seed", "season", "models", "audit", "metric", "trading", "report"}
_DOING = "Reading the file", "Sorting the rows", "Building the features", "Laying out the folds", "Sealing the holdout"


class Stage(IntEnum):
    READING = 0
    TABLE = 1
    FEATURES = 2
    PLAN = 3
    PREPARED = 4

    @property
    def key(self) -> str:
        """The study key blamed for an error that names none."""
        return ("data", "data", "target", "split", "holdout")[self]

    @property
    def doing(self) -> str:
        return _DOING[self]


@dataclass(frozen=True)
class Draft:
    """All that the user has set: one step of undo."""

    data: DataSettings
    study: Study | None = None
    fresh_data: bool = False
    """The data settings have just been edited, so the study may no longer suit the table."""
    guess_roles: bool = False

    def changed(self, changes: Changes, guess_roles: bool) -> Draft:
        """Gives the draft with these changes made. Raises UserError if they are not valid."""
        # Until there is a study, a blank one checks the data settings.
        edited = (self.study or Study.of({"data": self.data, "target": {"column": ""}})).changed(changes)
        data, study = edited.data, edited if self.study else None
        # Guessing goes on until the file has been read, or the user has chosen the columns.
        guess_roles |= self.guess_roles and not {"data.time", "data.symbol"} & set(changes)
        return Draft(data, study, self.fresh_data or guess_roles or data != self.data, guess_roles)

    def same_as(self, other: Draft) -> bool:
        """Whether the two are equal and, which `==` ignores, have their features in the same order."""
        return self == other and not (self.study and other.study and [*self.study.features] != [*other.study.features])

    @property
    def needs_table(self) -> bool:
        """Whether the study is still to be made, checked or completed from the table."""
        return self.fresh_data or self.study is None or not {"features", "models"} <= self.study.model_fields_set

    def _resolved_by(self, reading: Reading) -> DataSettings:
        return reading.settings.model_copy(update={key: getattr(self.data, key) for key in _AFTER_READING})

    def with_guesses(self, reading: Reading) -> Draft:
        """Writes the reader's guesses into settings that the user has just given, so that a saved study keeps them."""
        data = self._resolved_by(reading)
        study = self.study and self.study.model_copy(update={"data": data})
        return Draft(data, study, fresh_data=True) if self.fresh_data else self

    def inputs(self, stage: Stage) -> object:
        """What a stage depends on, besides the stage before it."""
        if stage == Stage.READING:
            return self.data.model_dump(exclude=_AFTER_READING), self.guess_roles
        if stage == Stage.TABLE:
            return self.data.model_dump(include=_AFTER_READING)
        if (study := self.study) is None or self.needs_table or stage == Stage.PREPARED:
            return self
        if stage == Stage.FEATURES:
            return study.model_dump(exclude=_NOT_FOR_FEATURES), list(study.features)
        return study.split, study.holdout, study.seed, any(model.scope == "pooled" for model in study.models)

    def compute(self, stage: Stage, earlier: list[Any], progress: Progress) -> object:
        """Gives a stage's value from those of the stages before it, or a new draft if the study must be completed."""
        if stage == Stage.READING:
            from engine.data.reader import read
            from engine.workflow.loaded import Loaded

            return Loaded(read(self.data, progress, guess_roles=self.guess_roles))
        if stage == Stage.TABLE:
            return earlier[-1].table(self._resolved_by(earlier[-1].first_rows), progress)
        if self.study is None or self.needs_table:
            return self._suited_to(earlier[-1])
        if stage == Stage.FEATURES:
            from engine.features.build import build_labelled

            return build_labelled(earlier[-1], self.study, progress)
        if stage == Stage.PLAN:
            from engine.splits.planner import make_plan

            return make_plan(earlier[-1], self.study)
        _check_metric(self.study.metric, bool(earlier[Stage.FEATURES].classes))
        return PreparedStudy(self.study, *earlier[Stage.FEATURES :])

    def pinned(self, labelled: LabelledData, _: Progress) -> Draft:
        """Gives the draft with its holdout's place written out."""
        from engine.splits.holdout import pinned

        return replace(self, study=self.study and pinned(self.study, labelled))

    def first_reading(self, progress: Progress) -> object:
        """Reads the files. Gives None where they need a choice that the Data page can offer, and else raises."""
        try:
            return self.compute(Stage.READING, [], progress)
        except UserError as error:
            if error.fixes or (error.key.startswith("data.") and error.key != "data.path"):
                return None
            raise

    def _suited_to(self, table: Table) -> Draft:
        """Keeps the study while the table can still answer its question; else starts from the defaults."""
        from engine.data.names import match_name
        from engine.workflow.defaults import completed, default_study

        study = self.study
        if study and self.fresh_data:
            was_timed, is_timed = study.target.horizon is not None, table.time is not None
            study = study if match_name(study.target.column, table.frame.columns) and was_timed == is_timed else None
        return Draft(self.data, completed(study, table) if study else default_study(self.data, table))


def _check_metric(metric: str, classify: bool) -> None:
    from engine.scoring.metrics import metrics_for

    if metric not in (metrics := metrics_for(classify)):
        message = f"`metric`: {metric!r} cannot score {'classes' if classify else 'a number'}."
        fix = Fix("Score by skill", {"metric": "skill"})
        raise UserError(f"{message} Use one of {', '.join(metrics)}.", "metric", (fix,))
