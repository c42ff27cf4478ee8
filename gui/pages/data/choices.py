"""The controls for each guess about how a file is read."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.data.files.text import ENCODINGS
from engine.data.notes import RawPreview
from engine.study.data import SEPARATOR_NAMES, DataSettings
from gui.core import theme
from gui.forms.form import FormRow
from gui.pages.data.changes import change
from gui.state.document import Document
from gui.widgets.editors import ChoiceEditor, Editor, NumberEditor, OptionalEditor, TextEditor
from gui.widgets.text import plain_tip

_CHOICES: dict[str, Mapping[str, str]] = {
    "duplicates": {"stop": "Stop and ask", "last": "Keep the last", "first": "Keep the first", "mean": "Use the mean"},
    "encoding": ENCODINGS,
    "separator": {character: name.capitalize() for name, character in SEPARATOR_NAMES.items()},
    "bad_lines": {"stop": "Stop and ask", "skip": "Leave them out"},
    "shape": {"long": "Keep the columns", "symbol_columns": "A column per symbol", "time_columns": "A column per time"},
    "decimal": {".": "Point: 1,234.5", ",": "Comma: 1.234,5"},
    "date_order": {"day_first": "Day first", "month_first": "Month first", "year_first": "Year first"},
    "time_numbers": {
        "calendar": "Digits of a date", "s": "Seconds since 1970", "ms": "Milliseconds since 1970",
        "us": "Microseconds since 1970", "ns": "Nanoseconds since 1970", "epoch": "Mixed units since 1970",
        "spreadsheet": "Spreadsheet serials", "years": "Years with a fraction", "steps": "A count of steps",
    },
    "offsets": {"utc": "Convert to UTC", "local": "Keep local times"},
}  # fmt: skip
_UNSET = {"time": "None: a plain table", "symbol": "None: one series", "member": "All that are alike"}
_ONLY_WHERE_GUESSED = (
    "encoding",
    "separator",
    "header_line",
    "header_rows",
    "century_start",
    "time_numbers",
    "offsets",
)

ROLES = ("time", "symbol")
DETAILS = (
    "member", "sheet", "encoding", "separator", "header_line", "header_rows", "last_line", "shape", "decimal",
    "date_order", "century_start", "time_numbers", "offsets", "time_format", "bad_lines",
)  # fmt: skip


class ReadingChoices(QWidget):
    """Each shows the value in force, whether it was guessed or chosen, and only where it applies."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._rows: dict[str, tuple[FormRow, Editor]] = {}
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(theme.GAP)

    def add(self, name: str) -> None:
        field, editor = DataSettings.model_fields[name], _editor(name)
        editor.setObjectName(f"data.{name}")
        editor.edited.connect(partial(self._edit, name))
        row = FormRow(field.title or name, editor)
        row.setToolTip(plain_tip(field.description or ""))
        self._column.addWidget(row)
        self._rows[name] = row, editor

    def show_settings(self, settings: DataSettings, preview: RawPreview) -> None:
        listed = {"time": preview.names, "symbol": preview.names, "member": preview.members, "sheet": preview.sheets}
        for name, (row, editor) in self._rows.items():
            value = getattr(settings, name)
            row.setVisible(self._applies(name, settings, preview))
            if isinstance(editor, ChoiceEditor):
                choices = dict(_CHOICES.get(name) or {item: item for item in listed[name]})
                if parts := getattr(settings, f"{name}_parts", None):
                    choices[value] = " + ".join((value, *parts))
                unset = {None: _UNSET.get(name, "Automatic")} if value is None or name in _UNSET else {}
                editor.set_choices([*unset.items(), *choices.items()])
            if value is not None or not isinstance(editor, NumberEditor):
                editor.set_value(value)

    def _applies(self, name: str, settings: DataSettings, preview: RawPreview) -> bool:
        if name in ("member", "sheet"):
            return bool(preview.members if name == "member" else preview.sheets)
        if name in ("duplicates", "date_order", "time_format"):
            return settings.time is not None
        if name in ("last_line", "bad_lines"):
            return settings.header_line is not None
        unread_text = (
            self._document.reading is None and not preview.sheets and name in ("encoding", "separator", "header_line")
        )
        return name not in _ONLY_WHERE_GUESSED or getattr(settings, name) is not None or unread_text

    def _edit(self, name: str, value: object) -> None:
        change(self._document, {f"data.{name}": value})


def _editor(name: str) -> Editor:
    match name:
        case "header_line":
            editor = NumberEditor(0, 10**9)
            editor.spin.setSpecialValueText("No header")
            return editor
        case "header_rows":
            return NumberEditor(1, 10)
        case "century_start":
            return NumberEditor(1000, 2900)
        case "last_line":
            editor = NumberEditor(0, 10**9)
            editor.spin.setSpecialValueText("End of the file")
            return OptionalEditor(editor)
        case "time_format":
            text = TextEditor(optional=True)
            text.line.setPlaceholderText("Automatic")
            return text
    return ChoiceEditor()
