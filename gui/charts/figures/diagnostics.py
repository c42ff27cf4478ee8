"""Figures of a model's segments, of drift, and of coefficients."""

import numpy as np
import pandas as pd

from engine.core.stability import MODERATE, Shift
from engine.explain.coefficients import Coefficients
from engine.explain.drift import overall_shifts
from engine.results.results import Results
from engine.scoring.scores import Scores
from engine.scoring.segmenting import SERIES
from engine.scoring.segments import is_worse, segment_names
from engine.study.titles import model_title
from gui.charts.dots import DotFigure
from gui.charts.figures.wording import ink_of, titled

PSI_NOTE = (
    "A PSI above 0.1 is customarily a moderate shift, and above 0.25 a large one, but small tests reach those by "
    "chance. ▲ marks the shifts that chance does not explain. A model that overfits shifts its own score."
)


def named_segments(results: Results, lines: pd.DataFrame) -> pd.DataFrame:
    """Gives lines of a `Breakdown` with each series under its readable name."""
    titles = dict(zip(results.plan.symbols, results.series_titles, strict=True))
    return lines.assign(segment=lines["segment"].mask(lines["column"] == SERIES, lines["segment"].map(titles)))


def segments_figure(scores: Scores, model: str, lines: pd.DataFrame, column: str | None = None) -> DotFigure:
    """Draws lines of a `Breakdown`: those of one column or, with None, the weakest of all columns."""
    names, worse = segment_names(lines) if column is None else lines["segment"], is_worse(lines)
    return DotFigure(
        title=titled(
            scores.results,
            f"{model_title(model)}: {'its weakest segments' if column is None else f'skill by {column}'}",
        ),
        message="" if lines["skill"].notna().any() else "There is no segment to show.",
        rows=tuple(f"▼ {name}" if marked else name for name, marked in zip(names, worse, strict=True)),
        inks=tuple("bad" if marked else ink_of(scores, model) for marked in worse),
        values=lines["skill"].to_numpy(),
        value_title="Skill",
        spans=lines[["low", "high"]].to_numpy(),
        span_title="90% interval",
        x_title="Skill",
        percent=True,
        reference=0.0,
    )


def drift_figure(scores: Scores, model: str, shifts: dict[str, list[Shift]], most: int | None = None) -> DotFigure:
    """Draws the PSI of the score and of each feature, largest first."""
    overall = dict(list(overall_shifts(scores.results, shifts).items())[:most])
    return DotFigure(
        title=titled(scores.results, f"{model_title(model)}: drift from training to test"),
        message="" if overall else "There is no feature or score to compare.",
        rows=tuple(f"▲ {name}" if shift.size else name for name, shift in overall.items()),
        inks=tuple("bad" if shift.size else ink_of(scores, model) for shift in overall.values()),
        values=np.array([shift.psi for shift in overall.values()]),
        value_title="Latest fold" if scores.results.plan.timed else "Mean",
        others=np.array([[shift.psi for shift in shifts[name]] for name in overall]),
        other_title="Each fold",
        x_title="Population stability index (PSI)",
        reference=MODERATE,
    )


def coefficients_figure(
    scores: Scores, model: str, found: Coefficients, symbol: int | None = None, most: int | None = None
) -> DotFigure:
    """Draws each term's mean coefficient among those of the single fits, largest first."""
    by_fit = found.by_fit[:most]
    return DotFigure(
        title=titled(scores.results, f"{model_title(model)}: coefficients, from {found.basis}", symbol),
        rows=tuple(by_fit.index),
        inks=(ink_of(scores, model),) * len(by_fit),
        values=by_fit.mean(axis=1).to_numpy(),
        value_title="Mean",
        others=by_fit.to_numpy(),
        other_title="Each fit",
        x_title=found.unit,
        reference=0.0,
    )
