"""Axes for charts: numbers, names and dates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QFontMetrics, QPainter

from engine.core.arrays import Floats, Ints
from engine.core.lengths import DAY, HOUR, MINUTE, MONTH, SECOND, STEP_UNITS, WEEK, time_text
from gui.widgets.eliding import elided

_ROOM_FOR_A_DATE = 88
_ROOM_FOR_A_RETURN = 24
_MOST_DECADES = 300
_ROOM_FOR_NAMES = 170, 300
_SHARE_FOR_NAMES = 0.42
_FIRST_MONDAY = 4 * DAY
_FIXED_STEPS = (
    *(factor * 10**power for power in range(6) for factor in (1, 2, 5)),
    *(count * unit for unit in (SECOND, MINUTE) for count in (1, 2, 5, 15, 30)),
    *(count * HOUR for count in (1, 3, 6, 12)),
    *(DAY, 2 * DAY, WEEK, 2 * WEEK),
)
_MONTH_STEPS = (1, 2, 3, 6, *(12 * factor * 10**power for power in range(5) for factor in (1, 2, 5)))

Ticks = list[tuple[float, list[float]]]


def days(times: Ints | int) -> Floats:
    """Where times lie on a date axis. Microseconds themselves are too large for Qt's transforms."""
    return np.asarray(times, dtype=np.float64) / DAY


def date_ticks(first: int, last: int, most: int) -> Ints:
    """About `most` round times, or fewer, from `first` to `last`."""
    least = (last - first) / max(most, 1)
    if step := next((step for step in _FIXED_STEPS if step >= least), 0):
        origin = _FIRST_MONDAY if step >= WEEK else 0
        return np.arange(first + (origin - first) % step, last + 1, step)
    step = next((step for step in _MONTH_STEPS if step * MONTH >= least), _MONTH_STEPS[-1])
    low, high = np.array([first, last]).astype("M8[us]").astype("M8[M]").astype(np.int64)
    months = np.arange(low - (low + 1970 * 12) % step, high + 1, step)
    times = months.astype("M8[M]").astype("M8[us]").astype(np.int64)
    return times[times >= first]


