"""Checks a study's models against its data, and fills in their defaults."""

import random
from collections.abc import Collection
from math import prod
from typing import Any

from engine.core.findings import Fix, UserError
from engine.features.labelled import LabelledData
from engine.models.checks import checked
from engine.models.spec import ModelSpec, Params
from engine.study.models import ModelSettings
from engine.study.study import Study

MAX_CANDIDATES = 10_000


def specs_for(study: Study, labelled: LabelledData) -> list[ModelSpec]:
    """Returns the study's models with every default filled in. Raises UserError for one that cannot run."""
    if not study.models:
        raise UserError("Add at least one model.", "models")
    return [
        checked(_spec(study, labelled, position), model, labelled, f"models.{position}")
        for position, model in enumerate(study.models)
    ]


def require_consent(study: Study, trusted: Collection[str]) -> None:
    """Raises UserError for a custom class that is not among the `trusted`, since importing one runs its code."""
    for position, model in enumerate(study.models):
        if model.traits.is_custom and model.estimator not in trusted:
            raise UserError(
                f"The model {model.name!r} would import {model.estimator}, which runs that package's code. If you "
                f"trust it, allow it; for a command, add --trust {model.estimator}.",
                f"models.{position}.estimator",
            )


def candidates_for(model: ModelSettings, seed: int) -> tuple[Params, ...]:
    """Returns what tuning tries, in the order of scikit-learn's ParameterGrid, so that ties fall the same way."""
    if not model.tune:
        return ()
    total = prod(len(values) for values in model.tune.values())
    tries = min(total, model.tries or total)
    if tries > MAX_CANDIDATES or total > 10**18:
        raise UserError(
            f"{model.name!r} would try {total:,} combinations; the limit is {MAX_CANDIDATES:,}. List fewer values, or "
            "take a random sample with `tries`.",
            "models",
        )

    def candidate(number: int) -> Params:
        chosen = {}
        for name in sorted(model.tune, reverse=True):
            number, position = divmod(number, len(model.tune[name]))
            chosen[name] = _value(model.tune[name][position])
        return dict(sorted(chosen.items()))

    return tuple(map(candidate, sorted(random.Random(seed).sample(range(total), tries))))


def _value(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(value)
    return None if isinstance(value, str) and value.lower() == "none" else value


def _spec(study: Study, labelled: LabelledData, position: int) -> ModelSpec:
    model, key = study.models[position], f"models.{position}"
    kind, classify = model.traits, bool(labelled.classes)
    remove = Fix(f"Remove {model.name}", {key: None})
    if not kind.installed:
        raise UserError(kind.how_to_install, f"{key}.kind", (remove,))
    if not kind.can(classify):
        task = "numbers, and this target has classes" if classify else "classes, and this target is a number"
        raise UserError(f"The model {model.name!r} ({model.kind}) predicts {task}.", f"{key}.kind", (remove,))
    if kind.needs and not getattr(model, kind.needs):
        what = "Choose the column that holds the predictions."
        if kind.is_custom:
            what = "Enter the class of the estimator, such as sklearn.svm.LinearSVR."
        raise UserError(f"{model.name}: {what}", f"{key}.{kind.needs}", (remove,))
    if kind.uses_features and not labelled.feature_names:
        raise UserError(f"The model {model.name!r} has nothing to learn from: add a feature.", "features")
    defaults = {param.name: param.default for param in kind.params} | dict(kind.fixed)
    params = defaults | {name: _value(value) for name, value in model.params.items()}
    candidates = candidates_for(model, study.seed)
    stops_early = any(values.get("early_stopping") for values in (params, *candidates))
    if stops_early and labelled.table.time is not None:
        raise UserError(
            f"`early_stopping` in {model.name!r} would shuffle time data into its check set. Tune `max_iter` instead, "
            "which chooses on a purged split.",
            f"{key}.params",
        )
    return ModelSpec(
        name=model.name,
        kind=model.kind,
        traits=kind,
        estimator=(kind.classifier if classify else kind.regressor) or model.estimator or "",
        params=params,
        candidates=() if kind.is_ready_made else candidates,
        pooled=model.scope == "pooled" and len(labelled.table.symbols) > 1 and kind.uses_features,
        scale=model.scale,
        balance=model.balance and classify,
        seed=study.seed,
        is_baseline=model.must_beat,
    )
