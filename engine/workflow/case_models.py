"""The models that a table of cases starts with."""

from typing import NamedTuple

from engine.study.models import ModelSettings


class _Sizing(NamedTuple):
    below_rows: float
    penalty: float
    inverse_penalty: float
    """Of ridge regression and of logistic regression. A fixed penalty matters less the more rows there are."""
    trees: int
    leaf: int
    rounds: int
    depth: int


_SIZINGS = (
    _Sizing(200, 3.0, 1.0, 40, 3, 50, 2),
    _Sizing(1500, 40.0, 0.3, 40, 12, 50, 2),
    _Sizing(20_000, 40.0, 0.3, 40, 20, 60, 3),
    _Sizing(float("inf"), 40.0, 0.3, 25, 25, 100, 4),
)
_ROWS_PER_TREE = 20_000


def case_models(rows: int, classify: bool) -> tuple[ModelSettings, ...]:
    """Gives a regularised linear model, a random forest and gradient boosting, sized for a table of so many rows."""
    size = next(each for each in _SIZINGS if rows < each.below_rows)
    forest = {"n_estimators": size.trees, "max_depth": 10, "min_samples_leaf": size.leaf, "max_features": 0.4}
    if halvings := (rows // _ROWS_PER_TREE).bit_length():
        forest["max_samples"] = 0.5**halvings
    boosting = {"max_iter": size.rounds, "max_depth": size.depth, "min_samples_leaf": min(size.leaf, 20)}
    return (
        ModelSettings(kind="logistic", params={"C": size.inverse_penalty})
        if classify
        else ModelSettings(kind="ridge", params={"alpha": size.penalty}),
        ModelSettings(kind="forest", params=forest),
        ModelSettings(kind="boosting", params=boosting | {"l2_regularization": 5.0}),
    )
