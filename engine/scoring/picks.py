"""A pick may be a baseline. It is then judged like a model, against the other baselines."""

from dataclasses import replace

from engine.features.questions import question_of
from engine.results.results import Results
from engine.scoring.evaluation import Evaluation
from engine.scoring.model_verdict import ModelVerdict
from engine.scoring.scores import score
from engine.scoring.verdict import judge
from engine.scoring.verdict_words import recommends_baseline


def as_contender(results: Results, pick: str) -> Results:
    """Gives the results with the pick counted as a model, unless it is the only built-in baseline."""
    if not results.model(pick).is_baseline or score(results).simple_rules == [pick]:
        return results
    models = (replace(model, is_baseline=False) if model.name == pick else model for model in results.models)
    return replace(results, models=tuple(models))


def validated(evaluation: Evaluation, pick: str) -> ModelVerdict:
    """Gives the verdict on a model or a baseline in a complete validation."""
    if evaluation.verdict and pick in evaluation.verdict.models:
        return evaluation.verdict.models[pick]
    if (results := as_contender(evaluation.results, pick)) is evaluation.results:
        return ModelVerdict(pick, "no_evidence", 0.0)
    return judge(results, score(results), only=pick).models[pick]


def suggested_pick(evaluation: Evaluation) -> str:
    """Gives the model that wins, or for prices the best one, and else whichever model or baseline erred least."""
    verdict = evaluation.verdict
    assert verdict
    best = verdict.models.get(verdict.best or "")
    if recommends_baseline(evaluation.results, best):
        return verdict.baseline
    # For prices the best baseline predicts next to no change, which is of no use.
    is_price = question_of(evaluation.results.study) == "price"
    return best.name if best and (best.wins or best.skill > 0 or is_price) else verdict.baseline
