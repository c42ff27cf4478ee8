"""Telling which rows are alike."""

import numpy as np

from engine.core.arrays import Bools, Floats, Hashes, slices
from engine.data.table import Table

_VALUES_AT_ONCE = 2**17


def row_hashes(values: Floats, salt: int = 0) -> Hashes:
    """Gives a hash of each row. The hashes of parts of a row, made with different salts, can be added."""
    weights = np.random.default_rng(salt).integers(2**63, size=values.shape[1], dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(values), np.uint64)
    for rows in slices(len(values), _VALUES_AT_ONCE // max(values.shape[1], 1) + 1):
        block = values[rows]
        bits = np.where(np.isnan(block), np.inf, block + 0.0).view(np.uint64)
        # Round numbers differ only in their high bits, which a product alone would push out.
        bits = (bits ^ bits >> 32) * weights
        hashes[rows] = (bits ^ bits >> 29) @ weights
    return hashes


def example_hashes(features: Floats, labels: Floats) -> Hashes:
    """Gives a hash of each row's features and label."""
    return row_hashes(features) + row_hashes(labels[:, None], salt=1)


def first_of_their_kind(table: Table, features: Floats, labels: Floats) -> Bools:
    """Gives the rows that repeat no earlier row's features and label."""
    by_time = np.argsort(table.times, kind="stable")
    first = np.zeros(len(table), dtype=bool)
    first[by_time[np.unique(example_hashes(features, labels)[by_time], return_index=True)[1]]] = True
    return first
