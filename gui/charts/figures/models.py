"""Figures of how one model works: its tuning, its features and its need for data."""

import numpy as np

from engine.explain.importance import Importance
from engine.explain.learning import LearningCurve
from engine.scoring.scores import Scores
from engine.scoring.tuning import TuningChoices
from engine.study.titles import model_title
from gui.charts.dots import DotFigure
from gui.charts.figures.wording import ink_of, titled
from gui.charts.xy import Series, XYFigure


def validation_figure(scores: Scores, choices: TuningChoices, parameter: str, symbol: int | None = None) -> XYFigure:
    curve, name = choices.curve(parameter), choices.model.name
    places = np.arange(len(curve.values), dtype=np.float64)
    return XYFigure(
        title=titled(scores.results, f"{model_title(name)}: validation curve", symbol),
        message="" if len(choices.cells) else "No fit has made a choice.",
        series=(Series("", places, curve.excess, ink_of(scores, name), "marked line"),),
        x_title=f"{choices.title(parameter)} (and the share of fits that chose it)",
        y_title="Inner loss above each fit’s best",
        x_names=tuple(f"{value} ({share:.0%})" for value, share in zip(curve.values, curve.chosen, strict=True)),
        percent="y",
        zero_line=True,
    )


def importance_figure(scores: Scores, model: str, found: Importance, symbol: int | None = None) -> DotFigure:
    return DotFigure(
        title=titled(scores.results, f"{model_title(model)}: importance, from {found.basis}", symbol),
        rows=found.features,
        inks=(ink_of(scores, model),) * len(found.features),
        values=found.growth,
        value_title="All fits",
        others=found.by_fit.T,
        other_title="Each fit",
        x_title="Test loss added by shuffling the feature",
        percent=True,
        reference=0.0,
    )


def learning_figure(scores: Scores, model: str, curve: LearningCurve, symbol: int | None = None) -> XYFigure:
    return XYFigure(
        title=titled(scores.results, f"{model_title(model)}: learning curve, from {curve.basis}", symbol),
        series=(Series("", curve.train_rows, curve.skill, ink_of(scores, model), "marked line"),),
        x_title="Training rows in each fit",
        y_title="Skill on the same test rows",
        percent="y",
        zero_line=True,
    )
