import numpy as np
import pytest
from scipy.fft import dct

from engine.scoring.cosines import slowest_cosines


@pytest.mark.parametrize(
    ("length", "count"), [(1, 1), (50, 5), (50_000, 1), (60_001, 10), (96_000, 1000), (200_003, 1368)]
)
def test_the_slowest_cosines_are_those_of_the_whole_transform(length, count):
    series = 5 + np.random.default_rng(length).standard_t(3, length) + np.linspace(0, 1, length)
    expected = dct(series, norm="ortho")[1 : count + 1]
    np.testing.assert_allclose(slowest_cosines(series, count), expected, rtol=1e-9, atol=1e-9)