def date_labels(times: Ints) -> list[str]:
    """The shortest labels that tell the times apart. Among times of day, at least one gives the date."""
    moments = times.astype("M8[us]")
    for unit in "YMD":
        if (moments.astype(f"M8[{unit}]") == moments).all():
            return [time_text(time, unit) for time in times]
    unit = "us" if (times % SECOND).any() else "s"
    labels = [time_text(time, unit).split()[1] if time % DAY else time_text(time, "D") for time in times]
    if (times % DAY).all():
        labels[len(times) // 2] = time_text(times[len(times) // 2], unit)
    return labels


def growth_ticks(low: float, high: float, most: float) -> Floats:
    """Returns at most about `most` round returns from `low` to `high`. All are given as log10(1 + return)."""
    low, high = max(low, -_MOST_DECADES), min(high, _MOST_DECADES)
    room = (high - low) / max(most, 1)
    if room <= 0:
        return np.zeros(0)
    if high - low < 0.45:
        # The scale is nearly linear. Its ticks are closest at the top.
        least = 10**high - 10 ** (high - room)
        power = 10 ** np.floor(np.log10(least))
        step = next(factor * power for factor in (1, 2, 2.5, 5, 10) if factor * power >= least)
        ticks: Floats = np.log10(1 + step * np.arange(np.ceil((10**low - 1) / step), (10**high - 1) / step))
        return ticks
    losses = np.log10([0.8, 0.5, 0.2, 0.1, 0.05, 0.01, 0.001, 0.0001])
    gains = np.log10(1 + np.outer(10.0 ** np.arange(-1, high), (2, 5, 10)).ravel())
    kept = [0.0]
    for tick in (*gains, *losses):
        if np.abs(np.array(kept) - tick).min() >= room:
            kept.append(tick)
    return np.array([tick for tick in kept if low <= tick <= high])


def _return_label(share: float) -> str:
    percent = round(100 * share, 6)
    return f"{percent:+,.6g}%" if percent else "0%"


class Axis(pg.AxisItem):  # type: ignore[misc]
    """Shows numbers, until `show_names`, `show_dates` or `show_growth` is called."""

    def __init__(self, side: str) -> None:
        self._names: Sequence[str] | None = None
        self._dates = self._growth = False
        self._widest_name = _ROOM_FOR_NAMES[0]
        super().__init__(side, maxTickLength=4)
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, tickTextOffset=5)
        self.setTickDensity(1.6)

    def show_numbers(self) -> None:
        self._show(None, dates=False)

    def show_dates(self, unit: str = "") -> None:
        """Positions are `days`. No time zone is applied. With a `unit` that counts steps, the labels are steps."""
        self._show(None, dates=unit not in STEP_UNITS)
        self.setScale(DAY / STEP_UNITS.get(unit, DAY))

    def show_growth(self) -> None:
        """Makes it a log axis of returns: positions are log10(1 + return), and labels are percentages."""
        self._show(None, dates=False, growth=True)

    def show_names(self, names: Sequence[str]) -> None:
        """Name i stands at position i. Long names are shortened, and crowded ones thinned out."""
        self._show(names, dates=False)

    def _show(self, names: Sequence[str] | None, dates: bool, growth: bool = False) -> None:
        self._names, self._dates, self._growth = names, dates, growth
        self.setScale(1)
        if self.orientation == "left":
            self.setWidth(None if names is None else self._name_width + 12 + 18 * self.label.isVisible())
        self.update()

    def fit_names(self, chart_width: float) -> None:
        """Lets long names take more room in a wider chart."""
        widest = int(np.clip(chart_width * _SHARE_FOR_NAMES, *_ROOM_FOR_NAMES))
        changed, self._widest_name = widest != self._widest_name, widest
        if changed and self._names is not None:
            self.show_names(self._names)

    @property
    def _name_width(self) -> int:
        longest = sorted(self._names or [""], key=len)[-8:]
        return min(max(map(QFontMetrics(self.font()).horizontalAdvance, longest)) + 2, self._widest_name)

    def tickValues(self, low: float, high: float, size: float) -> Ticks:
        low, high = sorted((low, high))
        if self._dates:
            times = date_ticks(round(low * DAY), round(high * DAY), int(size / _ROOM_FOR_A_DATE))
            return [(1.0, days(times).tolist())]
        if self._growth:
            return [(1.0, growth_ticks(low, high, size / _ROOM_FOR_A_RETURN).tolist())]
        if self._names is None:
            ticks: Ticks = super().tickValues(low, high, size)
            return ticks
        room = QFontMetrics(self.font()).ascent() if self.orientation == "left" else min(self._name_width + 8, 60)
        step = max(1, int(np.ceil(room * (high - low) / max(size, 1))))
        # Names that are thinned out anyway may as well have room.
        step *= 2 if step > 1 and self.orientation == "left" else 1
        first = max(0, int(np.ceil(low / step)) * step)
        return [(step, list(range(first, min(int(high) + 1, len(self._names)), step)))]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._dates:
            times = np.round(np.array(values) * DAY).astype(np.int64)
            # A day count in floating point can be a microsecond out.
            whole = (times + 2) // SECOND * SECOND
            return date_labels(whole if (abs(times - whole) <= 2).all() else times) if values else []
        if self._growth:
            return [_return_label(10**value - 1) for value in values]
        if self._names is None:
            if spacing * scale >= 1 and not self.logMode and all(abs(value) < 1e9 for value in values):
                return [f"{round(value * scale):,}" for value in values]
            return list(super().tickStrings(values, scale, spacing))
        room = self._widest_name
        if self.orientation != "left":
            room = int(self.width() * spacing / abs(self.range[1] - self.range[0])) - 6
        metrics = QFontMetrics(self.font())
        return [elided(self._names[int(value)], metrics, room) for value in values]

    def paint(self, painter: QPainter, *_: Any) -> None:
        # pyqtgraph replays a recording, which comes out at the wrong size on a device with another resolution.
        painter.setFont(self.font())
        if specs := self.generateDrawSpecs(painter):
            self.drawPicture(painter, *specs)
