"""A run's results with their scores and verdict."""

from dataclasses import dataclass, replace

from engine.results.results import Results
from engine.scoring import influence
from engine.scoring.scores import Scores, score
from engine.scoring.verdict import Verdict, judge


@dataclass(frozen=True, eq=False)
class Evaluation:
    results: Results
    scores: Scores
    verdict: Verdict | None = None
    """None while a run is partial, or if it was stopped."""


def evaluation_of(results: Results) -> Evaluation:
    """Scores the results and, if the run is complete, judges them."""
    scores = score(results)
    if not results.complete:
        return Evaluation(results, scores)
    verdict = judge(results, scores)
    others = (finding for finding in results.findings if finding.code not in influence.CODES)
    return Evaluation(replace(results, findings=(*others, *verdict.findings)), scores, verdict)
