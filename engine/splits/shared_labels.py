"""Tests whether rows that are alike also share their labels. Each test reads only the `unsealed` rows."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.data.identifiers import subject_codes
from engine.data.roles import is_text
from engine.data.table import column_values
from engine.splits import ordering, similar
from engine.splits.encoding import EXAMINED_ROWS, MOST_LEVELS, encoded
from engine.splits.likeness import Likeness
from engine.splits.neighbourhoods import only_nearest_agree

_FEWEST_PAIRS, _CLUSTERS_PER_CLASS = 10, 3
_Z, _LEAST_AGREEMENT, _MOST_COPIES = 2.33, 0.35, 10


def within_identifier(likeness: Likeness, unsealed: Bools, column: str, is_named: bool) -> bool:
    """Returns whether a subject's rows agree while the next number up is a stranger, as it is not with an age."""
    table, codes = likeness.table, subject_codes(likeness.table, column)
    levels = int(codes.max()) + 1
    rows = np.flatnonzero(unsealed & (codes >= 0))[: 10 * EXAMINED_ROWS]
    rows = rows[np.argsort(codes[rows], kind="stable")]
    codes = codes[rows]
    own = np.flatnonzero(codes[1:] == codes[:-1])
    # Both partners are the next in the file, or rows that are alike by being near would pass for one subject's.
    places = codes * len(table) + rows
    following = np.searchsorted(places, places[own] + len(table)) % max(len(rows), 1)
    inside, outside = _agreement(_labels(likeness, rows), codes, own, own + 1, following[:, None])
    # The fewer the values and the more rows each has, the more it looks like an ordinary category.
    least = 0.0 if is_named or levels > 50 else 0.5 if len(table) <= 30 * levels else 0.9
    return inside > least and outside < inside / 2


def within_traits(likeness: Likeness, unsealed: Bools) -> bool:
    """Returns whether rows with the same traits agree far more than rows with nearly the same."""
    rows = likeness.first[unsealed[likeness.first]]
    # Whole subjects are sampled, and from all over, so that each has its partners and fair strangers.
    subject = np.unique(likeness.subjects[rows], return_inverse=True)[1]
    kept = subject % (len(rows) // similar.PART_ROWS + 1) == 0
    rows, subject = rows[kept], subject[kept]
    if len(np.unique(subject)) < 2:
        return False
    partners = similar.neighbours(encoded(likeness.table, likeness.traits, rows), subject)
    inside, outside = _agreement(_labels(likeness, rows), subject, *partners)
    return outside < inside / 2 and inside - outside > _LEAST_AGREEMENT / 2


def within_clusters(likeness: Likeness, unsealed: Bools) -> bool:
    """Returns whether the rows of a clump agree far more than they do with their other neighbours."""
    assert likeness.part_clusters
    part, (cluster, sharp) = likeness.part, likeness.part_clusters
    rows, cluster = part[unsealed[part]], cluster[unsealed[part]]
    labels, count = _labels(likeness, rows), len(np.unique(cluster))
    # Classes that lie well apart are clumps too, and are just what a model should find.
    if count < 2 or count < _CLUSTERS_PER_CLASS * _count_classes(likeness, rows):
        return False
    inside, outside = _agreement(labels, cluster, *similar.neighbours(likeness.points[rows], cluster))
    copies = sharp and len(rows) <= _MOST_COPIES * count
    remembered = outside < 0.4 * inside and (copies or inside - outside > _LEAST_AGREEMENT)
    return remembered or (copies and 1 - inside < (1 - outside) / 2)


def within_neighbourhoods(likeness: Likeness, unsealed: Bools, groups: Ints | None = None) -> bool:
    """Returns whether labels agree among the nearest rows only. With `groups`, one row stands for each."""
    rows = likeness.part[unsealed[likeness.part]]
    if groups is not None:
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
    points, labels = likeness.points, _labels(likeness, rows)
    return only_nearest_agree(points[rows], labels, _count_classes(likeness, rows), points[likeness.part])


def rows_of_memory(likeness: Likeness, unsealed: Bools) -> int:
    """Returns over how many rows of the table, all its series together, the labels depend on each other, or 0."""
    rows = likeness.order.first()
    rows = rows[unsealed[rows]]
    memory = ordering.memory(encoded(likeness.table, likeness.columns, rows), _labels(likeness, rows))
    return memory * len(np.unique(likeness.order.series[rows]))


def _labels(likeness: Likeness, rows: Ints) -> Floats:
    return encoded(likeness.table, (likeness.target,), rows)


def _count_classes(likeness: Likeness, rows: Ints) -> int:
    """0 for a target that is a quantity."""
    distinct = len(np.unique(column_values(likeness.table, likeness.target)[rows]))
    return distinct if is_text(likeness.table, likeness.target) or distinct <= MOST_LEVELS else 0


def _agreement(labels: Floats, group: Ints, rows: Ints, inside: Ints, outside: Ints) -> tuple[float, float]:
    """How well a row's label agrees with a partner's in its group and with some outside it, as correlations.

    Both are 0 unless the first is higher beyond chance.
    """
    if len(rows) < _FEWEST_PAIRS:
        return 0.0, 0.0
    own = labels[rows, None]
    near, far = (1 - np.square(own - labels[at]).sum(axis=2).mean(axis=1) / 2 for at in (inside[:, None], outside))
    gain = near - far
    error = np.linalg.norm(np.bincount(group[rows], gain - gain.mean()))
    return (float(near.mean()), float(far.mean())) if gain.sum() > _Z * error else (0.0, 0.0)
