"""The rule behind every purge: a row occupies the time from its decision until its label is known."""

from engine.core.arrays import Bools, Ints


def reaches(label_end: Ints, start: Ints | int) -> Bools:
    """Returns which labels are not yet known before `start`, the first time of a test or of the holdout.

    A model that is tested from `start` on may not learn from these rows. Label ends may be in any order.
    """
    return label_end >= start
