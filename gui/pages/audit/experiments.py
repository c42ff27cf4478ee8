"""The audit's two experiments, each a button with its result."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt, Signal

from engine.audit.experiments import Experiment
from engine.core.progress import Progress
from engine.run.runner import RunOptions
from engine.splits.prepared import PreparedStudy
from engine.study.titles import model_title
from gui.charts.dots import DotFigure
from gui.core.tasks import Task
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.frame import Card
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label

_REAL_SET_UPS = "Honest", "Your data"


class ExperimentCard(Card):
    finished = Signal(object)

    def __init__(
        self,
        document: Document,
        title: str,
        purpose: str,
        action: str,
        experiment: Callable[[PreparedStudy, RunOptions, Progress], Experiment],
        needs_time: bool = False,
    ) -> None:
        super().__init__(title)
        self._document, self._experiment, self._needs_time = document, experiment, needs_time
        self.task = Task(self)
        self.button = button(action, self._start, icon="run")
        self.body.addWidget(Label(purpose, "muted"))
        self.body.addWidget(self.button, 0, Qt.AlignmentFlag.AlignLeft)
        self.body.addWidget(TaskBar(self.task))

    def suit(self, others_busy: bool) -> None:
        """The workers take one job at a time."""
        prepared = self._document.prepared
        self.setVisible(not (self._needs_time and prepared and prepared.table.time is None))
        self.button.setEnabled(bool(prepared) and not (others_busy or self._document.untrusted))

    def _start(self) -> None:
        if prepared := self._document.prepared:
            options = self._document.run_options()
            self.task.start(
                lambda progress: self._experiment(prepared, options, progress), self.finished.emit, "Starting"
            )


def experiment_figure(experiment: Experiment, names: list[str]) -> DotFigure:
    """Each model's set-ups, one under the other. The real one has the colour of its place among the models' `names`."""
    models = dict.fromkeys(model for skills in experiment.skills.values() for model in skills)
    rows = [
        (model, name, names.index(model) if name in _REAL_SET_UPS else "baseline")
        for model in models
        for name in experiment.skills
    ]
    values = np.array([experiment.skills[name].get(model, np.nan) for model, name, _ in rows])
    return DotFigure(
        rows=tuple(f"{model_title(model)}: {name.lower()}" for model, name, _ in rows),
        inks=tuple(ink for _, _, ink in rows),
        values=values,
        value_title="Skill",
        spans=np.column_stack([np.zeros(len(rows)), values]),
        x_title="Skill against the best baseline",
        percent=True,
        reference=0,
    )
