"""What to predict, and how far ahead."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.audit.horizon import horizon_advice
from engine.core.findings import Finding, Fix, UserError
from engine.features.target_kinds import TARGET_KINDS, kind_of, target_phrase
from engine.workflow.defaults import retargeted
from engine.workflow.previews import visible_rows
from gui.core import theme
from gui.core.tasks import Task
from gui.forms.form import FormRow
from gui.state.document import Document
from gui.widgets.editors import ChoiceEditor, Editor, LengthEditor
from gui.widgets.notices import Notices
from gui.widgets.text import Label

_TASKS = {"regression": "A number", "classification": "Classes"}


class TargetForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._editing, self._advising = Task(self), Task(self)
        self._edits: dict[str, object] = {}
        """Those that have not yet reached the study."""
        self._advised: object = None
        self._columns = ChoiceEditor()
        self._editors: dict[str, Editor] = {
            "column": self._columns,
            "kind": ChoiceEditor((name, kind.title) for name, kind in TARGET_KINDS.items()),
            "horizon": LengthEditor(),
            "task": ChoiceEditor(_TASKS.items()),
        }
        titles = {"column": "Column", "kind": "Predict", "horizon": "Horizon", "task": "Treat as"}
        self.rows = {
            name: FormRow(titles[name], editor, notices=Notices(self.apply)) for name, editor in self._editors.items()
        }
        self.sentence, self.advice = Label(kind="muted"), Notices(self.apply)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        for name, editor in self._editors.items():
            editor.setObjectName(f"target.{name}")
            editor.edited.connect(partial(self._edit_one, name))
            column.addWidget(self.rows[name])
        column.addWidget(self.sentence)
        column.addWidget(self.advice)
        self._editing.failed.connect(self._refuse)
        document.opened.connect(self._forget_edits)
        document.table_changed.connect(self._forget_table)

    def apply(self, fix: Fix) -> None:
        """A fix of the target takes the features and models along, as an edit does."""
        if all(key.startswith("target.") for key in fix.changes):
            self._edit({key.removeprefix("target."): value for key, value in fix.changes.items()})
        else:
            self._document.apply(fix)

    def refresh(self) -> None:
        study, table = self._document.study, self._document.table
        if not study or not table or self._editing.busy:
            return
        target, timed = study.target, table.time is not None
        is_text = target.column in table.frame.columns and table.frame[target.column].dtype.name == "category"
        self._columns.set_choices((name, name) for name in table.frame.columns)
        values = target.model_dump() | {"horizon": target.horizon or "0 bars", "task": target.task or "regression"}
        shown = {"column": True, "kind": timed, "horizon": timed}
        shown["task"] = not kind_of(target).task and not is_text
        for name, editor in self._editors.items():
            editor.set_value(values[name])
            error = self._document.error_under(f"target.{name}")
            self.rows[name].notices.show_error(error)
            self.rows[name].setVisible(shown[name] or error is not None)
        self.sentence.setText(f"Predicts {target_phrase(target)}.")
        if (table, target, study.holdout) != self._advised:
            self._advised = table, target, study.holdout
            self._show_advice([])
            self._advising.start(lambda _: horizon_advice(table, study, visible_rows(table, study)), self._show_advice)

    def _show_advice(self, findings: list[Finding]) -> None:
        self.advice.show_all(findings)

    def _edit_one(self, name: str, value: object) -> None:
        self._edit({name: value})

    def _edit(self, edits: Mapping[str, object]) -> None:
        study, table = self._document.study, self._document.table
        if study and table:
            self._edits = wanted = self._edits | dict(edits)
            self._editing.start(lambda _: retargeted(study, table, wanted), self._make)

    def _make(self, changes: dict[str, object]) -> None:
        self._edits = {}
        self._document.change(changes)
        self.refresh()

    def _refuse(self, error: UserError) -> None:
        self._edits = {}
        self.rows.get(error.key.removeprefix("target."), self.rows["column"]).notices.show_error(error)

    def _forget_table(self) -> None:
        self._advised = None

    def _forget_edits(self) -> None:
        self._editing.cancel()
        self._edits = {}
