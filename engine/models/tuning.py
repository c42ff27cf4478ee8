"""Choosing parameters by an inner split of a fold's training rows."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.overlap import reaches
from engine.models.dataset import Dataset
from engine.models.fitting import Fitted, fit
from engine.models.forest import LeanForest
from engine.models.least_squares import Moments, is_solvable, ridge_penalty
from engine.models.preprocessing import Preprocessor, learned_labels, maturity
from engine.models.spec import BadSettings, ModelSpec, Params
from engine.scoring.predictions import brier

INNER_FOLDS = 3


def inner_splits(data: Dataset, rows: Ints, seed: int) -> list[tuple[Ints, Ints]]:
    """Returns training and validation rows: expanding and purged on time data, else shuffled. Groups stay whole."""
    groups = None if data.groups is None else data.groups[rows]
    if data.times is None or data.label_end is None:
        from sklearn.model_selection import GroupKFold, KFold

        folds = INNER_FOLDS if groups is None else min(INNER_FOLDS, len(np.unique(groups)))
        if folds < 2:
            return []
        splitter = (KFold if groups is None else GroupKFold)(folds, shuffle=True, random_state=seed)
        return [(rows[train], rows[check]) for train, check in splitter.split(rows, groups=groups)]
    times, label_end = data.times[rows], data.label_end[rows]
    ticks = np.unique(times)
    size = len(ticks) // (INNER_FOLDS + 1)
    splits = []
    for fold in range(INNER_FOLDS if size else 0):
        start = len(ticks) - size * (INNER_FOLDS - fold)
        train, check = ~reaches(label_end, ticks[start]), (times >= ticks[start]) & (times <= ticks[start + size - 1])
        if groups is not None and len(np.unique(groups)) > 1:
            # As in the outer split, no group is on both sides: a share of those seen before is set aside to validate.
            seen = np.intersect1d(groups[train], groups[check])
            aside = seen[fold % len(seen) :: INNER_FOLDS] if len(seen) else seen
            train &= ~np.isin(groups, aside)
            check &= ~np.isin(groups, groups[train])
        if train.sum() > 1 and check.any():
            splits.append((rows[train], rows[check]))
    return splits


def tuning_losses(data: Dataset, spec: ModelSpec, rows: Ints) -> Floats:
    """Returns each candidate's mean loss over the inner folds; NaN for one that failed in any."""
    errors: list[Exception] = []
    by_split = [_losses(data, spec, *split, errors) for split in inner_splits(data, rows, spec.seed)]
    # A split that no candidate can use, such as one that trains on a single class, says nothing about them.
    telling = [losses for losses in by_split if not np.isnan(losses).all()]
    losses: Floats = np.mean(telling, axis=0) if telling else np.full(len(spec.candidates), np.nan)
    if np.isnan(losses).all():
        cause = errors[0] if errors else f"{len(rows):,} training rows are too few to split again after purging"
        raise ValueError(f"Tuning failed: {cause}")
    return losses


def chosen_params(spec: ModelSpec, losses: Floats | None) -> Params:
    """Returns the first candidate with the least loss, or nothing for a model that is not tuned."""
    return {} if losses is None else spec.candidates[int(np.nanargmin(losses))]


def validation_loss(data: Dataset, fitted: Fitted, output: Floats, rows: Ints) -> float:
    """Returns the mean squared error, or the Brier score, of an estimator's output for these rows."""
    predicted, probabilities = fitted.preprocessor.restore(output, rows, fitted.weighted)
    if probabilities is not None:
        return float(brier(probabilities, data.labels[rows].astype(np.int64)).mean())
    if data.base is not None:
        scaling = fitted.preprocessor.target_scaling
        return float(np.square((scaling.undo(output, None) if scaling else output) - learned_labels(data, rows)).mean())
    by_symbol = fitted.preprocessor.per_symbol
    return float(
        np.square(output - fitted.preprocessor.target(rows) if by_symbol else predicted - data.labels[rows]).mean()
    )


