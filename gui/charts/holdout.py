"""The opened holdout's charts, for the page and the report."""

import numpy as np

from engine.scoring.holdout import HoldoutSummary
from engine.study.titles import model_title
from gui.charts.dots import DotChart, DotFigure
from gui.charts.xy import Series, XYChart, XYFigure

_MODELS_DRAWN = 8


class ExpectationChart(DotChart):
    def show_summary(self, summary: HoldoutSummary) -> None:
        stages = summary.validation, summary.final
        folds = np.array(summary.fold_skills)
        self.show_figure(
            DotFigure(
                title=f"{model_title(summary.pick)}: expected and found",
                rows=("Validation", "Holdout"),
                inks=(summary.positions[summary.pick],) * 2,
                values=np.array([stage.skill for stage in stages]),
                value_title="Skill",
                spans=np.array([(stage.low, stage.high) for stage in stages]),
                span_title="90% interval",
                others=np.stack([folds, folds * np.nan]),
                other_title="Folds",
                x_title="Skill",
                percent=True,
                reference=0,
            )
        )


class AgeingChart(XYChart):
    def show_summary(self, summary: HoldoutSummary) -> None:
        ageing = summary.ageing.iloc[:_MODELS_DRAWN]
        places = np.arange(ageing.shape[1], dtype=np.float64)
        series = tuple(
            Series(
                model_title(str(name)),
                places,
                skills.to_numpy(),
                summary.positions[name],
                "marked line" if name == summary.pick else "dashed",
            )
            for name, skills in ageing.iterrows()
        )
        self.show_figure(
            XYFigure(
                title="Each fold’s model on the holdout",
                series=series,
                x_title="Trained in fold",
                y_title="Skill",
                x_names=tuple(ageing.columns),
                percent="y",
                zero_line=True,
            )
        )
