"""Subjects whose rows are only loosely alike. They form no clumps, but a row's outcome is echoed by its nearest rows.

A real effect of the features reaches further than that, so whole neighbourhoods can be tested without losing it.
"""

import numpy as np

from engine.core.arrays import Floats, Ints, slices
from engine.splits.similar import PART_ROWS, tie_by_chance

_FEWEST_ROWS = 100
_FEWEST, _MOST, _ROWS_EACH = 20, 64, 400
_NEAREST = (3, 8, 20)
_Z, _MOST_REACH = 2.5, 0.25
_FAINT, _FEW_COLUMNS = 0.35, 3
_LEAST_CROWDING, _SHUFFLES = 0.15, 3
_ROWS_AT_ONCE = 100_000


def can_form(points: Floats) -> bool:
    """Returns whether there are enough points, with enough different values, for nearness to mean anything."""
    return len(points) >= _FEWEST_ROWS and not tie_by_chance(points)


def neighbourhoods(points: Floats) -> Ints:
    """Returns each point's neighbourhood: the nearest centre of Ward's clusters in a sample, whatever the order."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.cluster.vq import vq

    heights = points @ np.random.default_rng(0).normal(size=points.shape[1])
    sample = points[np.argsort(heights)[:: len(points) // PART_ROWS + 1]]
    cluster = fcluster(linkage(sample, "ward"), np.clip(len(points) // _ROWS_EACH, _FEWEST, _MOST), "maxclust")
    centres = np.array([sample[cluster == each].mean(axis=0) for each in np.unique(cluster)])
    nearest = [vq(points[rows], centres)[0] for rows in slices(len(points), _ROWS_AT_ONCE)]
    return np.concatenate(nearest).astype(np.int64)


def only_nearest_agree(points: Floats, labels: Floats, classes: int, all_points: Floats) -> bool:
    """Returns whether standardised labels agree with those of the nearest points, and hardly with any further off.

    `all_points` has the sealed ones too, without whose neighbourhoods any table would look crowded.
    """
    if (count := len(points)) < _FEWEST_ROWS // 2:
        return False
    # With many classes, each has few rows, and a real effect reaches no further than those.
    distances, ring = _distances(points), max(count // max(12, 4 * classes), _NEAREST[0])
    agreement = np.take_along_axis(labels @ labels.T, distances.argsort(axis=1)[:, : 2 * ring], axis=1)
    closest, far = agreement[:, : _NEAREST[0]].mean(), max(agreement[:, ring:].mean(), 0)
    near = (agreement[:, :k].mean(axis=1) for k in _NEAREST if k <= ring)
    # Most neighbours are mutual, so most pairs are counted twice.
    if not any(each.mean() - 2 * far > _Z * each.std() / np.sqrt(0.6 * count) for each in near):
        return False
    if far > _MOST_REACH * closest or (interaction := _best_interaction(points, labels)) > closest / 2:
        return False
    # In many columns, rows are too sparse for a fine pattern to show as faint agreement.
    if closest < _FAINT and points.shape[1] > _FEW_COLUMNS and interaction < closest / 3:
        return True
    # Else subjects must stand apart. Among evenly spread points, agreement is a fine pattern and is real.
    if (crowding := _crowding(all_points)) < _LEAST_CROWDING:
        return False
    # Columns that are merely correlated crowd too, but their principal components do not.
    return _crowding(all_points @ np.linalg.eigh(np.atleast_2d(np.cov(all_points.T)))[1]) > crowding / 4


def _best_interaction(points: Floats, labels: Floats) -> float:
    """The highest R² of a product of two columns. That effect is real, though its reach may be short."""
    points = points - points.mean(axis=0)
    spread = np.square(points).T @ np.square(points) - np.square(points.T @ points) / len(points)
    explained = sum(np.square((points.T * label) @ points) for label in labels.T)
    return float((explained / np.maximum(spread, 1e-9)).max() / len(points))


def _distances(points: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    distances: Floats = cdist(points, points)
    np.fill_diagonal(distances, np.inf)
    return distances


def _crowding(points: Floats) -> float:
    """How much nearer the nearest points are than with the columns shuffled, in deviations of the log distance."""
    draws = np.random.default_rng(0)
    own = np.partition(_distances(points), 2)[:, :3]
    chance = np.vstack([np.partition(_distances(draws.permuted(points, axis=0)), 2)[:, :3] for _ in range(_SHUFFLES)])
    # Without a floor, a few rows that are equal by chance would make up most of the deviation.
    floor = 0.1 * chance.mean() + 1e-9
    own, chance = np.log(own + floor).mean(axis=1), np.log(chance + floor).mean(axis=1)
    return float((chance.mean() - own.mean()) / max(chance.std(), 1e-9))
