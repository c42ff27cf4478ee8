"""Keeps groups apart on time data, so that every test is on subjects or symbols that the model has not seen."""

import numpy as np

from engine.core.arrays import Codes, Ints
from engine.splits.plan import Role
from engine.splits.segments import Segments


def separate_groups(zone: Segments, roles: Codes, groups: Ints, parts: int, seed: int) -> tuple[Segments, Codes]:
    """Returns the stretches and roles that are left once no group is both trained on and tested in a fold.

    The groups are dealt into `parts`, which take turns. A group with rows on both sides of a fold keeps its test rows
    if it is its part's turn, and its training rows otherwise. A symbol that loses all its training rows keeps them as
    its history, for the baselines.
    """
    pieces, owner = zone.cut_at(np.flatnonzero(np.diff(groups)) + 1)
    roles, group, count = roles[owner], groups[pieces.start], int(groups.max()) + 1
    parts, folds = min(parts, count), int(pieces.fold.max(initial=0)) + 1
    turn = np.random.default_rng(seed).permutation(count)[group] % parts == pieces.fold % parts
    key, trains, tests = pieces.fold * count + group, roles == Role.TRAIN, roles == Role.TEST
    shared = np.isin(key, key[trains]) & np.isin(key, key[tests])
    dropped = shared & np.where(turn, trains, tests)
    if (pieces.symbol != pieces.symbol[:1]).any():
        cell = pieces.symbol * folds + pieces.fold
        history = dropped & trains & ~np.isin(cell, cell[trains & ~dropped])
        roles[history], dropped[history] = Role.HISTORY, False
    return pieces.chosen(~dropped), roles[~dropped]
