"""A linear model's coefficients, with their spread over folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.arrays import Floats
from engine.core.progress import Progress
from engine.explain.refits import Refits
from engine.explain.work import Refit
from engine.features.labelled import LabelledData
from engine.models.dataset import Dataset
from engine.models.fitting import fit, quietly
from engine.models.preprocessing import Preprocessor
from engine.results.results import Results
from engine.run.runner import RunOptions
from engine.scoring.scores import Scores
from engine.splits.prepared import PreparedStudy


@dataclass(frozen=True, eq=False)
class Coefficients:
    by_fit: pd.DataFrame
    """Terms × fits, the largest mean first. NaN where a fit lacks the term, such as a category that it never saw."""
    unit: str
    """What a coefficient measures."""
    basis: str
    """Such as `5 fits`."""

    def summary(self) -> pd.DataFrame:
        """Gives a line for each term: `term`, `mean`, `sd`, `low`, `high` (the extremes) and `fits`."""
        names = {"std": "sd", "min": "low", "max": "high", "count": "fits"}
        lines = {names.get(name, name): getattr(self.by_fit, name)(axis=1) for name in ("mean", *names)}
        return pd.DataFrame(lines).rename_axis("term").reset_index()


def linear_models(results: Results) -> list[str]:
    """Gives the names of the study's models that have coefficients."""
    return [model.name for model in results.study.models if model.traits.is_linear]


def coefficients(
    prepared: PreparedStudy, scores: Scores, model: str, symbol: int | None, options: RunOptions, progress: Progress
) -> Coefficients:
    """Fits one of the `linear_models` again in each fold, on this thread, and gives its coefficients."""
    refits, classes, fits = Refits.of(prepared, scores, model, symbol, options), prepared.labelled.classes, []
    for at, refit in enumerate(refits.chosen):
        progress.report(at / len(refits.chosen), "Fitting again")
        with quietly():
            fits.append(_fitted(refits.data, refit, prepared.labelled))
    by_fit = pd.DataFrame(fits).T
    odds = f"Log-odds of “{classes[1]}”" if len(classes) == 2 else "Log-odds"
    scaled = refits.chosen[0].spec.scale
    unit = f"{odds if classes else 'Change'} per {'standard deviation' if scaled else 'unit'}"
    return Coefficients(by_fit.iloc[np.argsort(-by_fit.mean(axis=1).abs(), kind="stable")], unit, refits.in_words)


def _fitted(data: Dataset, refit: Refit, labelled: LabelledData) -> dict[str, float]:
    steps = Preprocessor(data, refit.spec, refit.batch.train.rows(data.usable_rows))
    slopes: Floats = np.atleast_2d(fit(steps, refit.spec, refit.params).estimator.coef_)
    if steps.target_scaling and not steps.per_symbol:
        slopes = slopes * np.nan_to_num(steps.target_scaling.scale[0], posinf=0)
    classes = [f" → {labelled.classes[code]}" for code in steps.seen_classes[-len(slopes) :]]
    return {
        term + suffix: slope
        for suffix, line in zip(classes if data.classes > 2 else [""], slopes.tolist(), strict=True)
        for term, slope in zip(_terms(steps, labelled), line, strict=True)
    }


def _terms(steps: Preprocessor, labelled: LabelledData) -> list[str]:
    """The name of each column that the estimator sees."""
    names = labelled.feature_names
    if steps.encoder is None:
        return list(names)
    terms = []
    for column in steps.encoder.get_feature_names_out([str(at) for at in range(len(names))]):
        step, _, rest = column.partition("__")
        feature, _, value = rest.removeprefix("missingindicator_").partition("_")
        name = names[int(feature)]
        if rest.startswith("missingindicator_") or value == "nan":
            terms.append(f"{name} is blank")
        elif step == "categories":
            is_rare = value == "infrequent_sklearn"
            terms.append(f"{name} = {'(rare)' if is_rare else labelled.categories[int(feature)][int(float(value))]}")
        else:
            terms.append(name)
    return terms
