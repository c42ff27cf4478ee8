"""The way from a file to a plan, one stage at a time. The engine is imported late, on the thread that does the work."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial
from typing import TYPE_CHECKING, Any

from engine.core.findings import Fix, UserError
from engine.core.progress import Progress
from engine.splits.prepared import PreparedStudy
from engine.study.data import AFTER_READING, DataSettings
from engine.study.study import PRESENTATION, Study

if TYPE_CHECKING:
    from engine.data.reading import Reading
    from engine.data.table import Table
    from engine.features.labelled import LabelledData
    from engine.splits.plan import Plan
    from engine.workflow.loaded import Loaded

Changes = Mapping[str, object]
"""New values at dotted keys, as `Study.changed` takes them."""
_NOT_FOR_FEATURES = {"data", "split", "holdout", "seed", "season", "models", "audit", *PRESENTATION}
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
    before: Study | None = None
    """The study as it was before an edit of its data, question or target, which the rest must still follow."""
    column: str | None = None
    """Until there is a study: the target that the user has named."""
    as_cases: bool = False
    """Until there is a study: the rows have turned out to be dated cases."""

    def changed(self, changes: Changes, guess_roles: bool) -> Draft:
        """Gives the draft with these changes made. Raises UserError if they are not valid."""
        # Until there is a study, a blank one checks the data settings.
        edited = (self.study or Study.of({"data": self.data, "target": {"column": ""}})).changed(changes)
        data, study = edited.data, edited if self.study else None
        # Guessing goes on until the file has been read, or the user has chosen the columns.
        guess_roles |= self.guess_roles and not {"data.time", "data.symbol"} & set(changes)
        fresh_data = self.fresh_data or guess_roles or data != self.data
        if not (study and self.study):
            return Draft(data, None, fresh_data, guess_roles, column=self.column, as_cases=edited.question == "cases")
        if data.time and not self.data.time and "question" not in changes:
            # A plain table holds cases by necessity. Once it has a time, its rows decide.
            study = study.model_copy(update={"question": None})
        follows = fresh_data or study.question != self.study.question or _answers(changes, self.study)
        follows &= fresh_data or "target" not in changes
        return Draft(data, study, fresh_data, guess_roles, self.before or (self.study if follows else None))

    def same_as(self, other: Draft) -> bool:
        """Whether the two are equal and, which `==` ignores, have their features in the same order."""
        return self == other and not (self.study and other.study and [*self.study.features] != [*other.study.features])

    @property
    def needs_table(self) -> bool:
        """Whether the study is still to be made, checked or completed from the table."""
        study = self.study
        return bool(self.fresh_data or self.before or not (study and {"features", "models"} <= study.model_fields_set))

    @property
    def _dated_cases(self) -> bool | None:
        """None where the rows are to decide."""
        if (study := self.study) is None:
            return self.as_cases or None
        if self.data.time and (study.question or study.target.known_at):
            return study.question in ("cases", None)
        return None if study.target.kind == "as_is" else False

    def _resolved_by(self, reading: Reading) -> DataSettings:
        return reading.settings.model_copy(update={key: getattr(self.data, key) for key in AFTER_READING})

    def with_guesses(self, reading: Reading) -> Draft:
        """Writes the reader's guesses into settings that the user has just given, so that a saved study keeps them."""
        data = self._resolved_by(reading)
        study = self.study and self.study.model_copy(update={"data": data})
        return replace(self, data=data, study=study, guess_roles=False) if self.fresh_data else self

    def inputs(self, stage: Stage) -> object:
        """What a stage depends on, besides the stage before it."""
        if stage == Stage.READING:
            return self.data.model_dump(exclude=AFTER_READING), self.guess_roles
        if stage == Stage.TABLE:
            study = self.study
            calculated = (list(study.columns.items()), study.preparation.delays) if study and study.columns else None
            return self.data.model_dump(include=AFTER_READING), bool(self._dated_cases), calculated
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
            return self._table(earlier[-1], progress)
        if self.study is None or self.needs_table:
            return self._suited_to(earlier[-1], progress)
        if stage == Stage.FEATURES:
            from engine.features.build import build_labelled
            from engine.workflow.implied import with_implied

            if (implied := with_implied(self.study, earlier[-1])) is not self.study:
                return replace(self, study=implied)
            return build_labelled(earlier[-1], self.study, progress)
        if stage == Stage.PLAN:
            return planned(earlier[-1], self.study)
        _check_metric(self.study.metric, bool(earlier[Stage.FEATURES].classes))
        return PreparedStudy(self.study, *earlier[Stage.PLAN])

    def pinned(self, labelled: LabelledData, _: Progress) -> Draft:
        """Gives the draft with its holdout's place written out."""
        from engine.ledger.arrivals import kept_in_place
        from engine.splits.holdout import pinned

        return replace(self, study=self.study and pinned(kept_in_place(self.study, labelled.table), labelled))

    def first_reading(self, progress: Progress) -> object:
        """Reads the files. Gives None where they need a choice that the Data page can offer, and else raises."""
        try:
            return self.compute(Stage.READING, [], progress)
        except UserError as error:
            if error.fixes or (error.key.startswith("data.") and error.key != "data.path"):
                return None
            raise

    def _table(self, loaded: Loaded, progress: Progress) -> Table:
        from engine.features.calculated import with_calculated
        from engine.workflow.row_kinds import are_cases

        build = partial(loaded.table, self._resolved_by(loaded.first_rows), progress)
        try:
            table = build(self._dated_cases)
        except UserError as error:
            # A few orders or loans share a clock time by chance, which is no mistake to ask about.
            if error.key != "data.duplicates" or self._dated_cases is not None:
                raise
            if not are_cases(replace(table := build(True), dated_cases=False)):
                raise
        # A faulty column is reported with the features, since the page that mends it needs the table.
        with suppress(UserError):
            return with_calculated(table, self.study, progress) if self.study else table
        return table

    def _suited_to(self, table: Table, progress: Progress) -> Draft:
        """Gives the next draft on the way to a whole study for this table."""
        from engine.features.calculated import with_calculated
        from engine.workflow.defaults import completed, default_study, followed
        from engine.workflow.implied import with_implied
        from engine.workflow.row_kinds import are_cases, are_order_lines, summing

        if study := self.study:
            table = with_calculated(table, study, progress)
            study = with_implied(study, table)
            study = completed(followed(study, self.before, table) if self.before else study, table)
            return Draft(self.data, study)
        if not self.as_cases and self.data.duplicates != "sum" and are_cases(table):
            if are_order_lines(table, self.data, self.column):
                return replace(self, data=self.data.model_copy(update=summing(table)))
            # Among cases, what the reader took for a symbol is a column like any other.
            data = self.data.model_copy(update={"symbol": None, "symbol_parts": None})
            return replace(self, data=data if self.data.symbol else self.data, as_cases=True)
        return Draft(self.data, default_study(self.data, table, self.column))


def _answers(changes: Changes, study: Study) -> bool:
    """Whether the changes name the target's column, or give the wait that a label was missing."""
    waits = study.target.horizon is None and study.target.known_at is None
    return set(changes) == {"target.column"} or (
        waits and not {"target.horizon", "target.known_at"}.isdisjoint(changes)
    )


def planned(labelled: LabelledData, study: Study) -> tuple[LabelledData, Plan]:
    """Gives the plan, and the labelled data with the classes that occur outside its holdout, in their order."""
    from engine.features.labelled import seal_classes
    from engine.features.positive import with_shown_classes
    from engine.splits.planner import make_plan

    plan = make_plan(labelled, study)
    sealed = seal_classes(labelled, visible := plan.visible(len(labelled.table)))
    return with_shown_classes(labelled, study, visible), plan if sealed is labelled else make_plan(sealed, study)


def _check_metric(metric: str, classify: bool) -> None:
    from engine.scoring.metrics import metrics_for

    if metric not in (metrics := metrics_for(classify)):
        message = f"`metric`: {metric!r} cannot score {'classes' if classify else 'a number'}."
        fix = Fix("Score by skill", {"metric": "skill"})
        raise UserError(f"{message} Use one of {', '.join(metrics)}.", "metric", (fix,))
