"""Figures for a planner: a series with its forecasts and their fan, and scores by horizon."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.core.lengths import time_text
from engine.scoring.accuracy import Fan
from engine.scoring.scores import Scores
from engine.study.titles import model_title
from gui.charts.axes import days
from gui.charts.figures.wording import ink_of, titled
from gui.charts.xy import Band, Series, XYFigure

MEASURES_NOTE = (
    "WAPE is all errors as a share of all actual values, and bias how far the forecasts run high or low. "
    "A MASE below 1 is better than repeating last season was in training."
)
_BY_HORIZON = {
    "skill": ("Skill by horizon", "Skill"),
    "wape": ("Error by horizon", "WAPE"),
    "mae": ("Error by horizon", "Mean absolute error"),
    "coverage": ("Coverage of the 90% intervals", "Inside"),
    "rank_ic": ("Rank IC by horizon", "Rank IC"),
}


def fan_figure(scores: Scores, model: str, symbol: int, fan: Fan | None) -> XYFigure:
    """A series' history, with a model's forecasts and their 90% interval on the dates that they are for."""
    results, ink = scores.results, "accent" if model in scores.baselines else ink_of(scores, model)
    name = results.series_titles[symbol] if scores.is_panel else f"{results.study.target.column}: forecast and actual"
    if fan is None:
        return XYFigure(title=name, message=f"{model_title(model)} has no test forecast for this series.")
    when, ahead = time_text(fan.origins[fan.origin], results.plan.time_unit), days(fan.time)
    made = f"from {when}" if results.horizons else f"up to {when}"
    return XYFigure(
        title=titled(results, name),
        series=(
            Series("Actual", days(fan.history_time), fan.history, "text"),
            Series(
                f"{model_title(model)}, {made}",
                ahead,
                fan.predicted,
                ink,
                "marked line" if results.horizons else "line",
            ),
        ),
        bands=(Band("90% interval", ahead, fan.interval[:, 0], fan.interval[:, 1], ink),),
        dates=True,
        time_unit=results.plan.time_unit,
        y_title=results.study.target.column,
    )


def charted_models(scores: Scores) -> list[str]:
    """The study's models and the best baseline."""
    return [*scores.ranked, scores.best_baseline]


def horizon_figures(scores: Scores, table: pd.DataFrame) -> Sequence[XYFigure]:
    """Takes a `horizon_table`, and gives a figure for each of its measures that has values."""
    ahead = list(dict.fromkeys(table["ahead"]))
    numbers, units = zip(*(words.split(" ", 1) for words in ahead), strict=True)
    one_unit = len({unit.removesuffix("s") for unit in units}) == 1
    places, figures = np.arange(len(ahead), dtype=np.float64), []
    for measure, (title, y_title) in _BY_HORIZON.items():
        if measure in table and table[measure].notna().any():
            lines = [
                Series(
                    model_title(str(name)), places, own[measure].to_numpy(), ink_of(scores, str(name)), "marked line"
                )
                for name, own in table.groupby("model", sort=False)
                if not (measure == "skill" and name in scores.baselines)
            ]
            aim = Series("", places[[0, -1]], np.full(2, 0.9), "muted", "dashed")
            figures.append(
                XYFigure(
                    title=titled(scores.results, title),
                    series=(*lines, *[aim] * (measure == "coverage")),
                    x_names=tuple(numbers if one_unit else ahead),
                    x_title=f"{units[-1].capitalize()} ahead" if one_unit else "Ahead",
                    y_title=y_title,
                    percent="" if measure in ("rank_ic", "mae") else "y",
                    y_covers=(0.8, 1.0) if measure == "coverage" else (),
                    zero_line=measure in ("skill", "rank_ic"),
                )
            )
    return figures