def _losses(data: Dataset, spec: ModelSpec, train: Ints, check: Ints, errors: list[Exception]) -> Floats:
    if is_solvable(spec, data) and (solved := _ridge_losses(data, spec, train, check)) is not None:
        return solved
    losses = np.full(len(spec.candidates), np.nan)
    preprocessor = Preprocessor(data, spec, train)
    if not len(check := preprocessor.knows(check)):
        return losses
    features = preprocessor.features(check)

    def record(position: int, fitted: Fitted, output: Floats) -> None:
        losses[position] = validation_loss(data, fitted, output, check)

    for family in sweep_families(spec):
        sweep = _SWEEPS.get(spec.traits.sweep)
        while family:
            # The largest comes first: where it can, its fit also gives the smaller ones.
            position = family.pop()
            try:
                fitted = fit(preprocessor, spec, spec.candidates[position])
                if sweep and family:
                    wanted = {spec.candidates[other][spec.traits.sweep]: other for other in (*family, position)}
                    for size, output in sweep(fitted, features, sorted(wanted)):
                        record(wanted[size], fitted, output)
                    family, sweep = [other for other in family if np.isnan(losses[other])], None
                if np.isnan(losses[position]):
                    record(position, fitted, fitted.output(features))
            except BadSettings:
                raise
            except Exception as error:  # any estimator may raise anything, and the other candidates still count
                errors.append(error)
    return losses


def _ridge_losses(data: Dataset, spec: ModelSpec, train: Ints, check: Ints) -> Floats | None:
    penalties = np.array([ridge_penalty(spec, candidate) for candidate in spec.candidates], dtype=np.float64)
    moments = Moments.of(data, train, np.array([0, len(train)]))
    slopes, intercepts, trusted = moments.solve(penalties)
    if not trusted.all():
        return None
    predicted = data.features_of(check) @ slopes.T + intercepts
    if data.base is not None:
        predicted = (predicted - moments.means[0, -1]) * maturity(data, train)
    elif data.floor is not None:
        predicted = np.maximum(predicted, data.floor[check][:, None])
    errors = predicted - learned_labels(data, check)[:, None]
    return np.asarray(np.square(errors).mean(axis=0))


def sweep_families(spec: ModelSpec) -> list[list[int]]:
    """Candidates that differ only in the parameter that one fit can sweep, smallest first."""
    name = spec.traits.sweep
    sizes = [candidate.get(name) for candidate in spec.candidates]
    if not all(type(size) is int and size > 0 for size in sizes):
        return [[position] for position in range(len(sizes))]
    families = defaultdict(list)
    for position in sorted(range(len(sizes)), key=lambda position: spec.candidates[position][name]):
        families[repr({**spec.candidates[position], name: None})].append(position)
    return list(families.values())


def _first_trees(fitted: Fitted, features: Floats, sizes: list[int]) -> Iterator[tuple[int, Floats]]:
    if isinstance(fitted.estimator, LeanForest):
        for size, total in enumerate(fitted.estimator.running_sums(features), start=1):
            if size in sizes:
                yield size, (total if len(fitted.preprocessor.seen_classes) else total[:, 0]) / size


def _first_stages(fitted: Fitted, features: Floats, sizes: list[int]) -> Iterator[tuple[int, Floats]]:
    boosting = fitted.estimator
    staged = boosting.staged_predict_proba if len(fitted.preprocessor.seen_classes) else boosting.staged_predict
    stages, output = staged(features), np.empty(0)
    for size in range(1, sizes[-1] + 1):
        # A model that ended early is the same for any more rounds.
        output = next(stages, output)
        if size in sizes:
            yield size, output


def _nearest_neighbours(fitted: Fitted, features: Floats, sizes: list[int]) -> Iterator[tuple[int, Floats]]:
    if fitted.estimator.weights != "uniform":
        return
    distances, neighbours = fitted.estimator.kneighbors(features)
    targets = fitted.preprocessor.train_target[neighbours]
    if classes := len(fitted.preprocessor.seen_classes):
        targets = targets[:, :, None] == np.arange(classes)
    for size in sizes:
        # Where the last neighbour ties with the next, only a search of its own says which one counts.
        if size == sizes[-1] or (distances[:, size - 1] < distances[:, size]).all():
            yield size, targets[:, :size].mean(axis=1)


_SWEEPS = {"n_estimators": _first_trees, "max_iter": _first_stages, "n_neighbors": _nearest_neighbours}
