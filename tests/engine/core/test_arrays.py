from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.core.arrays import covered, extremes, last_where, outline, spread_over


@given(st.integers(0, 999), st.integers(1, 3000))
def test_thinning_keeps_the_ends_and_the_extremes(seed, rows):
    values = np.random.default_rng(seed).normal(size=rows)
    kept = extremes(values, 100)
    assert len(kept) <= 102 and {0, rows - 1, values.argmin(), values.argmax()} <= set(kept) <= set(range(rows))


def test_thinning_keeps_a_spike_among_unknown_values():
    values = np.full(1000, np.nan)
    values[[501, 502, 503]] = 0, 9, -9
    assert {502, 503} <= set(extremes(values, 100))


def test_an_outline_keeps_each_break_and_a_spike_just_before_the_end():
    values = np.ones(1013)
    values[[500, 1010]] = np.nan, 9
    kept = outline(values, 100)
    assert len(kept) <= 105 and {0, 499, 500, 501, 1010, 1012} <= set(kept)


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)).map(sorted)))
def test_covered_is_the_union_of_the_ranges(ranges):
    starts, stops = np.array(ranges, dtype=np.int64).reshape(-1, 2).T
    assert set(np.flatnonzero(covered(starts, stops, 20))) == {at for pair in ranges for at in range(*pair)}


def test_the_last_flagged_position():
    assert last_where(np.array([False, True, False, False, True])).tolist() == [-1, 1, 1, 1, 4]


@given(st.lists(st.integers(0, 12), max_size=12), st.integers(1, 9))
def test_spreading_in_pieces_equals_repeating(sizes, piece):
    values = np.arange(2 * len(sizes)).reshape(-1, 2)
    with patch("engine.core.arrays._REPEATED_AT_ONCE", piece):
        spread = spread_over(values, np.cumsum([0, *sizes]))
    assert np.array_equal(spread, np.repeat(values, sizes, axis=0))
