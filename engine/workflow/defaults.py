"""The study that a file starts with, and how it follows a change of question or target."""

from collections.abc import Mapping
from contextlib import suppress
from typing import cast

import numpy as np

from engine.core.findings import UserError
from engine.data.base.names import match_name
from engine.data.roles import varies
from engine.data.table import Table
from engine.features.ahead import known_ahead
from engine.features.calculated import source_columns
from engine.features.defaults import (
    classifies,
    default_features,
    default_question,
    default_target,
    known_ahead_features,
)
from engine.features.formula import column_text
from engine.features.parser import parse
from engine.features.questions import question_of
from engine.features.target_choice import target_choice
from engine.features.target_kinds import kind_of
from engine.features.targets import target_column
from engine.scoring.metrics import metrics_for
from engine.splits.holdout import holdout_rows
from engine.study.data import DataSettings
from engine.study.models import ModelSettings, unpooled
from engine.study.study import Question, Study
from engine.study.target import TargetSettings
from engine.workflow.known_ahead import ticked
from engine.workflow.model_sets import SHORT_SERIES, default_models
from engine.workflow.row_kinds import rows_for

_FEW_TRAIN_ROWS = 8
_ROWS_JUDGED, _FEWEST_JUDGED = 500_000, 1000
"""Defaults are chosen from about so many rows, and from at least so many of each series."""


def default_study(data: DataSettings, table: Table, column: str | None = None) -> Study:
    """Gives the study that Open starts with, on `column` if one is given. Raises UserError.

    Where the target is not evident, its column is left empty, and building the labels then asks for it.
    """
    return _answered(_unanswered(data, table), table, column)


def completed(study: Study, table: Table) -> Study:
    """Gives the study with the default features and models in place of any that it leaves out. Raises UserError."""
    missing = {"features", "models"} - study.model_fields_set
    defaults: dict[str, object] = {}
    if missing:
        target_column(table, study.target)
    if "features" in missing:
        defaults["features"] = features_for(study, table)
    if "models" in missing:
        models = default_models(question_of(study), table, classifies(study.target, table))
        defaults["models"] = models if study.split.clock == "shared" else unpooled(models)
    fits = "models" in missing or any(model.traits.uses_features for model in study.models)
    if missing and fits and "on_smoothing" not in study.preparation.model_fields_set:
        defaults["preparation.on_smoothing"] = _forecasts_a_quantity(study, table)
    return study.changed(defaults) if defaults else study


def features_for(study: Study, table: Table) -> dict[str, str]:
    """Gives the default features for a study's question and target."""
    return _features(study, outside_holdout(study, table))


def followed(study: Study, before: Study, table: Table) -> Study:
    """Brings the rest of a study into line with an edit of its data, question or target. `before` is how it was.

    Other data of the same kind changes nothing: a target that it lacks is asked for again. Raises UserError.
    """
    was_series = before.data.time is not None and question_of(before) != "cases"
    same_rows = (was_series, before.data.time is None) == (table.is_series, table.time is None)
    if not (same_rows and study.target.column):
        return _refitted(study, before, table)
    if match_name(study.target.column, table.frame.columns) is None:
        return study
    edits = {key: value for key, value in study.target if value != getattr(before.target, key)}
    edits |= {"question": study.question} if study.question not in (None, question_of(before)) else {}
    unedited = study.model_copy(update={"target": before.target, "question": before.question})
    return study.changed(retargeted(unedited, table, edits)) if edits else study


def retargeted(study: Study, table: Table, edits: Mapping[str, object]) -> dict[str, object]:
    """Takes new values for `question` or the target's fields, and gives the changes that keep the study runnable.

    Features and models follow the target until the user has changed them. Raises UserError.
    """
    asked = cast("Question | None", edits.get("question"))
    if asked and table.time is not None and (asked == "cases") != table.dated_cases:
        return rows_for(asked, study, table)
    edited = study.changed({key if key == "question" else f"target.{key}": value for key, value in edits.items()})
    if not edited.target.column:
        return {"question": edited.question}
    column = target_column(table, edited.target)
    known, ahead = outside_holdout(edited, table), edited.preparation.known_ahead
    if match_name(column, ahead) is not None:
        unticked = ticked(study, table, [column], known=False)
        return unticked | retargeted(study.changed(unticked), table, edits)
    if "column" in edits and not asked and (study.target.column or not study.question):
        edited = edited.changed({"question": default_question(known, column)})
    usual = default_target(known, column, question_of(edited))
    target = _edited_target(edited.target, usual, edits, table)
    if not {"horizon", "known_at"} & edits.keys() and {"column", "question", "kind"} & edits.keys():
        target = _with_usual_horizon(target, usual, study, known)
    edited = edited.changed({"target": target})
    changes = {"question": edited.question, "target": edited.target} | _feature_changes(study, edited, known)
    return changes | _model_changes(edited, study, table)


