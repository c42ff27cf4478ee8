"""The first terms of a discrete cosine transform, without the cost of all the others."""

import numpy as np

from engine.core.arrays import Floats

_LONG, _SHORTEST_BLOCK = 50_000, 24
_POWERS = 13
"""A wave turns by at most π/8 from a block's middle, so that a Taylor series of this length is exact to rounding."""


def slowest_cosines(series: Floats, count: int) -> Floats:
    """Gives the terms 1 to `count` of a series' orthonormal DCT-II.

    A long series is first reduced to a few moments of each block, which Bluestein's algorithm then sums.
    """
    from scipy import fft

    if len(series) < _LONG or (size := len(series) // (4 * count)) < _SHORTEST_BLOCK:
        return np.asarray(fft.dct(series, norm="ortho")[1 : count + 1])
    blocks = np.pad(series - series.mean(), (0, -len(series) % size)).reshape(-1, size)
    moments = (blocks @ np.vander((np.arange(size) + 0.5) / size - 0.5, _POWERS, increasing=True)).T
    turn, waves, at = np.pi * size / len(series), np.arange(1, count + 1), np.arange(len(blocks))
    length = fft.next_fast_len(len(blocks) + count)
    chirp = np.exp(0.5j * turn * np.square(np.arange(length) - len(blocks) + 1))
    spectrum = fft.fft(moments * np.exp(-0.5j * turn * np.square(at)), length) * fft.fft(chirp)
    sums = fft.ifft(spectrum)[:, len(blocks) - 1 + waves]
    taylor = np.cumprod([np.ones(count), *(-1j * turn * waves / power for power in range(1, _POWERS))], axis=0)
    terms = (sums * taylor).sum(axis=0) * np.exp(-0.5j * turn * waves * (waves + 1))
    return np.asarray(terms.real * np.sqrt(2 / len(series)))
