"""Whether results still answer the study on show."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from engine.results.results import Results
from engine.study.study import PRESENTATION, Study

if TYPE_CHECKING:
    from engine.scoring.evaluation import Evaluation


def presented_as(evaluation: Evaluation, study: Study) -> Evaluation:
    """Gives the evaluation with the study's settings of presentation: the same object if it has them."""
    ran = evaluation.results.study
    shown = ran.model_copy(update={key: getattr(study, key) for key in PRESENTATION})
    return evaluation if shown == ran else replace(evaluation, results=replace(evaluation.results, study=shown))


def answers(results: Results, study: Study, data_hash: str | None) -> bool:
    """Whether running `study` on the data with this hash would give these results.

    While the hash is not known yet, the data settings are compared instead, without their paths.
    """
    ran, ignored = results.study, PRESENTATION | {"data"}
    same_order = list(ran.features) == list(study.features)
    if not same_order or ran.model_dump(exclude=ignored) != study.model_dump(exclude=ignored):
        return False
    if data_hash is None:
        return ran.data.with_paths(lambda _: "") == study.data.with_paths(lambda _: "")
    return data_hash == results.info.data_hash
