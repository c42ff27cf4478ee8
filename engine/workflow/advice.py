"""The sensible next step after a run."""

from typing import NamedTuple

from engine.features.questions import question_of
from engine.scoring.evaluation import Evaluation
from engine.study.titles import model_words
from engine.workflow.known_ahead import UNTICKED


class Advice(NamedTuple):
    place: str
    """The window's step, or `step/view`, where it is done."""
    button: str
    sentence: str


def next_step(evaluation: Evaluation, holdout_opened: bool) -> Advice | None:
    """What to do after this run. None while it has no verdict."""
    results, verdict = evaluation.results, evaluation.verdict
    if verdict is None:
        return None
    if verdict.verdict == "leaky":
        return Advice("results/Audit", "Fix the leak", "Fix the leak that the audit names, and run again.")
    if verdict.verdict == "unconfirmed":
        column = results.unconfirmed[0].column
        return Advice("results/Audit", "Audit", f"Find out whether {column!r} was known when each prediction was due.")
    if verdict.verdict == "too_little_data":
        return Advice("split", "Split", "Test on more rows: add data, or choose a split or horizon that tests more.")
    if verdict.findings:
        return Advice("data", "Data", "Check the rows or the series that decide this verdict, and run again.")
    wins = verdict.verdict == "beats_baseline"
    if not wins and (unticked := next((each for each in results.findings if each.code == UNTICKED), None)):
        return Advice("question", "Known ahead", unticked.message)
    if not wins and question_of(results.study) != "forecast":
        return Advice("question", "Other features", "Do not rely on these models. Try other features or more data.")
    pick = model_words(verdict.best if wins and verdict.best else verdict.baseline)
    if holdout_opened or not len(results.plan.holdout_rows):
        return Advice("use", "Use", f"Use {pick} on new data, and check its track record as outcomes come in.")
    return Advice("holdout", "Holdout", f"Confirm {pick} on the sealed holdout, once, before you rely on it.")