def outside_holdout(study: Study, table: Table) -> Table:
    """Gives the rows from which defaults are chosen: those outside the holdout, and of a large table only some."""
    visible = np.ones(len(table), dtype=bool)
    with suppress(UserError):
        visible = ~holdout_rows(study, table)
    rows = np.flatnonzero(visible if visible.any() else ~visible)
    if table.is_series:
        most = max(_ROWS_JUDGED // len(table.symbols), _FEWEST_JUDGED)
        rows = rows[rows - table.bounds[table.symbol_of_row[rows]] < most] if len(rows) > _ROWS_JUDGED else rows
    else:
        rows = rows[:: len(rows) // _ROWS_JUDGED + 1]
    return table if len(rows) == len(table) else table.take(rows)


def _refitted(study: Study, before: Study, table: Table) -> Study:
    """Starts anew, with the target's column and the user's own models, and on time data the split and holdout."""
    kept = ["seed", "columns", "report", *(("split", "holdout") if before.data.time and study.data.time else ())]
    blank = _unanswered(study.data, table).changed({key: getattr(study, key) for key in kept})
    question = "cases" if not table.is_series else None if study.question == "cases" else study.question
    blank = blank.changed({"question": question, "models": _own_models(before, table)})
    return _answered(blank, table, match_name(study.target.column, table.frame.columns))


def _unanswered(data: DataSettings, table: Table) -> Study:
    study = Study.of({"data": data, "target": {"column": "", "kind": "as_is"}, "features": {}, "models": []})
    if table.is_series and np.diff(table.bounds).max() < SHORT_SERIES:
        study = study.changed({"split.min_train_rows": _FEW_TRAIN_ROWS})
    return study if table.is_series else study.changed({"question": "cases"})


def _answered(study: Study, table: Table, column: str | None) -> Study:
    if column is None:
        choice = target_choice(outside_holdout(study, table))
        if not choice.columns and not any(varies(table, name) for name in table.frame.columns):
            raise UserError("There is nothing to predict: the table has no column whose values vary.", "data")
        column = choice.columns[0] if choice.is_evident else None
    return study.changed(retargeted(study, table, {"column": column})) if column else study


def _edited_target(
    target: TargetSettings, usual: TargetSettings, edits: Mapping[str, object], table: Table
) -> TargetSettings:
    """`target` has the edits already. Its other fields take their `usual` values where the edits call for that."""
    values: dict[str, object] = {}
    if "kind" not in edits and {"column", "question"} & edits.keys():
        keeps_direction = kind_of(target).classes and "column" in edits and not kind_of(usual).is_ready_made
        values["kind"] = target.kind if keeps_direction else usual.kind
    kind = kind_of(target.model_copy(update=values))
    if {"column", "question", "kind"} & edits.keys():
        values["task"] = None if kind.task else usual.task
    if {"column", "kind", "task"} & (edits.keys() | values.keys()):
        values["positive"] = None
    if table.time is None or (kind.is_ready_made and "column" in edits) or {"horizon", "known_at"} & edits.keys():
        values |= {"horizon": None, "known_at": None}
    elif not (kind.is_ready_made or target.wait.span):
        values["horizon"] = "1 bar"
    if "kind" in edits:
        usual_settings = dict(kind.starts_with)
        if target.horizon != "1 bar":
            usual_settings.pop("horizon", None)
        values |= {"take_profit": None, "stop_loss": None} | usual_settings
    given = {key: getattr(target, key) for key in edits if key != "question"}
    return target.model_copy(update=values | given | {"column": usual.column})


def _with_usual_horizon(target: TargetSettings, usual: TargetSettings, before: Study, known: Table) -> TargetSettings:
    """A horizon that the user has not chosen follows the target. A ready-made label cannot keep several."""
    if kind_of(target).is_ready_made:
        return target.model_copy(update={"horizon": None}) if len(target.horizons) > 1 else target
    was_usual = not before.target.horizon
    if column := match_name(before.target.column, known.frame.columns):
        was_usual |= before.target.horizon == default_target(known, column, question_of(before)).horizon
    horizon = usual.horizon if target.kind == usual.kind else kind_of(target).starts_with.get("horizon", "1 bar")
    return target.model_copy(update={"horizon": horizon}) if was_usual else target


def _forecasts_a_quantity(study: Study, table: Table) -> bool:
    return question_of(study) == "forecast" and kind_of(study.target).is_level and not classifies(study.target, table)


def _features(study: Study, known: Table) -> dict[str, str]:
    features = default_features(study.target, known, question_of(study))
    for column in known_ahead(known, study):
        features |= known_ahead_features(known, column)
    group = match_name(str(getattr(study.split, "group", "")), known.frame.columns)
    return {name: text for name, text in features.items() if group is None or text != column_text(group)}


def _feature_changes(old: Study, new: Study, known: Table) -> dict[str, object]:
    features = old.features
    if match_name(old.target.column, known.frame.columns) is None:
        features = {name: text for name, text in features.items() if _parses(text, known)}
        is_usual = not features
    else:
        is_usual = features == _features(old, known)
    if is_usual:
        return {"features": _features(new, known), "preparation.on_smoothing": _forecasts_a_quantity(new, known)}
    if kind_of(new.target).is_ready_made and (new.target.column, new.target.kind) != (
        old.target.column,
        old.target.kind,
    ):
        sources = {new.target.column, *source_columns(known, new.target.column)}
        features = {name: text for name, text in features.items() if text not in {*sources, *map(column_text, sources)}}
    return {"features": features}


def _model_changes(new: Study, old: Study, table: Table) -> dict[str, object]:
    """Default models follow the target. The user's own stay, where they can predict it."""
    classify = classifies(new.target, table)
    usual = default_models(question_of(new), table, classify)
    able = [model for model in _own_models(old, table) if model.traits.can(classify)]
    changes: dict[str, object] = {
        "models": able or (usual if new.split.clock == "shared" else unpooled(usual)),
        "metric": new.metric if new.metric in metrics_for(classify) else None,
    }
    return changes | ({"split.stratify": None} if getattr(new.split, "stratify", None) and not classify else {})


def _own_models(study: Study, table: Table) -> tuple[ModelSettings, ...]:
    """The study's models, or none if they are the default ones."""
    usual = [default_models(question_of(study), table, classify) for classify in (False, True)]
    return () if study.models in (*usual, *map(unpooled, usual)) else study.models


def _parses(text: str, table: Table) -> bool:
    with suppress(UserError):
        return bool(parse(text, table))
    return False
