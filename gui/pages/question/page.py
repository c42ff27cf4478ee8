"""The Question step: what to predict, and from what."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.core.findings import counted
from engine.features.bar_words import finding_in_own_words
from engine.features.build import IMPUTE
from engine.features.questions import is_answered, question_sentence
from engine.features.target_kinds import kind_of
from engine.workflow.previews import FeatureCosts, feature_costs
from gui.core import theme
from gui.core.tasks import Task
from gui.forms.form import FormRow, SettingsForm
from gui.pages.question.asking import Asking
from gui.pages.question.calculated import CalculatedColumns
from gui.pages.question.delays import Delays
from gui.pages.question.editor import FeatureEditor
from gui.pages.question.features import FeatureList
from gui.pages.question.known_ahead import KnownAhead
from gui.pages.question.preview import PreviewPanel
from gui.pages.question.sentence import SentenceForm
from gui.state.document import Document
from gui.widgets.editors import SwitchEditor
from gui.widgets.frame import Fold, PageFrame
from gui.widgets.notices import Notices
from gui.widgets.text import Label


class QuestionPage(PageFrame):
    def __init__(self, document: Document) -> None:
        super().__init__("Question")
        self._document = document
        self._costing = Task(self)
        self._costs: FeatureCosts | None = None
        self._costed: object = None
        self._listed: object = None
        self._sets_for: object = None

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.target, self.delays = SentenceForm(document), Delays(document)
        self.known_ahead = KnownAhead(document)
        self.asking, self.columns = Asking(document, self.target.apply), CalculatedColumns(document)
        yield
        self.features, self.editor = FeatureList(document), FeatureEditor(document)
        yield
        self.preview, self.usable = PreviewPanel(document), Label(kind="muted")
        self.sentence = Label(kind="lead")
        self.errors, self.notices = Notices(self.target.apply), Notices(self.target.apply)
        self._season = SettingsForm(document, "", only=("season",))
        self._on_smoothing = SettingsForm(document, "preparation", only=("on_smoothing",))
        yield
        self._lay_out()
        self.features.edit_wanted.connect(self._open_editor)
        self.columns.edit_wanted.connect(partial(self._open_editor, section="columns"))
        self.features.selected.connect(self._show_preview)
        self.editor.formula_changed.connect(self._show_preview)
        self.editor.closed.connect(self._close_editor)
        self.preview.target_wanted.connect(partial(self.features.select, None))
        document.opened.connect(partial(self.features.select, None))
        document.table_changed.connect(self._forget_table)
        for signal in (
            document.study_changed,
            document.labelled_changed,
            document.prepared_changed,
            document.error_changed,
        ):
            signal.connect(self._refresh)

    def _lay_out(self) -> None:
        more = QWidget()
        column = QVBoxLayout(more)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP + 2)
        column.addWidget(SettingsForm(self._document, "preparation", only=("drop_repeats",)))
        column.addWidget(self._on_smoothing)
        column.addWidget(self._season)
        self._impute = SwitchEditor(IMPUTE.label)
        self._impute.setObjectName("preparation.impute")
        self._impute.edited.connect(lambda fills: self._document.change({"preparation.impute": fills}))
        how = "Keep rows with missing features: mark them, and fill them from each fold's training rows."
        self._imputing, self._advanced = FormRow(IMPUTE.label, self._impute, how), Fold("Advanced", more)
        for widget in (
            self.target,
            self.notices,
            self.known_ahead,
            self._imputing,
            self.columns,
            self.delays,
            self._advanced,
        ):
            self.settings.addWidget(widget)
        for part in (self.sentence, self.usable, self.errors, self.asking, self.features, self.editor, self.preview):
            self.effect.addWidget(part, int(part in (self.asking, self.features, self.preview)))
        self.editor.hide()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _forget_table(self) -> None:
        self._costed = self._sets_for = None
        self._close_editor("")

    def _refresh(self) -> None:
        """Only while the page shows: on a large table it would slow every other step's preview."""
        document = self._document
        study, table, labelled = document.study, document.table, document.labelled
        if not (self.isVisible() and study and table):
            return
        self.target.refresh()
        self.delays.refresh()
        self.known_ahead.refresh()
        self.columns.refresh()
        self.asking.refresh()
        self._impute.set_value(study.imputes)
        self._season.setVisible(table.is_series)
        self._on_smoothing.setVisible(kind_of(study.target).is_level)
        self.errors.show_error(document.error_under("features", "preparation", "columns"))
        answered, editing = is_answered(study, table), not self.editor.isHidden()
        self.sentence.setText(f"{question_sentence(study, table.symbols, table.spacing)}." if answered else "")
        self.asking.setVisible(not (answered or editing))
        self.features.setVisible(answered and not editing)
        self.preview.setVisible(answered or editing)
        self.delays.setVisible(answered and table.is_series)
        for part in (self.sentence, self.usable, self._imputing, self._advanced):
            part.setVisible(answered)
        if answered and self._sets_for != (table, study.target, study.question):
            self._sets_for = table, study.target, study.question
            self.features.find_sets()
        # Until the stages catch up, the problem is that of an earlier study.
        current = labelled if labelled and labelled.feature_names == tuple(study.features) else None
        if self._costed != (current, study.split, study.holdout):
            self._costed, self._costs = (current, study.split, study.holdout), None
            self._costing.cancel()
            if current:
                self._costing.start(lambda _: feature_costs(current, study), self._show_costs)
        self._show_costs(self._costs)

    def _show_costs(self, costs: FeatureCosts | None) -> None:
        study, self._costs = self._document.study, costs
        features = list(study.features.items()) if study else []
        if self._listed != (listed := (features, costs, self._document.bar_word)):
            self._listed = listed
            self.features.show_features(costs)
        if costs:
            rows = f"{costs.usable:,} of " if costs.usable < costs.rows else "all "
            rows += f"{counted(costs.rows, 'row')} with an outcome can be used"
            self.usable.setText(f"{counted(len(features), 'feature')}: {rows}")
            self.notices.show_all(finding_in_own_words(each, self._document.bar_word) for each in costs.findings)
        elif not (self._costing.busy or self._document.busy):
            self.usable.setText(counted(len(features), "feature"))
            self.notices.show_all()
        self._show_preview()

    def _open_editor(self, name: str | None, section: str = "features") -> None:
        self.editor.show()
        self.editor.open(name, section)
        self._refresh()

    def _close_editor(self, saved: str) -> None:
        self._document.unadded_formula = ""
        self.editor.hide()
        self._refresh()
        if saved:
            self.features.select(saved)

    def _show_preview(self) -> None:
        study, name, editing = self._document.study, self.features.current, not self.editor.isHidden()
        self.preview.back.setVisible(name is not None and not editing)
        if editing:
            self.preview.show_formula("Preview", self.editor.formula.text())
        elif study and name in study.features:
            self.preview.show_formula(name, study.features[name])
        elif not self.preview.isHidden():
            self.preview.show_formula("The target", None)
