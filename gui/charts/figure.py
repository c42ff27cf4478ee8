"""What a chart shows, as plain data that any thread can make, and the chart that shows it."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.core.number_text import format_number, share_text
from gui.charts.base import Chart

Ink = int | str
"""A position among the series colours, or the name of one of the theme's `Colours`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Figure:
    title: str = ""
    message: str = ""
    """Why there is nothing to draw."""


F = TypeVar("F", bound=Figure)


class FigureChart(Chart, Generic[F]):
    """For the PDF: `XYChart(figure, light=True).paint_onto(painter, rectangle)`."""

    def __init__(self, figure: F | None = None, light: bool = False) -> None:
        super().__init__(light=light)
        self.figure: F | None = None
        self.prepare()
        self.show_figure(figure)

    def prepare(self) -> None:
        """Sets the plot up, once."""

    def draw_figure(self, figure: F) -> None:
        raise NotImplementedError

    def show_figure(self, figure: F | None) -> None:
        self.figure, self.title = figure, figure.title if figure else ""
        self.setAccessibleName(self.title or "Chart")
        self.redraw()

    def draw(self) -> None:
        figure = self.figure
        for side in ("left", "bottom"):
            self.plot.showAxis(side, figure is not None and not figure.message)
        if figure and not figure.message:
            self.draw_figure(figure)
        elif figure:
            self.message = figure.message

    def colour(self, ink: Ink) -> str:
        return self.colours.series(ink) if isinstance(ink, int) else str(getattr(self.colours, ink))


def value_text(value: float, percent: bool) -> str:
    return share_text(value) if percent else format_number(value)


def axis_title(title: str, percent: bool) -> str:
    return f"{title} (%)" if percent and title else title
