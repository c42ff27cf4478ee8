"""One symbol's values in one column, outside the holdout."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Floats, Ints, extremes
from engine.core.lengths import DAY, STEP_UNITS
from engine.data.health.checks import Health
from gui.charts.base import Chart

_MOST_POINTS = 100_000
_MOST_MARKS = 2000
_MOST_SMOOTHED = 2000


@dataclass(frozen=True, eq=False)
class ColumnSeries:
    title: str
    x_label: str
    """Empty for dates."""
    line: tuple[Floats, Floats]
    marks: dict[str, tuple[Floats, Floats]]

    @staticmethod
    def of(health: Health, symbol: int, column: str, names: dict[str, str]) -> "ColumnSeries":
        """`names` has the readable name of each series that has one, by its code."""
        table = health.table
        start, stop = table.bounds[symbol : symbol + 2]
        values = table.frame[column].to_numpy()

        def points(rows: Ints) -> tuple[Floats, Floats]:
            rows = rows[(rows >= start) & (rows < stop) & health.visible[rows]]
            x = rows + 1.0 if table.time is None else table.time[rows] / STEP_UNITS.get(table.step_unit, DAY)
            return x, np.where(np.isfinite(values[rows]), values[rows], np.nan)

        rows = np.arange(start, stop)
        found = {
            "Likely missing code": np.concatenate(
                [rows[:0], *(code.rows.get(column, rows[:0]) for code in health.codes)]
            ),
            "Likely stock split": np.array([jump.row for jump in health.jumps], np.int64),
            "Spike": health.spikes.get(column, rows[:0]),
            "First row after a gap": table.rows_after_gaps,
        }
        marks = {label: (x[:_MOST_MARKS], y[:_MOST_MARKS]) for label, rows in found.items() for x, y in [points(rows)]}
        title = " ".join(filter(None, (names.get(table.symbols[symbol], table.symbols[symbol]), column)))
        sealed = ", without the holdout" * (not health.visible[start:stop].all())
        x, y = points(rows)
        kept = extremes(y, _MOST_POINTS)
        x_label = "Row" if table.time is None else "Step" * table.counts_steps
        return ColumnSeries(title + sealed, x_label, (x[kept], y[kept]), marks)


class SeriesChart(Chart):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Series")
        self.series: ColumnSeries | None = None

    def show_series(self, series: ColumnSeries | None) -> None:
        self.series, self.title = series, series.title if series else ""
        self.redraw()

    def draw(self) -> None:
        series, colours = self.series, self.colours
        if series is None or np.isnan(series.line[1]).all():
            self.message = "There are no values to show outside the holdout."
            return
        (self.x_axis.show_numbers if series.x_label else self.x_axis.show_dates)()
        self.label_axes(series.x_label)
        long = len(series.line[0]) > _MOST_SMOOTHED
        self.add_line(*series.line, colours.accent, smooth=not long).setDownsampling(auto=long, method="peak")
        looks = (colours.warning, "o"), (colours.bad, "d"), (colours.bad, "x"), (colours.muted, "t1")
        for (label, (x, y)), (colour, shape) in zip(series.marks.items(), looks, strict=True):
            if (known := ~np.isnan(y)).any():
                self.add_points(x[known], y[known], colour, label, size=7 if shape == "o" else 12, symbol=shape)
