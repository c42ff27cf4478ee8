"""Figures of one model's test predictions. A symbol or fold of None means all of them."""

import numpy as np

from engine.core.arrays import Floats, Ints, ratio
from engine.features.questions import QUESTION_WORDS, question_of
from engine.results.results import Results, Status
from engine.scoring import curves
from engine.scoring.examples import telling_series
from engine.scoring.scores import Scores
from engine.scoring.tables import trouble
from engine.study.titles import model_title, model_words
from gui.charts.axes import days
from gui.charts.figures.wording import ink_of, titled
from gui.charts.heat_map import HeatFigure
from gui.charts.xy import Series, XYFigure

_MOST_CLASS_CURVES = 8
_DIAGONAL = np.array([0.0, 1.0])


def why_empty(results: Results, model: str, symbol: int | None, fold: int | None) -> str:
    """Why the model has no predictions there, or "" if it has some."""
    word, sentence = trouble(results, results.model(model), np.flatnonzero(curves.chosen_cells(results, symbol, fold)))
    return f"{model_title(model)} has no predictions here. {sentence}" if word else ""


def forecast_figures(
    scores: Scores, model: str, symbol: int | None = None, fold: int | None = None
) -> tuple[XYFigure, XYFigure]:
    """Predicted against actual, and the residuals. Symbols differ in unit, so of all it shows a typical one."""
    results = scores.results
    if message := why_empty(results, model, symbol, fold):
        return XYFigure(message=message), XYFigure(message=message)
    if symbol is None:
        predicted = curves.chosen_cells(results, None, fold) & (results.model(model).status == Status.OK)
        candidates, typical = results.symbol_of_cell[predicted], next(iter(telling_series(scores, model).values()))
        symbol = typical if typical in candidates else int(candidates[0])
    found = curves.forecasts(results, model, symbol, fold)
    # The actual values already have the baselines' grey.
    ink = "accent" if model in scores.baselines else ink_of(scores, model)
    titles = [
        titled(results, f"{model_title(model)}: {what}", symbol, fold) for what in ("predicted and actual", "residuals")
    ]
    if not results.plan.timed:
        ends = np.array([found.actual.min(), found.actual.max()])
        points = Series("", found.predicted, found.actual, ink, "points")
        perfect = Series("Perfect prediction", ends, ends, "baseline", "dashed")
        misses = Series("", found.predicted, found.residual, ink, "points")
        return (
            XYFigure(title=titles[0], series=(perfect, points), x_title="Predicted", y_title="Actual"),
            XYFigure(
                title=titles[1], series=(misses,), x_title="Predicted", y_title="Actual − predicted", zero_line=True
            ),
        )

    def broken(values: Floats) -> Floats:
        return np.insert(values, np.flatnonzero(np.diff(found.stretch)) + 1, np.nan)

    times = broken(days(found.time))
    lines = (
        Series("Actual", times, broken(found.actual), "baseline"),
        Series("Predicted", times, broken(found.predicted), ink),
    )
    misses = Series("", days(found.time), found.residual, ink, "points")
    return (
        XYFigure(title=titles[0], series=lines, dates=True, time_unit=results.plan.time_unit),
        XYFigure(
            title=titles[1],
            series=(misses,),
            y_title="Actual − predicted",
            dates=True,
            time_unit=results.plan.time_unit,
            zero_line=True,
        ),
    )


def gain_figure(scores: Scores, model: str, symbol: int | None = None, fold: int | None = None) -> XYFigure:
    results = scores.results
    if message := why_empty(results, model, symbol, fold):
        return XYFigure(message=message)
    gain = curves.running_gain(scores, model, curves.chosen_cells(results, symbol, fold))
    several = QUESTION_WORDS[question_of(results.study)].series_plural
    timed, whose = results.plan.timed, f" · all {several}" * (scores.is_panel and symbol is None)
    return XYFigure(
        title=titled(
            results, f"{model_title(model)}: running gain over {model_words(gain.baseline)}{whose}", symbol, fold
        ),
        message="" if len(gain.gain) else "The gain is undefined here: no ranked rows, or a faultless baseline.",
        series=(
            Series(
                "",
                days(gain.time) if timed else gain.time.astype(np.float64),
                gain.gain,
                ink_of(scores, model),
            ),
        ),
        x_title="" if timed else "Row",
        y_title="Skill so far",
        dates=timed,
        time_unit=results.plan.time_unit,
        percent="y",
        zero_line=True,
    )


def confusion_figure(scores: Scores, model: str, symbol: int | None = None, fold: int | None = None) -> HeatFigure:
    results = scores.results
    if message := why_empty(results, model, symbol, fold):
        return HeatFigure(message=message)
    counts = scores.confusion(model, curves.chosen_cells(results, symbol, fold))
    title = titled(results, f"{model_title(model)}: confusion matrix", symbol, fold)
    repeats = " (a row counts once for each test of it)" * bool(counts.sum() > results.info.usable_rows)
    return counts_figure(title, counts, results.classes, f"Predicted{repeats}")


def counts_figure(title: str, counts: Ints, classes: tuple[str, ...], column_title: str) -> HeatFigure:
    """Draws a confusion matrix from counts with the actual classes in rows."""
    shares = ratio(counts.astype(np.float64), counts.sum(axis=1, keepdims=True))
    return HeatFigure(
        title=title,
        rows=classes,
        columns=classes,
        goodness=np.where(np.eye(len(counts), dtype=bool), shares, -shares),
        text=lambda row, column: f"{counts[row, column]:,}",
        row_title="Actual",
        column_title=column_title,
        good_title="Right",
        bad_title="Wrong",
    )


def probability_figures(
    scores: Scores, model: str, symbol: int | None = None, fold: int | None = None
) -> tuple[XYFigure, XYFigure]:
    """The ROC curve and the calibration curve."""
    results = scores.results
    if message := why_empty(results, model, symbol, fold):
        return XYFigure(message=message), XYFigure(message=message)
    classes = curves.class_probabilities(results, model, curves.chosen_cells(results, symbol, fold), _MOST_CLASS_CURVES)
    rocs, calibrations = [], []
    for place, (code, rows) in enumerate(classes.items()):
        name, ink = results.classes[code], ink_of(scores, model) if len(classes) == 1 else place
        if roc := curves.roc(*rows):
            rocs.append(Series(f"{name} (AUC {roc.area:.3f})", roc.false_alarms, roc.found, ink))
        calibrations.append(Series(name, *curves.calibration(*rows), ink, "marked line"))
    drawn = np.concatenate([values for series in calibrations for values in (series.x, series.y)])
    ends = np.array([drawn.min(), drawn.max()])
    return (
        XYFigure(
            title=titled(results, "ROC curve", symbol, fold),
            message="" if rocs else "Undefined: these rows are all of one class.",
            series=(Series("Chance", _DIAGONAL, _DIAGONAL, "baseline", "dashed"), *rocs),
            x_title="False alarms",
            y_title="Found",
            percent="xy",
        ),
        XYFigure(
            title=titled(results, "Calibration", symbol, fold),
            series=(Series("Perfect", ends, ends, "baseline", "dashed"), *calibrations),
            x_title="Predicted probability",
            y_title="Observed",
            percent="xy",
        ),
    )
