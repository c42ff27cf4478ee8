"""Gathers rows that nearly repeat each other, such as one patient's visits in a table without a patient column."""

from collections.abc import Iterator

import numpy as np

from engine.core.arrays import Floats, Ints

PART_ROWS = 1500
_FEWEST_ROWS, _FEWEST_CLUSTERS = 40, 12
_GAP, _STRANGERS = 2.5, 10
_LEAST_SILHOUETTE = 0.15


def parts(points: Floats, rows: Ints) -> Iterator[Ints]:
    """Yields the rows in parts of neighbours, each small enough to compare all its pairs. Row order plays no role."""
    if len(rows) <= PART_ROWS:
        yield rows
        return
    # Each cut takes a direction of its own, so that the parts are compact.
    heights = points[rows] @ np.random.default_rng(len(rows)).normal(size=points.shape[1])
    order = np.argsort(heights, kind="stable")
    middle = slice(len(rows) * 2 // 5, len(rows) * 3 // 5)
    cut = middle.start + 1 + int(np.diff(heights[order[middle]]).argmax())
    yield from parts(points, rows[order[:cut]])
    yield from parts(points, rows[order[cut:]])


def clusters(points: Floats) -> tuple[Ints, bool] | None:
    """Returns each point's cluster and whether the clusters are sharply apart, or None if the points form no clumps.

    Ward's tree is cut at a jump in its heights. Without one it is cut somewhat above the best silhouette, since
    clumps that touch are safer joined than cut in two.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist, squareform

    if (count := len(points)) < _FEWEST_ROWS or tie_by_chance(points):
        return None
    distances = pdist(points)
    tree = linkage(distances, "ward")
    heights, step = tree[: count - _FEWEST_CLUSTERS, 2], max(1, count // 200)
    jumps = np.flatnonzero(heights[step:] > _GAP * heights[:-step])
    if len(jumps) and jumps[-1] >= max(4, count // 50):
        return fcluster(tree, heights[jumps[-1]], "distance").astype(np.int64) - 1, True
    square = squareform(distances)
    counts = np.unique(np.geomspace(_FEWEST_CLUSTERS, count // 2, 10).astype(int))
    widths = [_silhouette(square, fcluster(tree, each, "maxclust") - 1) for each in counts]
    if max(widths) < _LEAST_SILHOUETTE:
        return None
    wanted = max(_FEWEST_CLUSTERS, counts[np.argmax(widths)] // 2)
    return fcluster(tree, wanted, "maxclust").astype(np.int64) - 1, False


def all_clusters(points: Floats) -> Ints:
    """Returns every point's cluster. In a part without clumps, each point is a cluster of its own."""
    cluster = np.arange(len(points))
    for part in parts(points, cluster.copy()):
        if found := clusters(points[part]):
            cluster[part] = part[found[0]]
    return np.unique(cluster, return_inverse=True)[1]


def neighbours(points: Floats, cluster: Ints) -> tuple[Ints, Ints, Ints]:
    """Returns the points that share a cluster, each with its nearest neighbour inside and a few outside."""
    from scipy.spatial.distance import cdist

    distances, same = cdist(points, points), cluster[:, None] == cluster
    np.fill_diagonal(distances, np.inf)
    shared = np.flatnonzero(same.sum(axis=1) > 1)
    inside, outside = (np.where(side, distances, np.inf)[shared] for side in (same, ~same))
    strangers = min(_STRANGERS, len(points) // 20 + 1, len(points) - int(np.bincount(cluster).max()))
    return shared, inside.argmin(axis=1), np.argpartition(outside, strangers - 1, axis=1)[:, :strangers]


def tie_by_chance(points: Floats) -> bool:
    """Returns whether the columns have so few values that unrelated rows are often the same."""
    shares = [np.unique(column, return_counts=True)[1] / len(points) for column in points.T]
    return bool(len(points) * np.prod([share @ share for share in shares]) > 0.05)


def _silhouette(distances: Floats, cluster: Ints) -> float:
    """scikit-learn's takes ten times as long, and a second to import."""
    sizes, order, rows = np.bincount(cluster), np.argsort(cluster), np.arange(len(cluster))
    means = np.add.reduceat(distances[order], np.cumsum(sizes) - sizes) / sizes[:, None]
    own = means[cluster, rows] * sizes[cluster] / np.maximum(sizes[cluster] - 1, 1)
    means[cluster, rows] = np.inf
    other = means.min(axis=0)
    with np.errstate(invalid="ignore"):
        return float(np.nan_to_num((other - own) / np.maximum(own, other) * (sizes[cluster] > 1)).mean())
