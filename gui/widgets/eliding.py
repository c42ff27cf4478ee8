"""Shortens a name so that it can still be told from its neighbours."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

BETWEEN_PARTS = " · "


def elided(name: str, metrics: QFontMetrics, width: int) -> str:
    """Fits a name into so many pixels. Each part of one such as `Victoria · Cafes` keeps its start."""
    parts = name.split(BETWEEN_PARTS)
    if len(parts) == 1 or metrics.horizontalAdvance(name) <= width:
        return metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, width)
    width -= (len(parts) - 1) * metrics.horizontalAdvance(BETWEEN_PARTS)
    # What a short part does not need goes to the longer ones.
    for done, at in enumerate(sorted(range(len(parts)), key=lambda at: metrics.horizontalAdvance(parts[at]))):
        parts[at] = metrics.elidedText(parts[at], Qt.TextElideMode.ElideRight, width // (len(parts) - done))
        width -= metrics.horizontalAdvance(parts[at])
    return BETWEEN_PARTS.join(parts)
