"""Figures of decisions on cases, and of how a model ranks them."""

import numpy as np

from engine.core.arrays import Floats, ratio
from engine.scoring.decisions import Decisions, RankedCases
from engine.scoring.scores import Scores
from engine.study.titles import model_title
from gui.charts.figures.predictions import counts_figure
from gui.charts.figures.wording import ink_of, titled
from gui.charts.heat_map import HeatFigure
from gui.charts.xy import Series, XYFigure

_POINTS = 400
_ENDS = np.array([0.0, 1.0])


def decision_figures(
    scores: Scores, model: str, ranked: RankedCases, decisions: Decisions
) -> tuple[HeatFigure, XYFigure, XYFigure]:
    """Gives the confusion matrix, the gain at each threshold, and precision against recall, with the rule marked."""
    results, ink, positive = scores.results, ink_of(scores, model), decisions.rule.positive
    thresholds = ranked.thresholds(_POINTS)
    false_alarms, found = ranked.flagged(thresholds).astype(np.float64)
    gains = ranked.gains(thresholds, decisions.settings)

    def chosen(x: float, y: float) -> Series:
        return Series("Chosen", np.array([x]), np.array([y]), "text", "points")

    # Heavy losses at far thresholds would flatten the part that matters.
    floor = min(-max(gains.max(), 0.2 * min(decisions.blanket_costs)), decisions.gain)
    shown: Floats = np.where(gains >= floor, gains, np.nan)
    return (
        counts_figure(titled(results, "Confusion matrix"), decisions.counts, results.classes, "Decided"),
        XYFigure(
            title=titled(results, "Gain over using no model"),
            series=(
                Series(model_title(model), 100 * thresholds, shown, ink),
                chosen(100 * decisions.rule.threshold, decisions.gain),
            ),
            x_title="Threshold (%)",
            y_title="Gain",
            zero_line=True,
        ),
        XYFigure(
            title=titled(results, f"Precision and recall of “{positive}”"),
            series=(
                Series("Chance", _ENDS, np.full(2, ranked.members / ranked.rows), "baseline", "dashed"),
                Series(model_title(model), found / ranked.members, ratio(found, found + false_alarms), ink),
                chosen(decisions.recall, decisions.precision),
            ),
            x_title="Recall",
            y_title="Precision",
            percent="xy",
        ),
    )


def lift_figures(scores: Scores, model: str, ranked: RankedCases) -> tuple[XYFigure, XYFigure]:
    """Gives the lift of each decile, and the cumulative gains."""
    results, ink, deciles = scores.results, ink_of(scores, model), ranked.deciles
    places = np.arange(len(deciles), dtype=np.float64)
    rows, found = np.r_[0, deciles["rows"].cumsum()] / ranked.rows, np.r_[0, deciles["found"]]
    return (
        XYFigure(
            title=titled(results, "Lift by decile"),
            series=(
                Series("Chance", places[[0, -1]], np.ones(2), "baseline", "dashed"),
                Series(model_title(model), places, deciles["lift"].to_numpy(), ink, "marked line"),
            ),
            x_title="Decile, likeliest first",
            x_names=tuple(map(str, deciles["decile"])),
            y_title="Lift",
        ),
        XYFigure(
            title=titled(results, f"Cumulative gains of “{results.classes[1]}”"),
            series=(
                Series("Chance", _ENDS, _ENDS, "baseline", "dashed"),
                Series(model_title(model), rows, found, ink, "marked line"),
            ),
            x_title="Rows flagged",
            y_title="Found",
            percent="xy",
        ),
    )
