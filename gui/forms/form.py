"""A form for any table of the study, built from its fields."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from engine.core.fields import Settings
from gui.core import theme
from gui.core.stepper import finish
from gui.forms.field_editors import FieldShape, editor_for
from gui.state.document import Document
from gui.widgets.editors import ChoiceEditor, Editor, LengthEditor, SwitchEditor
from gui.widgets.frame import Fold
from gui.widgets.notices import Notices
from gui.widgets.text import Label, clear_layout

_LABEL_WIDTH = 92


class FormRow(QWidget):
    """A title, its editor, its help and room for its error. Rows line up with each other wherever they stand."""

    def __init__(self, title: str, editor: QWidget, help_text: str = "", notices: Notices | None = None) -> None:
        super().__init__()
        self.editor, self.notices = editor, notices or Notices()
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(theme.GAP)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(1, 1)
        if isinstance(editor, SwitchEditor) and editor.box.text():
            grid.addWidget(editor, 0, 0, 1, 2)
        else:
            label = Label(title)
            label.setFixedWidth(_LABEL_WIDTH)
            grid.addWidget(label, 0, 0, Qt.AlignmentFlag.AlignVCenter)
            grid.addWidget(editor, 0, 1)
        if help_text:
            grid.addWidget(Label(help_text, "muted"), 1, 0, 1, 2)
        grid.addWidget(self.notices, 2, 0, 1, 2)
        if isinstance(editor, Editor):
            editor.set_name(title, help_text)
        else:
            editor.setAccessibleName(title)


class SettingsForm(QWidget):
    """Edits the table at `key` ("" for the study itself), and rebuilds when that becomes another class.

    Fields without a title are left out. Each editor's object name is its dotted key. `labels` gives the text of a
    choice by its value, and what a field's None is called by `(field, None)`.
    """

    def __init__(
        self,
        document: Document,
        key: str,
        only: Collection[str] = (),
        labels: Mapping[Any, str] | None = None,
        at_once: bool = True,
    ) -> None:
        """Without `at_once`, it is empty until `assemble` has been gone through."""
        super().__init__()
        self._document, self._key, self._only, self._labels = document, key, only, labels or {}
        self.rows: dict[str, FormRow] = {}
        """By field name."""
        self._editors: dict[str, tuple[Editor, FieldShape]] = {}
        self._built_for: object = None
        self._advanced: Fold | None = None
        self._column = _column(self)
        if at_once:
            finish(self.assemble())

    def assemble(self) -> Iterator[None]:
        document = self._document
        yield from self._build()
        document.study_changed.connect(self.refresh)
        document.table_changed.connect(self.refresh)
        document.error_changed.connect(self._show_errors)
        self.refresh()

    def shows_error(self) -> bool:
        """Whether the document's error stands beside one of these controls, so that the page need not repeat it."""
        return any(self._document.error_under(self._dotted(name)) for name in self.rows)

    def _dotted(self, name: str) -> str:
        return f"{self._key}.{name}".lstrip(".")

    def _settings(self) -> Settings | None:
        value: Any = self._document.study
        for part in self._key.split(".") if self._key else ():
            if isinstance(value, tuple):
                value = value[int(part)] if int(part) < len(value) else None
            else:
                value = getattr(value, part, None)
        return value if isinstance(value, Settings) else None

    def refresh(self) -> None:
        settings, table = self._settings(), self._document.table
        finish(self._build())
        for name, (editor, shape) in self._editors.items():
            if isinstance(editor, ChoiceEditor) and shape.hint.editor == "column":
                columns = [(column, column) for column in (table.frame.columns if table else ())]
                editor.set_choices([(None, self._labels.get((name, None), "None"))] * shape.optional + columns)
            elif isinstance(editor, ChoiceEditor) and shape.hint.editor == "group":
                editor.set_choices(choices := self._group_choices())
                self.rows[name].setVisible(len(choices) > 1 or getattr(settings, name) is not None)
            editor.set_value(getattr(settings, name))
        for length in self.findChildren(LengthEditor):
            length.call_bars(self._document.bar_word)
        self._show_errors()

    def _group_choices(self) -> list[tuple[object, str]]:
        table, data = self._document.table, self._document.data
        if table is None or data is None:
            return []
        panel = table.time is not None and len(table.symbols) > 1
        columns = [data.symbol or "symbol"] * panel + (
            list(table.frame.columns) if panel or not table.is_series else []
        )
        first = [(None, "Nothing")] if table.is_series else [(None, "Automatic"), (False, "Nothing")]
        return [*first, *((column, column) for column in columns)]

    def _build(self) -> Iterator[None]:
        settings, timed = self._settings(), bool(self._document.data and self._document.data.time)
        cases = bool(self._document.table and self._document.table.dated_cases)
        if self._built_for == (type(settings), timed, cases):
            return
        self._built_for = type(settings), timed, cases
        unfolded = bool(self._advanced and self._advanced.header.isChecked())
        for editor, _ in self._editors.values():
            editor.setObjectName("")
            editor.blockSignals(True)
        clear_layout(self._column)
        self.rows, self._editors, self._advanced = {}, {}, None
        advanced = []
        fields = type(settings).model_fields if settings else {}
        for name in self._only or fields:
            if name not in fields or not (title := fields[name].title):
                continue
            shape = FieldShape.of(fields[name])
            if shape.hint.only_for not in (("", "plain") if not timed else ("", "time", "" if cases else "series")):
                continue
            made = editor_for(shape, title, timed, self._labels, self._labels.get((name, None), "Automatic"))
            if made is None:
                continue
            made.setObjectName(self._dotted(name))
            made.edited.connect(partial(self._edit, name))
            self._editors[name] = made, shape
            self.rows[name] = FormRow(title, made, fields[name].description or "", Notices(self._document.apply))
            # Series are seldom tested on unseen groups, where cases often are.
            rare = shape.hint.advanced or (shape.hint.editor == "group" and timed and not cases)
            if rare and not self._only:
                advanced.append(self.rows[name])
            else:
                self._column.addWidget(self.rows[name])
            yield
        if advanced:
            content = QWidget()
            column = _column(content)
            for row in advanced:
                column.addWidget(row)
            self._advanced = Fold("Advanced", content, unfolded)
            self._advanced.header.setObjectName(self._dotted("advanced"))
            self._column.addWidget(self._advanced)

    def _edit(self, name: str, value: object) -> None:
        self._document.change({self._dotted(name): value})

    def _show_errors(self) -> None:
        for name, row in self.rows.items():
            error = self._document.error_under(self._dotted(name))
            row.notices.show_error(error)
            if error and self._advanced and self._advanced.isAncestorOf(row):
                self._advanced.set_unfolded(True)


def _column(parent: QWidget) -> QVBoxLayout:
    column = QVBoxLayout(parent)
    column.setContentsMargins(0, 0, 0, 0)
    column.setSpacing(theme.GAP + 2)
    return column
