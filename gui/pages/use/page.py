"""The Use page: the final model's forecasts, scoring a file with it, and its track record."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QVBoxLayout, QWidget

from engine.core.findings import Finding, UserError
from engine.core.progress import Progress
from engine.export.final import FINAL_FILES, write_final, write_table
from engine.study.titles import model_title
from engine.workflow.final import FinalModel, final_choices, final_spec
from engine.workflow.forecast import trust_in
from gui.core.tasks import Task
from gui.forms.form import FormRow
from gui.pages.use.forecast import ForecastContent, ForecastView
from gui.pages.use.score import ScoreContent, ScoreView
from gui.pages.use.track import TrackView
from gui.state.document import Document, RunState
from gui.widgets.buttons import button
from gui.widgets.dialogs import choose_file_to_save, choose_files_to_open
from gui.widgets.editors import ChoiceEditor
from gui.widgets.empty import EmptyState
from gui.widgets.frame import Card, PageFrame
from gui.widgets.notices import Notice, Notices
from gui.widgets.places import choose_export_folder, showing
from gui.widgets.progress import TaskBar
from gui.widgets.tabs import show_tabs
from gui.widgets.text import clear_layout

_FORECAST, _SCORE, _TRACK = range(3)
_WHY = "The model is fitted once more, on every row that has an outcome, and then predicts the rows that have none."


class UsePage(PageFrame):
    def __init__(self, document: Document) -> None:
        super().__init__("Use", "Predict with your pick, and see whether it keeps working.")
        self._document = document
        self._fitted_for: object = None
        self._chosen: str | None = None
        self._forecast: ForecastContent | None = None
        self._scored: ScoreContent | None = None
        self._file: Path | None = None
        self._comes_back = False
        self._fitting, self._scoring, self._saving = Task(self), Task(self), Task(self)

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.pick, self.notices, self.empty = ChoiceEditor(), Notices(), EmptyState(icon="chart")
        self.pick.setObjectName("use.pick")
        self.forecast = ForecastView(self._choose_longer_file)
        yield
        self.score, self.track = ScoreView(self._choose_file), TrackView(document, self._choose_longer_file)
        yield
        self._lay_out()
        self.pick.edited.connect(self._choose_model)
        self.tabs.currentChanged.connect(self._show_tab)
        self._fitting.failed.connect(self._explain)
        self._fitting.stopped.connect(lambda: self._explain(UserError("The fit was stopped.")))
        document.opened.connect(self._forget)
        document.changed.connect(self._refresh)
        document.run_changed.connect(self._come_back)
        document.holdout_changed.connect(self._show_tab)

    def _lay_out(self) -> None:
        self._pick_row, self._save, self._saved = FormRow("Model", self.pick), Card("Save"), QVBoxLayout()
        self._table_buttons = [
            button("This table as CSV…", partial(self._save_table, "CSV file (*.csv)", "csv")),
            button("This table for Excel…", partial(self._save_table, "Excel workbook (*.xlsx)", "xlsx")),
        ]
        for each in (*self._table_buttons, button("The model and its forecasts…", self._save_model)):
            self._save.body.addWidget(each)
        for widget in (self._pick_row, self.notices, self._save, TaskBar(self._saving)):
            self.settings.addWidget(widget)
        self.settings.addLayout(self._saved)
        self.tabs, self._views = QTabBar(expanding=False, drawBase=False), QStackedWidget()
        self.tabs.setAccessibleName("Uses of the model")
        for title, view in (("Forecast", self.forecast), ("Score a file", self.score), ("Track record", self.track)):
            self.tabs.addTab(title)
            self._views.addWidget(view)
        self._ready, self._stack = QWidget(), QStackedWidget()
        column = QVBoxLayout(self._ready)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self.tabs)
        column.addWidget(TaskBar(self._scoring))
        column.addWidget(self._views, 1)
        self._stack.addWidget(self.empty)
        self._stack.addWidget(self._ready)
        self.effect.addWidget(self._stack, 1)
        self.effect.addWidget(TaskBar(self._fitting, show_errors=False))

    def showEvent(self, event: QShowEvent) -> None:
        self._document.check_files()
        if not self._forecast and not self._fitting.busy:
            self._fitted_for = None
        self._refresh()
        self._show_tab()

    def _forget(self) -> None:
        self._chosen = self._file = self._fitted_for = None
        self.tabs.setCurrentIndex(_FORECAST)
        self._clear()
        self._refresh()

    def _clear(self) -> None:
        self._fitting.cancel()
        self._scoring.cancel()
        self._forecast = self._scored = None
        self.forecast.forget()
        self.score.display(None)
        self.notices.show_all()
        clear_layout(self._saved)
        self._stack.setCurrentWidget(self.empty)
        self._save.hide()

    def _run(self) -> None:
        self._comes_back = True
        self._document.run()

    def _choose_longer_file(self) -> None:
        if paths := choose_files_to_open(self, "Choose the data, with its new rows"):
            first, *rest = (str(path.absolute()) for path in paths)
            if self._document.change({"data.path": first, "data.more_paths": rest, "data.last_line": None}):
                self._run()

    def _come_back(self) -> None:
        """A run shows the Results page. One that was started here ends here."""
        if self._comes_back and not self._document.run_state.active:
            self._comes_back = False
            if self._document.run_state == RunState.DONE:
                self._document.go_to("use")

    def _choose_model(self) -> None:
        self._chosen = self.pick.value()
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        ready = document.validated
        wanted = ready and (ready[1].scores, ready[0].study.decision, self._chosen)
        if not self.isVisible() or (ready and wanted == self._fitted_for):
            return
        self._clear()
        self._fitted_for = wanted
        if not ready:
            self._pick_row.hide()
            if document.run_state.active or document.busy:
                self.empty.say("Validation is running" if document.run_state.active else "Reading the data", _WHY)
            else:
                title = "The data has changed" if document.data_differs else "Run the study first"
                self.empty.say(title, _WHY, "Run", self._run)
            return
        self.empty.say("Fitting the final model", _WHY)
        self._fitting.start(lambda _: final_choices(*ready), self._fit)

    def _fit(self, names: list[str]) -> None:
        if not (ready := self._document.validated):
            return
        pick, options = self._chosen if self._chosen in names else names[0], self._document.run_options()
        self.pick.set_choices([(name, model_title(name)) for name in names])
        self.pick.set_value(pick)
        self._pick_row.show()

        def fit(progress: Progress) -> tuple[ForecastContent, Finding]:
            final = FinalModel(*ready, final_spec(ready[0], pick, options), options, progress)
            return ForecastContent.of(final, progress), trust_in(ready[1], pick)

        self._fitting.start(fit, lambda fitted: self._show_forecast(*fitted), "Fitting the final model")

    def _explain(self, error: UserError) -> None:
        document = self._document
        self._pick_row.setVisible(error.key != "holdout")
        if error.key == "holdout":
            self.empty.say("Open the holdout first", str(error), "Go to Holdout", partial(document.go_to, "holdout"))
        else:
            self.empty.say("There is no final model", str(error), "Try again", self._try_again)

    def _try_again(self) -> None:
        if self._document.untrusted:
            self._document.consent_needed.emit()
        self._fitted_for = None
        self._refresh()

    def _show_forecast(self, content: ForecastContent, trust: Finding) -> None:
        self._forecast = content
        self.notices.show_all([trust])
        if len(content.table):
            self.forecast.display(content)
        show_tabs(self.tabs, {_FORECAST: len(content.table) > 0, _TRACK: not content.final.prepared.visible.all()})
        self._stack.setCurrentWidget(self._ready)
        self._show_tab()
        self._score_file()

    def _show_tab(self) -> None:
        tab = self.tabs.currentIndex()
        self._views.setCurrentIndex(tab)
        self._save.setVisible(self._forecast is not None and tab != _TRACK)
        lacks_future = bool(self._forecast and self._forecast.lacking)
        for each in self._table_buttons:
            each.setVisible(self._scored is not None if tab == _SCORE else not lacks_future)
        if tab == _TRACK and self._forecast and self.isVisible():
            self.track.refresh()

    def _choose_file(self) -> None:
        if paths := choose_files_to_open(self, "Score the rows of"):
            self._file = paths[0].absolute()
            self._score_file()

    def _score_file(self) -> None:
        def show(content: ScoreContent | None) -> None:
            self._scored = content
            self.score.display(content)
            self._show_tab()

        if self._forecast and self._file:
            show(None)
            self._scoring.start(partial(ScoreContent.of, self._forecast.final, self._file), show, "Scoring")

    def _save_table(self, filters: str, ending: str) -> None:
        scored = self._scored if self.tabs.currentIndex() == _SCORE else None
        if not self._forecast:
            return
        study, source = self._forecast.final.prepared.study, scored.scored.new.path if scored else None
        name = f"{source.stem} scored" if source else f"{Path(study.data.path).stem} forecast"
        table = (scored or self._forecast).table
        if path := choose_file_to_save(self, "Save the table", f"{name}.{ending}", filters):
            write = partial(write_table, table, path, study, source)
            self._saving.start(write, lambda _: self._announce(path), "Saving", writes=True)

    def _save_model(self) -> None:
        forecast, scored = self._forecast, self._scored if self.tabs.currentIndex() == _SCORE else None
        if forecast and (folder := choose_export_folder(self, "Save the final model in", lambda _: FINAL_FILES)):
            write = partial(write_final, forecast.final, scored.scored if scored else forecast.latest, folder, bom=True)
            self._saving.start(write, lambda _: self._announce(folder), "Saving", writes=True)

    def _announce(self, place: Path) -> None:
        clear_layout(self._saved)
        self._saved.addWidget(Notice("good", f"Saved {place.name}.", [showing(place)]))
