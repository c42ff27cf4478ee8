"""The dialog that fits the final model and shows its forecasts."""

from functools import partial

import pandas as pd
from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtWidgets import QWidget

from engine.core.progress import Progress
from engine.export.final import FINAL_FILES, write_final
from engine.workflow.final import final_spec
from engine.workflow.forecast import describe_forecasts
from gui.core.tasks import Task
from gui.forms.form import FormRow
from gui.report.places import choose_export_folder, open_place
from gui.report.subject import Subject
from gui.state.document import Document
from gui.tables.view import DataTable
from gui.widgets.buttons import button
from gui.widgets.dialog_window import Dialog
from gui.widgets.editors import ChoiceEditor
from gui.widgets.notices import Notice
from gui.widgets.progress import TaskBar
from gui.widgets.text import Label

_SIZE_WITH_FORECASTS = QSize(820, 560)
_ABOUT = (
    "Fits one model on every row that has an outcome, and forecasts the latest rows. The forecasts and the fitted "
    "scikit-learn pipelines are saved in a folder that you choose."
)


class FinalDialog(Dialog):
    def __init__(self, window: QWidget, document: Document, subject: Subject) -> None:
        super().__init__(window, "Fit final model")
        assert document.prepared
        self._document, self._prepared, self._evaluation = document, document.prepared, subject.evaluation
        self._saved: Notice | None = None
        self.task = Task(self)
        self.pick = ChoiceEditor([(model.name, model.name) for model in subject.study.models])
        self.pick.set_value(subject.featured or subject.study.models[0].name)
        self.forecasts = DataTable("Forecasts")
        self.forecasts.hide()
        self._fit = button("Fit and save…", self._start, "primary")
        self._to_holdout = button("Go to the holdout", self._show_holdout)
        for widget in (Label(_ABOUT), FormRow("Model", self.pick), TaskBar(self.task)):
            self.body.addWidget(widget)
        self.body.addWidget(self.forecasts, 1)
        self.body.addStretch()
        self.buttons.addWidget(self._to_holdout)
        self.buttons.addWidget(self._fit)
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.resize(600, 270)
        self.task.changed.connect(self._refresh)
        self.finished.connect(self.task.cancel)
        # A refusal shows at once, before a folder is asked for.
        check = partial(final_spec, self._prepared, str(self.pick.value()), document.run_options())
        self.task.start(lambda _: check())

    def _start(self) -> None:
        if not (folder := choose_export_folder(self, "Save the final model in", lambda _: FINAL_FILES)):
            return
        prepared, evaluation = self._prepared, self._evaluation
        pick, options = str(self.pick.value()), self._document.run_options()

        def fit(progress: Progress) -> tuple[pd.DataFrame, str]:
            spec = final_spec(prepared, pick, options)
            forecasts = write_final(prepared, evaluation.results, spec, folder, options, progress, bom=True)
            return forecasts, describe_forecasts(evaluation, pick, forecasts)

        def show(fitted: tuple[pd.DataFrame, str]) -> None:
            forecasts, description = fitted
            if self._saved:
                self._saved.deleteLater()
            sound = evaluation.verdict is not None and evaluation.verdict.models[pick].verdict == "beats_baseline"
            self._saved = Notice(
                "good" if sound else "warning", description, [("Show the folder", partial(open_place, folder))]
            )
            self.body.insertWidget(self.body.indexOf(self.forecasts), self._saved)
            self._saved.show()
            unused = ["model", *(name for name in ("symbol", "horizon", "note") if (forecasts[name] == "").all())]
            self.forecasts.set_frame(forecasts.drop(columns=unused + ["time"] * (not prepared.plan.timed)))
            self.forecasts.setVisible(len(forecasts) > 0)
            grown = QRect(self.pos(), self.size().expandedTo(_SIZE_WITH_FORECASTS))
            grown.moveCenter(self.geometry().center())
            self.setGeometry(grown)

        self.task.start(fit, show, "Fitting the final model", writes=True)

    def _refresh(self) -> None:
        sealed = self.task.error is not None and self.task.error.key == "holdout"
        self._fit.setEnabled(not (self.task.busy or sealed))
        self._to_holdout.setVisible(sealed)

    def _show_holdout(self) -> None:
        self._document.go_to("holdout")
        self.close()
