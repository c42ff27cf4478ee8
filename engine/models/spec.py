"""A model's settings with every default filled in, and the scikit-learn estimator that they describe."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np

from engine.models.dataset import Dataset
from engine.study.catalogue import LOGISTIC, ModelKind

Params = Mapping[str, Any]
_OPENMP_REMEDIES = {"libomp": 'Run "brew install libomp" in a terminal', "libgomp": "Install your system’s libgomp1"}


class BadSettings(Exception):
    """The model's settings cannot work on any data, so the run ends instead of failing every fit."""


@dataclass(frozen=True)
class ModelSpec:
    name: str
    kind: str
    """A key of `KINDS`, or a baseline's name."""
    traits: ModelKind
    estimator: str = ""
    """The import path of its class."""
    params: Params = field(default_factory=dict)
    candidates: tuple[Params, ...] = ()
    """What tuning tries. Each overrides `params`."""
    pooled: bool = False
    scale: bool = True
    balance: bool = False
    seed: int = 0
    is_baseline: bool = False

    def width(self, classes: int) -> int:
        """Returns how many numbers it gives for each row: see `Model.predict`."""
        return 1 + (classes or 2 * self.traits.gives_intervals)

    def scales_by_symbol(self, data: Dataset) -> bool:
        """Returns whether each symbol gets a scale of its own, as levels need in a pooled model."""
        return self.pooled and self.scale and data.is_level

    def arguments(self, chosen: Params, rows: int) -> dict[str, Any]:
        """Returns the estimator's arguments, with the values that tuning chose, for a fit on so many rows."""
        arguments = {**self.params, **chosen}
        if self.estimator == LOGISTIC and self.traits.regressor:
            arguments = _as_logistic(self.traits.l1_share, arguments, rows)
        if "random_state" in signature(self.estimator_class()).parameters or self.traits.hides_seed:
            arguments.setdefault("random_state", self.seed)
        return arguments

    def estimator_class(self) -> Any:
        """Imports the estimator's class and returns it. Raises BadSettings."""
        module, _, name = self.estimator.rpartition(".")
        try:
            found = getattr(import_module(module), name)
        except (ImportError, AttributeError, ValueError, OSError) as error:
            for library, remedy in _OPENMP_REMEDIES.items():
                if library in str(error):
                    raise BadSettings(
                        f"{module} needs the OpenMP library. {remedy}, then start Foldwise again"
                    ) from error
            raise BadSettings(f"{self.estimator!r} is not an installed class ({error})") from error
        if not isinstance(found, type) or not all(
            hasattr(found, method) for method in ("fit", "predict", "get_params")
        ):
            raise BadSettings(f"{self.estimator!r} is not a scikit-learn-compatible estimator class")
        return found

    def build(self, chosen: Params, rows: int) -> Any:
        """Returns an unfitted estimator with these `arguments`. Raises BadSettings."""
        kind = self.estimator_class()
        try:
            return kind(**self.arguments(chosen, rows))
        except TypeError as error:
            raise BadSettings(f"{error}. Its parameters are {', '.join(signature(kind).parameters)}") from error


def _as_logistic(l1_share: float, arguments: dict[str, Any], rows: int) -> dict[str, Any]:
    """For classes, each linear kind is logistic regression with the same penalty."""
    alpha = arguments.pop("alpha", 0.0)
    if isinstance(alpha, bool) or not isinstance(alpha, int | float) or alpha < 0:
        raise BadSettings(f"`alpha` must be a number from 0 up, not {alpha!r}")
    # Lasso and elastic net weigh their penalty against the mean loss; ridge and logistic, against the sum.
    penalty = alpha * (rows if l1_share else 1)
    l1_share = arguments.get("l1_ratio", l1_share)
    solver = {"solver": "saga"} if l1_share else {}
    return {"C": 1 / penalty if penalty else np.inf, "l1_ratio": l1_share, **solver, **arguments}
