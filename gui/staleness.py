"""Whether results still answer the study on show."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from engine.results import Results
from engine.study import Study

if TYPE_CHECKING:
    from engine.pipeline import Outcome

_PRESENTATION = {"metric", "trading", "report"}
"""The study's keys that change how results are shown, and no fit."""


def presented_as(outcome: Outcome, study: Study) -> Outcome:
    """The outcome with the study's presentation settings; the very same one if it has them already."""
    ran = outcome.results.study
    shown = ran.model_copy(update={key: getattr(study, key) for key in _PRESENTATION})
    return outcome if shown == ran else replace(outcome, results=replace(outcome.results, study=shown))


def answers(results: Results, study: Study, data_hash: str | None) -> bool:
    """The data counts by its values, wherever its file lies. Until they are known, it counts by how it is read."""
    ran, ignored = results.study, _PRESENTATION | {"data"}
    same_order = list(ran.features) == list(study.features)
    if not same_order or ran.model_dump(exclude=ignored) != study.model_dump(exclude=ignored):
        return False
    if data_hash is None:
        return ran.data.with_paths(lambda _: "") == study.data.with_paths(lambda _: "")
    return data_hash == results.about.data_hash


def own_holdout(outcome: Outcome | None, holdout: Results | None) -> Results | None:
    """The opened holdout, if it belongs to this finished run."""
    if not (holdout and outcome and outcome.verdict):
        return None
    return holdout if answers(holdout, outcome.results.study, outcome.results.about.data_hash) else None
