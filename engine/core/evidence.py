"""The small charts of findings and previews."""

import numpy as np

from engine.core.arrays import Floats
from engine.core.findings import Evidence

_MOST_POINTS = 300


def scatter(x_label: str, y_label: str, x: Floats, y: Floats) -> Evidence:
    known = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    shown = known[:: len(known) // _MOST_POINTS + 1]
    return Evidence("scatter", x_label, y_label, tuple(x[shown].tolist()), tuple(y[shown].tolist()))


def bars(x_label: str, y_label: str, heights: dict[str, float]) -> Evidence:
    places = tuple(map(float, range(len(heights))))
    return Evidence("bars", x_label, y_label, places, tuple(map(float, heights.values())), tuple(heights))
