"""Ready sets of models, and those that each question starts with."""

import math
from collections.abc import Callable

import numpy as np

from engine.data.table import Table
from engine.study.models import ModelSettings
from engine.study.study import Question
from engine.workflow.case_models import case_models

SHORT_SERIES = 60
_MANY_SERIES = 10
_TUNED_SERIES = 250
"""In a shorter series, the first fold has too few rows to split again."""
_POOLS: dict[Question, Callable[[int, float], bool]] = {
    "price": lambda *_: True,
    "forecast": lambda series, rows: series >= _MANY_SERIES or rows < 3 * SHORT_SERIES,
    "cases": lambda *_: True,
}
"""By question: whether so many series, with so many rows each, share their models."""


def default_models(question: Question, table: Table, classify: bool) -> tuple[ModelSettings, ...]:
    """Gives the models that a study starts with."""
    rows = np.diff(table.bounds)
    models = price_set(table, classify) if question == "price" else quick_set(classify)
    if question == "forecast" and not classify:
        models = forecast_set(table)
    if question == "cases":
        models = case_models(len(table), classify)
    if len(rows) > 1 and _POOLS[question](len(rows), float(np.median(rows))):
        return tuple(model.model_copy(update={"scope": "pooled"}) for model in models)
    if table.time is not None and rows.max() < SHORT_SERIES:
        return tuple(
            each.model_copy(update={"params": {}}) if "n_neighbors" in each.params else each for each in models
        )
    return models


def quick_set(classify: bool) -> tuple[ModelSettings, ...]:
    """Gives three fast models, for classes or for numbers."""
    return (
        ModelSettings(kind="logistic" if classify else "ridge"),
        ModelSettings(kind="knn", params={"n_neighbors": 15}),
        ModelSettings(kind="forest", params={"n_estimators": 25, "max_depth": 5, "min_samples_leaf": 3}),
    )


def price_set(table: Table, classify: bool) -> tuple[ModelSettings, ...]:
    """Gives models for faint signals: a linear one and shallow trees, each shrunk by as much as its training rows say.

    The best penalty is about the number of features over the share of variance that they explain.
    """
    # Only the order of magnitude counts, so that a file that grows keeps its models.
    rows = 10 ** max(round(math.log10(len(table))), 2)
    # One series has too few rows to choose well among more values.
    penalties = [3 * rows / share for share in (1000, 100, 10)[rows < 10_000 :]]
    leaf = int(np.clip(rows // 50, 5, 2000))
    trees = ModelSettings(
        kind="boosting", params={"max_depth": 2, "learning_rate": 0.05, "min_samples_leaf": leaf, "max_iter": 10}
    )
    linear = ModelSettings(kind="logistic" if classify else "ridge")
    # A logistic loss is about a quarter as curved as a squared one.
    name, values = ("C", [3 / penalty for penalty in penalties]) if classify else ("alpha", penalties)
    if np.diff(table.bounds).max() < _TUNED_SERIES:
        return linear.model_copy(update={"params": {name: values[0]}}), trees
    return linear.model_copy(update={"tune": {name: values}}), trees.model_copy(
        update={"tune": {"max_iter": [3, 10, 30]}}
    )


def forecast_set(table: Table) -> tuple[ModelSettings, ...]:
    """Gives models for what smoothing misses: a linear one and randomised trees, both cautious and quick.

    The errors of a season's forecasts overlap, so a longer season leaves less evidence in each row.
    """
    season = (*table.calendar.periods, 1)[0]
    leaf = int(np.clip(len(table) // 300, 5, 200))
    trees = {"n_estimators": 25, "max_depth": 8, "min_samples_leaf": leaf, "max_features": 0.3}
    return (
        ModelSettings(kind="ridge", params={"alpha": float(np.clip(2 * season**2, 30, 1000))}),
        ModelSettings(kind="extra_trees", params=trees),
    )


def thorough_set(classify: bool) -> tuple[ModelSettings, ...]:
    """Gives one model of each common family, most of them tuned."""
    return (
        ModelSettings(kind="logistic", tune={"C": [0.001, 0.01, 0.1, 1.0, 10.0]})
        if classify
        else ModelSettings(kind="ridge", tune={"alpha": [0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0]}),
        ModelSettings(kind="lasso", tune={"alpha": [0.001, 0.01, 0.1]}),
        ModelSettings(kind="knn", tune={"n_neighbors": [5, 15, 50]}),
        ModelSettings(kind="tree", tune={"max_depth": [2, 4, 6]}),
        ModelSettings(kind="forest", params={"max_depth": 8, "min_samples_leaf": 3}),
        ModelSettings(kind="extra_trees", params={"max_depth": 8, "min_samples_leaf": 3}),
        ModelSettings(kind="boosting", params={"learning_rate": 0.05}, tune={"max_iter": [25, 50, 100]}),
    )
