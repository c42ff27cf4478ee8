"""Figures of how a model ranks the symbols of a panel."""

from collections.abc import Mapping

import numpy as np

from engine.core.arrays import Floats, extremes
from engine.core.number_text import share_text
from engine.features.labelled import LabelledData
from engine.features.questions import horizon_words
from engine.scoring.curves import MOST_POINTS
from engine.scoring.ranking import CrossSections, Mean, feature_ics
from engine.scoring.scores import Scores
from engine.study.titles import model_title
from gui.charts.axes import days
from gui.charts.dots import DotFigure
from gui.charts.figure import Ink
from gui.charts.figures.wording import ink_of, titled
from gui.charts.xy import Series, XYFigure

_WINDOWS = 20


def ranking_figures(scores: Scores, model: str) -> tuple[str, XYFigure, DotFigure, XYFigure]:
    """A sentence on the model's rank IC, then its IC over time, its outcomes by quantile, and top minus bottom."""
    results, ranking, ink = scores.results, CrossSections(scores).of_model(model), ink_of(scores, model)
    ic, spread = ranking.mean(ranking.ic), ranking.mean(ranking.top_minus_bottom)
    if np.isnan(ic.low):
        message = f"{model_title(model)} does not tell the symbols apart."
        return message, XYFigure(message=message), DotFigure(message=" "), XYFigure(message=" ")

    def over_time(title: str, values: Floats, percent: bool, *more: Series) -> XYFigure:
        kept = extremes(values, MOST_POINTS)
        return XYFigure(
            title=titled(results, title),
            series=(Series("", days(ranking.time[kept]), values[kept], ink), *more),
            dates=True,
            time_unit=results.plan.time_unit,
            percent="y" if percent else "",
            y_title="Sum" if percent else "Rank IC",
            zero_line=True,
        )

    window = max(len(ranking.time) // _WINDOWS, 1)
    count, outcome = ranking.by_quantile.shape[1], "Share of rises" if results.classes else "Return"
    names = ["Bottom", *map(str, range(2, count)), "Top"]
    quantiles = {name: ranking.mean(values) for name, values in zip(names, ranking.by_quantile.T, strict=True)}
    mean_line = Series("Mean", days(ranking.time[[0, -1]]), np.full(2, ic.value), "baseline", "dashed")
    sentence = (
        f"{model_title(model)} has a mean rank IC of {ic.value:z.3f} (90% interval {ic.low:z.3f} to {ic.high:z.3f}). "
        f"Its top symbols are {share_text(abs(spread.value))} {'behind' if spread.value < 0 else 'ahead of'} its "
        f"bottom ones after {horizon_words(results.study, results.info.spacing)}, before costs."
    )
    title = titled(results, f"{outcome} by quantile of prediction")
    return (
        sentence,
        over_time(f"Rank IC, rolling mean of {window:,}", ranking.rolling_ic(window), False, mean_line),
        _dots(title, dict(reversed(quantiles.items())), ink, f"{outcome} above the mean of all symbols", percent=True),
        over_time("Top minus bottom, summed", ranking.cumulative_spread, True),
    )


def feature_ic_figure(scores: Scores, labelled: LabelledData | None) -> DotFigure:
    """Each numeric feature's own rank IC on the test rows, strongest first. It needs the data behind the results."""
    title = titled(scores.results, "Each feature’s own rank IC")
    if labelled is None:
        return DotFigure(title=title, message="Run the study again to see its features here.")
    if not (means := feature_ics(scores, labelled)):
        return DotFigure(title=title, message="No feature differs between symbols.")
    return _dots(title, means, "accent", "Rank IC")


def _dots(title: str, means: Mapping[str, Mean], ink: Ink, x_title: str, percent: bool = False) -> DotFigure:
    return DotFigure(
        title=title,
        rows=tuple(means),
        inks=(ink,) * len(means),
        values=np.array([mean.value for mean in means.values()]),
        value_title="Mean",
        spans=np.array([(mean.low, mean.high) for mean in means.values()]),
        span_title="90% interval",
        x_title=x_title,
        percent=percent,
        reference=0.0,
    )
