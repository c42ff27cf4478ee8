"""Drift: the population stability index (PSI) of each feature and of a model's score, from training to test."""

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints, expand
from engine.core.stability import SCORE_PSI, Shift, chance_psi, column_shifts
from engine.features.formula import columns_in
from engine.features.labelled import LabelledData
from engine.results.results import Results, Status
from engine.splits.plan import Role

SCORE = "(score)"
MOST_FOLDS = 10
_MOST_ROWS = 100_000
_MOST_NAMED = 3


def drift_folds(results: Results) -> Ints:
    """Gives the folds that drift is measured in: the last `MOST_FOLDS` that are scored."""
    return results.plan.scored_folds[-MOST_FOLDS:]


def feature_shifts(results: Results, labelled: LabelledData) -> dict[str, list[Shift]]:
    """Takes the data behind the results, and gives each feature's shift in each of the `drift_folds`."""
    regions = results.plan.regions
    # The calendar moves on by its nature, which says nothing about the cases.
    measured = {name: at for at, name in enumerate(labelled.feature_names) if columns_in(labelled.formulas[at])}
    shifts: dict[str, list[Shift]] = {name: [] for name in measured}

    def features(fold: int, role: Role) -> Floats:
        own = (regions.fold == fold) & (regions.role == role)
        rows = expand(regions.start[own], regions.stop[own])
        rows = rows[labelled.usable[rows]]
        if len(rows) > _MOST_ROWS:
            rows = np.sort(np.random.default_rng(results.study.seed).choice(rows, _MOST_ROWS, replace=False))
        return labelled.features.take(rows, axis=0)

    for fold in drift_folds(results).tolist():
        train, test = features(fold, Role.TRAIN), features(fold, Role.TEST)
        found = column_shifts(train, test, labelled.categories)
        for name, at in measured.items():
            shifts[name].append(found[at])
    return shifts


def score_shifts(results: Results, model: str) -> dict[str, list[Shift]]:
    """Gives the shift of a model's predictions in each of the `drift_folds`, under `SCORE`, if the run kept it."""
    own, plan, shifts = results.model(model), results.plan, []
    if SCORE_PSI not in own.train_scores:
        return {}
    for fold in drift_folds(results):
        cells = (results.fold_of_cell == fold) & (own.status == Status.OK)
        train, test = plan.train_rows[cells], plan.test_rows[cells]
        psi, chance = own.train_scores[SCORE_PSI][cells], np.array(list(map(chance_psi, train, test)))
        shifts.append(Shift(*np.average([psi, chance], axis=1, weights=test)) if cells.any() else Shift(np.nan, np.nan))
    return {SCORE: shifts}


def drift_table(results: Results, shifts: dict[str, list[Shift]]) -> pd.DataFrame:
    """Gives a line for each name and fold: `feature`, `fold`, `psi`, `chance` and `shift` (see `Shift`)."""
    lines = [
        (name, fold + 1, shift.psi, shift.chance, shift.size)
        for name, own in shifts.items()
        for fold, shift in zip(drift_folds(results).tolist(), own, strict=True)
    ]
    return pd.DataFrame(lines, columns=["feature", "fold", "psi", "chance", "shift"])


def overall_shifts(results: Results, shifts: dict[str, list[Shift]]) -> dict[str, Shift]:
    """Gives each name's shift in the latest fold if dated, else its mean. The score is first, then the largest."""
    found = {}
    for name, own in shifts.items():
        if known := [(shift.psi, shift.chance) for shift in own if not np.isnan(shift.psi)]:
            found[name] = Shift(*np.mean(known[-1:] if results.plan.timed else known, axis=0))
    return dict(sorted(found.items(), key=lambda item: (item[0] != SCORE, -item[1].psi)))


def drift_sentence(shifts: dict[str, Shift]) -> str:
    """Takes `overall_shifts`, and names what has shifted."""
    moved = [
        f"{'the score' if name == SCORE else name} (PSI {shift.psi:.2f}, {shift.size})"
        for name, shift in shifts.items()
        if shift.size
    ]
    if not moved:
        return "Nothing has clearly shifted from the training rows to the test rows."
    more = f", and {len(moved) - _MOST_NAMED:,} more" * (len(moved) > _MOST_NAMED)
    return f"Shifted from the training rows to the test rows: {', '.join(moved[:_MOST_NAMED])}{more}."
