"""What a study file leaves out, and its table or its other keys imply."""

from engine.data.base.names import match_name
from engine.data.roles import is_text
from engine.data.table import Table
from engine.features.target_choice import holds_classes
from engine.features.target_kinds import kind_of
from engine.study.study import Study
from engine.workflow.defaults import outside_holdout


def with_implied(study: Study, table: Table) -> Study:
    """Gives the study with the question, kind, task, scopes and unit of time that it implies, or else itself."""
    lacks_kind = table.time is None and study.question is None and "kind" not in study.target.model_fields_set
    if lacks_kind or (table.dated_cases and study.question is None and not study.target.known_at):
        study = _with_target(study.model_copy(update={"question": "cases"}), kind="as_is")
    if table.counts_steps and study.data.time_numbers is None:
        study = study.model_copy(update={"data": study.data.model_copy(update={"time_numbers": "steps"})})
    study = _pooled_for_unseen_series(study, table)
    return _with_target(study, task="classification") if _means_classes(study, table) else study


def _pooled_for_unseen_series(study: Study, table: Table) -> Study:
    """Only a pooled model can be tested on a series that it has not seen."""
    group = study.split.group
    if not (
        len(table.symbols) > 1 and isinstance(group, str) and match_name(group, ["symbol", study.data.symbol or ""])
    ):
        return study
    models = tuple(
        model.model_copy(update={"scope": "pooled"})
        if model.traits.uses_features and "scope" not in model.model_fields_set
        else model
        for model in study.models
    )
    return study if models == study.models else study.model_copy(update={"models": models})


def _with_target(study: Study, **values: str) -> Study:
    """Unlike `Study.changed`, this remembers which keys were left out."""
    return study.model_copy(update={"target": study.target.model_copy(update=values)})


def _means_classes(study: Study, table: Table) -> bool:
    """Whether numbers such as 0 and 1 are classes. A study that gives no sign of it keeps them as numbers."""
    target, kind = study.target, kind_of(study.target)
    column = match_name(target.column, table.frame.columns)
    if "task" in target.model_fields_set or kind.task or column is None or is_text(table, column):
        return False
    needs_classes = target.positive is not None or not all(model.traits.can(False) for model in study.models)
    as_open_does = kind.is_ready_made and bool(study.question or target.known_at)
    as_open_does &= all(model.traits.can(True) for model in study.models)
    return (needs_classes or as_open_does) and holds_classes(outside_holdout(study, table), column)
