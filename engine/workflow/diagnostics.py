"""What a validator asks of a finished run beyond its score, for the commands, the exports and the report."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.core.stability import Shift
from engine.data.table import Table
from engine.explain import drift
from engine.explain.coefficients import Coefficients, coefficients, linear_models
from engine.features.build import build_labelled
from engine.features.positive import with_shown_classes
from engine.features.questions import question_of
from engine.run.runner import RunOptions
from engine.scoring import decision_words
from engine.scoring.decisions import RankedCases, can_decide, ranked_cases
from engine.scoring.evaluation import Evaluation
from engine.scoring.segments import Breakdown, breakdown_sentence, is_worse
from engine.splits.prepared import PreparedStudy


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """Each part is worked out when it is first read, and is empty or None where it does not apply."""

    evaluation: Evaluation
    table: Table | None
    """The data that the results came from, if it is at hand."""
    pick: str = ""
    """The pick of an opened holdout."""

    @property
    def model(self) -> str | None:
        """The model that is examined: the pick, or else the best of a finished run."""
        if (verdict := self.evaluation.verdict) is None:
            return None
        return self.pick if self.pick in self.evaluation.scores.names else verdict.best

    @cached_property
    def ranked(self) -> dict[str, RankedCases]:
        """For cases with two classes: by name, `model` and each of the study's models."""
        scores = self.evaluation.scores
        names = dict.fromkeys([self.model, *scores.ranked]) if self.model and can_decide(scores.results) else {}
        return {name: own for name in names if (own := ranked_cases(scores, name)).has_both_classes}

    @cached_property
    def segments(self) -> pd.DataFrame | None:
        # A segment's skill is over the best baseline, which has none over itself.
        if self.table is None or self.model is None or self.model == self.evaluation.scores.best_baseline:
            return None
        lines = Breakdown(self.evaluation.scores, self.model, self.table).everywhere()
        return lines if len(lines) else None

    @cached_property
    def shifts(self) -> dict[str, list[Shift]]:
        """For cases: the drift of the model's score and of each feature."""
        if self._cases is None or self.model is None:
            return {}
        results = self.evaluation.results
        return drift.score_shifts(results, self.model) | drift.feature_shifts(results, self._cases.labelled)

    @cached_property
    def coefficients(self) -> dict[str, Coefficients]:
        """For cases: by name, those of each linear model."""
        found, scores = {}, self.evaluation.scores
        for name in linear_models(scores.results) if self._cases else ():
            assert self._cases
            with suppress(UserError):  # a model with no scored fit
                found[name] = coefficients(self._cases, scores, name, None, RunOptions(), Progress())
        return found

    def sentences(self) -> list[str]:
        """Gives the decision and the ranking, and any weak segment or drift."""
        results, model, said = self.evaluation.results, self.model or "", []
        if ranked := self.ranked.get(model):
            decisions = ranked.decided(results.study.decision)
            said.append(
                f"{decision_words.outcome_sentence(model, decisions)} {decision_words.gain_sentence(decisions)}"
            )
            said.append(decision_words.ranking_sentence(model, ranked))
        if self.segments is not None and is_worse(self.segments).any():
            said.append(breakdown_sentence(model, self.segments))
        overall = drift.overall_shifts(results, self.shifts)
        return said + [drift.drift_sentence(overall)] * any(shift.size for shift in overall.values())

    @cached_property
    def _cases(self) -> PreparedStudy | None:
        study, plan = self.evaluation.results.study, self.evaluation.results.plan
        if self.table is None or self.model is None or question_of(study) != "cases":
            return None
        labelled = with_shown_classes(build_labelled(self.table, study), study, plan.visible(len(self.table)))
        return PreparedStudy(study, labelled, plan)
