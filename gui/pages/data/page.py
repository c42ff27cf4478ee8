"""Step 1: how the file was read, and whether its data is sound."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from engine.core.findings import Fix, UserError, counted
from engine.core.lengths import time_text
from engine.data.table import Table
from engine.features.questions import series_words
from engine.study.study import Study
from engine.workflow.data_edits import row_changes
from engine.workflow.defaults import retargeted
from gui.core.tasks import Task
from gui.forms.form import FormRow
from gui.pages.data.changes import change, known
from gui.pages.data.choices import DETAILS, ROLES, ReadingChoices
from gui.pages.data.columns import ColumnsTab
from gui.pages.data.health import HealthTab
from gui.pages.data.joins import JoinEditor, MatchTab
from gui.pages.data.preview import PreviewTab
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.editors import ChoiceEditor
from gui.widgets.frame import Fold, PageFrame
from gui.widgets.notices import Notices
from gui.widgets.tabs import show_tabs
from gui.widgets.text import Label, plain_tip

_COLUMNS, _HEALTH, _MATCH = 1, 2, 3


class DataPage(PageFrame):
    def __init__(self, document: Document) -> None:
        super().__init__("Data")
        self._document = document
        self._retargeting = Task(self)
        self._error: UserError | None = None

    def assemble(self) -> Iterator[None]:
        document = self._document
        self._file, self._summary = Label(kind="heading"), Label(kind="muted")
        self._file.setMinimumWidth(80)
        self._problem, self._findings = Notices(self._apply), Notices(self._apply, most=3)
        self._choices = [ReadingChoices(self._edit) for _ in range(3)]
        for choices, names in zip(self._choices, (ROLES, ("duplicates", "every"), DETAILS), strict=True):
            for name in names:
                choices.add(name)
                yield
        self._value = ChoiceEditor()
        self._value.setObjectName("Value")
        self._value.edited.connect(self._retarget)
        self._value_row = FormRow("To predict", self._value)
        self._value_row.setToolTip(plain_tip("The column to predict. Step 2 says how."))
        details = QWidget()
        column = QVBoxLayout(details)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(self._choices[2])
        column.addWidget(
            button("Guess everything again", partial(change, document, {"data.member": None}), "link"),
            0,
            Qt.AlignmentFlag.AlignLeft,
        )
        yield
        self._details = Fold("How the file is read", details)
        for widget in (self._file, self._summary, self._problem, self._choices[0], self._value_row, self._choices[1]):
            self.settings.addWidget(widget)
        yield
        self.settings.addWidget(self._details)
        self._joins = JoinEditor(document)
        self.settings.addWidget(self._findings)
        self.settings.addWidget(self._joins)
        yield

        self.tabs = QTabWidget()
        self.effect.addWidget(self.tabs)
        yield
        self._preview = PreviewTab(document)
        self.tabs.addTab(self._preview, "Preview")
        yield
        self._columns = ColumnsTab(document)
        self.tabs.addTab(self._columns, "Columns")
        yield
        self.health = HealthTab(document)
        yield
        self.tabs.addTab(self.health, "Health")
        self._match = MatchTab(document)
        self.tabs.addTab(self._match, "Match")
        self._joins.chosen.connect(self._show_match)
        self.tabs.currentChanged.connect(self._follow_tab)
        document.opened.connect(partial(self._details.set_unfolded, False))
        self.health.checked.connect(self._show_findings)
        document.changed.connect(self._refresh)
        document.preview.settled.connect(self._refresh_all)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh_all()

    def _refresh_all(self) -> None:
        """The health checks wait for the plan, which they would otherwise slow."""
        if self.isVisible():
            self.health.refresh()
        if not self._document.busy:
            applies = {_COLUMNS: self._document.reading is not None, _HEALTH: self._document.table is not None}
            show_tabs(self.tabs.tabBar(), applies)
        self._refresh()

    def _refresh(self) -> None:
        document = self._document
        settings, preview = known(document)
        if not self.isVisible() or settings is None:
            return
        table, study, error = document.table, document.study, document.error_under("data")
        more = f" and {counted(len(settings.more_paths), 'more file')}" if settings.more_paths else ""
        self._file.setText(Path(settings.path).name + more)
        self._file.setToolTip(plain_tip("\n".join(settings.paths[:20])))
        self._summary.setText(_summary(table, document.study) if table else "Reading…" if document.busy else "")
        self._summary.setVisible(bool(self._summary.text()))
        # The banner says that a file is missing, and offers to find it.
        error = None if document.missing_file else error
        if error is not self._error:
            self._error = error
            self._problem.show_error(error and UserError(_without_advice(str(error)), error.key, error.fixes))
            if error and error.key.removeprefix("data.") in DETAILS and not error.fixes:
                self._details.set_unfolded(True)
        cases = bool(table and table.dated_cases)
        for choices in self._choices:
            choices.show_settings(settings, preview, document.reading is None, cases, whole=table is not None)
        self._value_row.setVisible(bool(table and study))
        if table and study:
            unchosen = [("", "Choose…")] * (not study.target.column)
            self._value.set_choices([*unchosen, *((name, name) for name in table.frame.columns)])
            self._value.set_value(study.target.column)
        self._preview.refresh()
        self._columns.refresh()
        self._joins.refresh()
        show_tabs(self.tabs.tabBar(), {_MATCH: bool(document.data and document.data.joins)})
        matches = table.joins[self._joins.index :] if table else ()
        self._match.show_match(matches[0] if matches else None)
        self._show_findings()

    def _show_match(self) -> None:
        self._refresh()
        self.tabs.setCurrentWidget(self._match)
        self.reveal(self._joins)

    def _edit(self, name: str, value: object) -> None:
        table = self._document.table
        change(self._document, row_changes(name, value, bool(table and table.dated_cases)))

    def _follow_tab(self) -> None:
        if self.tabs.currentWidget() is self.health:
            # Its findings would be out of sight below.
            self._details.set_unfolded(False)
        self._show_findings()

    def _show_findings(self) -> None:
        """Health's warnings always show; its notes only beside its table."""
        source = self._document.table or self._document.reading
        on_health = self.tabs.currentWidget() is self.health
        health = [finding for finding in self.health.findings if on_health or finding.severity == "warning"]
        findings = [*health, *(source.findings if source else ())]
        if self.tabs.currentWidget() is self._match and (said := self._match.summary.text()):
            findings = [each for each in findings if each.fixes or not each.message.endswith(said)]
        self._findings.show_all(replace(finding, message=_without_advice(finding.message)) for finding in findings)

    def _apply(self, fix: Fix) -> None:
        change(self._document, fix.changes)

    def _retarget(self, column: str) -> None:
        table, study = self._document.table, self._document.study
        if table and study and column:
            self._retargeting.start(lambda _: retargeted(study, table, {"column": column}), self._document.change)


def _without_advice(message: str) -> str:
    """A last sentence about study keys and flags is for the commands; here the controls stand beside it."""
    return re.sub(r"(?<=\.) Set `data\.[\w.]+`.*$", "", message)


def _summary(table: Table, study: Study | None) -> str:
    parts = [counted(len(table), "row"), counted(len(table.frame.columns), "value column")]
    if table.symbols != ("",):
        parts.insert(1, series_words(study, len(table.symbols)) if study else f"{len(table.symbols):,} series")
    if table.time is None:
        return ", ".join(parts)
    first, last = table.extent
    return f"{', '.join(parts)}\n{time_text(first, table.step_unit)} to {time_text(last, table.step_unit)}"
