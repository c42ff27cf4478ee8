"""Which metrics and baselines mean something for a study's question. The others are worked out, but not shown."""

from engine.features.questions import question_of
from engine.features.target_kinds import kind_of
from engine.study.study import Study

_NOT_FOR_CASES = {"hit_rate", "mase"}
_NOT_FOR_RETURNS = {"mape", "seasonal", "seasonal_level"}


def suits(study: Study, name: str) -> bool:
    """Whether this metric, or built-in baseline, is worth showing."""
    if question_of(study) == "cases":
        return name not in _NOT_FOR_CASES
    kind = kind_of(study.target)
    of_returns = question_of(study) == "price" and (kind.is_return or kind.is_ready_made or bool(kind.classes))
    return not (of_returns and name in _NOT_FOR_RETURNS)
