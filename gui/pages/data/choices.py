"""The controls for each guess about how a file is read."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QVBoxLayout, QWidget

from engine.data.base.notes import RawPreview
from engine.data.files.text import ENCODINGS
from engine.study.data import SEPARATOR_NAMES, DataSettings
from engine.workflow.data_edits import KEEP_ALL
from gui.core import theme
from gui.forms.form import FormRow
from gui.widgets.editors import ChoiceEditor, Editor, NumberEditor, OptionalEditor, TextEditor
from gui.widgets.text import plain_tip

_CHOICES: dict[str, Mapping[str, str]] = {
    "duplicates": {
        "stop": "Stop and ask", "last": "Keep the last", "first": "Keep the first", "mean": "Use the mean",
        "sum": "Add them up",
    },
    "every": {"1h": "Hours", "1d": "Days", "1w": "Weeks", "1mo": "Months", "3mo": "Quarters", "1y": "Years"},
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
_UNSET = {
    "time": "None: a plain table",
    "symbol": "None",
    "member": "All that are alike",
    "every": "As in the file",
}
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

    def __init__(
        self, on_edit: Callable[[str, object], None], key: str = "data", unset: Mapping[str, str] | None = None
    ) -> None:
        """`on_edit` gets a setting's name and new value. `unset` gives other words for a choice of nothing."""
        super().__init__()
        self._on_edit, self._key, self._unset = on_edit, key, _UNSET | dict(unset or {})
        self._rows: dict[str, tuple[FormRow, Editor]] = {}
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(theme.GAP)

    def add(self, name: str) -> None:
        field, editor = DataSettings.model_fields[name], _editor(name)
        editor.setObjectName(f"{self._key}.{name}")
        editor.edited.connect(partial(self._on_edit, name))
        row = FormRow("Series or symbol" if name == "symbol" else field.title or name, editor)
        row.setToolTip(plain_tip(field.description or ""))
        self._column.addWidget(row)
        self._rows[name] = row, editor

    def show_settings(
        self,
        settings: DataSettings,
        preview: RawPreview,
        unread: bool,
        dated_cases: bool | None = None,
        whole: bool = False,
    ) -> None:
        """Shows the settings that apply.

        `unread` says that the file could not be read, and `whole` that its rows have been sorted into a table.
        `dated_cases` is None where rows cannot be kept as cases.
        """
        listed = {"time": preview.names, "symbol": preview.names, "member": preview.members, "sheet": preview.sheets}
        for name, (row, editor) in self._rows.items():
            value = getattr(settings, name)
            # Had a time been repeated, reading would have stopped to ask.
            idle = name == "duplicates" and whole and not (dated_cases or settings.every) and value in (None, "stop")
            row.setVisible(_applies(name, settings, preview, unread) and not idle)
            if isinstance(editor, ChoiceEditor):
                choices = dict(_CHOICES.get(name) or {item: item for item in listed[name]})
                if name == "duplicates" and dated_cases is not None:
                    choices[KEEP_ALL], value = "Keep every row as a case", KEEP_ALL if dated_cases else value
                if parts := getattr(settings, f"{name}_parts", None):
                    choices[value] = " + ".join((value, *parts))
                unset = {None: self._unset.get(name, "Automatic")} if value is None or name in _UNSET else {}
                editor.set_choices([*unset.items(), *choices.items()])
            if value is not None or not isinstance(editor, NumberEditor):
                editor.set_value(value)


def _applies(name: str, settings: DataSettings, preview: RawPreview, unread: bool) -> bool:
    if name in ("member", "sheet"):
        return bool(preview.members if name == "member" else preview.sheets)
    if name in ("every", "date_order", "time_format") and settings.time_numbers == "steps":
        return getattr(settings, name) is not None
    if name in ("duplicates", "every", "date_order", "time_format"):
        return settings.time is not None
    if name in ("last_line", "bad_lines"):
        return settings.header_line is not None
    unread_text = unread and not preview.sheets and name in ("encoding", "separator", "header_line")
    return name not in _ONLY_WHERE_GUESSED or getattr(settings, name) is not None or unread_text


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
