"""A model's parameters: each has one value or, ticked for tuning, a list of values to try."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from engine.core.findings import Fix, UserError, counted
from engine.models.boosting_names import usual_name
from engine.study.catalogue import KINDS, Param
from engine.study.models import ModelSettings
from gui.core import theme
from gui.forms.form import FormRow
from gui.pages.models.values import (
    NONE,
    is_typed,
    is_whole,
    parse_value,
    parse_values,
    title_of,
    value_text,
    values_text,
)
from gui.widgets.buttons import button, icon_button
from gui.widgets.editors import ChoiceEditor, Editor, NumberEditor, OptionalEditor, SwitchEditor, TextEditor
from gui.widgets.notices import Notices
from gui.widgets.text import Label, clear_layout, plain_tip

_USUAL_TRIES = 10


class _AnyValueEditor(TextEditor):
    def value(self) -> Any:
        return parse_value(self.line.text()) if self.line.text().strip() else NONE

    def _show(self, value: Any) -> None:
        super()._show(value_text(value))


def _editor(param: Param | None, typed: bool) -> Editor:
    if param is None or not typed:
        return _AnyValueEditor()
    if isinstance(param.default, str):
        return ChoiceEditor((choice, str(choice)) for choice in param.grid)
    number = NumberEditor(param.low, param.high, is_whole(param))
    number.set_value(param.grid[len(param.grid) // 2])
    return OptionalEditor(number, "Not set") if param.default is None else number


class ParameterRow(FormRow):
    value_edited = Signal(object)
    values_edited = Signal(object)
    """The values to try, or None to stop tuning."""
    removed = Signal()

    def __init__(self, name: str, title: str, param: Param | None, typed: bool, notices: Notices) -> None:
        single, tried, tune = _editor(param, typed), TextEditor(), SwitchEditor("Tune")
        controls = QWidget()
        super().__init__(title, controls, param.help if param else "", notices)
        self.single, self.tried, self.tune, self._param, self._typed = single, tried, tune, param, typed
        self.setToolTip(plain_tip(name))
        for editor, label in ((single, title), (tried, f"{title}: values to try"), (tune, f"Tune {title}")):
            editor.set_name(label)
        row = QHBoxLayout(controls)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(single, 1)
        row.addWidget(tried, 1)
        row.addWidget(tune)
        if not (param and typed):
            row.addWidget(icon_button("remove", f"Remove {title}", self.removed.emit))
        single.edited.connect(lambda value: self.value_edited.emit(NONE if value is None else value))
        tried.edited.connect(self._list_values)
        tune.edited.connect(self._switch)

    def show_value(self, value: Any, values: list[Any] | None) -> None:
        self.single.set_value(None if self._typed and value == NONE else value)
        self.tried.set_value(values_text(values or ()))
        self.tune.set_value(values is not None)
        self.single.setVisible(values is None)
        self.tried.setVisible(values is not None)
        self.notices.show_error(None)

    def _switch(self, tuned: bool) -> None:
        offered = list(self._param.grid) if self._param and self._typed else [self.single.value()]
        self.values_edited.emit(offered if tuned else None)

    def _list_values(self, text: str) -> None:
        if not self.tune.value():
            return
        try:
            values = parse_values(text, self._param if self._typed else None)
        except ValueError as error:
            self.notices.show_error(UserError(str(error)))
        else:
            self.tried.set_value(values_text(values))
            self.notices.show_error(None)
            self.values_edited.emit(values)


class Parameters(QWidget):
    edited = Signal(object)
    """New values for some of the model's `params`, `tune` and `tries`."""

    def __init__(self, model: ModelSettings, on_fix: Callable[[Fix], object]) -> None:
        super().__init__()
        self._model, self._on_fix = model, on_fix
        self._refused: ParameterRow | None = None
        self._known = {param.name: param for param in KINDS[model.kind].params}
        self.rows: dict[str, ParameterRow] = {}
        self._built_for: dict[str, bool] = {}
        self._row_column = QVBoxLayout()
        self._row_column.setSpacing(theme.GAP)

        self.new_name = QLineEdit(placeholderText="Its name, as in the library")
        self.new_value = QLineEdit(placeholderText="Value")
        self._new_error = Notices()
        adder = QWidget()
        row = QHBoxLayout(adder)
        row.setContentsMargins(0, 0, 0, 0)
        for line, stretch in ((self.new_name, 3), (self.new_value, 2)):
            line.setAccessibleName(f"Another parameter: {line.placeholderText()}")
            line.returnPressed.connect(self._add)
            row.addWidget(line, stretch)
        row.addWidget(button("Add", self._add))

        tries = NumberEditor(1, 10_000, suffix=" combinations")
        tries.set_value(_USUAL_TRIES)
        self.tries = OptionalEditor(tries, "No: try every combination")
        self.tries.edited.connect(lambda tries: self.edited.emit({"tries": tries}))
        self._tries_row, self.tuning = FormRow("Random sample", self.tries), Label(kind="muted")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(theme.GAP)
        column.addLayout(self._row_column)
        for widget in (FormRow("Other parameter", adder, notices=self._new_error), self._tries_row, self.tuning):
            column.addWidget(widget)

    def show_model(self, model: ModelSettings) -> None:
        self._model = model
        aliased = {usual for name in (*model.params, *model.tune) if (usual := self._usual(name)) != name}
        values = {name: param.default for name, param in self._known.items() if name not in aliased} | model.params
        values |= {name: tried[0] for name, tried in model.tune.items() if name not in values}
        typed = {name: name in self._known and is_typed(self._known[name], value) for name, value in values.items()}
        if typed != self._built_for:
            self._build(typed)
        for name, row in self.rows.items():
            row.show_value(values[name], model.tune.get(name))
        total = prod(map(len, model.tune.values()))
        self.tries.set_value(model.tries)
        self._tries_row.setVisible(bool(model.tune))
        self.tuning.setVisible(bool(model.tune))
        tried = f"{model.tries:,} of the " if model.tries and model.tries < total else ""
        self.tuning.setText(
            f"Nested cross-validation: each fold tries {tried}{counted(total, 'combination')} on its own training "
            "rows, and keeps the best. Its test rows play no part in the choice."
        )

    def show_refusal(self, error: UserError | None) -> bool:
        """Shows an error beside the parameter that its key names, and returns whether there is one."""
        row = self.rows.get(error.key.split(".", 3)[-1]) if error else None
        if self._refused not in (None, row) and self._refused in self.rows.values():
            self._refused.notices.show_error(None)
        self._refused = row
        if row:
            row.notices.show_error(error)
        return row is not None

    def _usual(self, name: str) -> str:
        return usual_name(self._model.traits.regressor, name)

    def _build(self, typed: dict[str, bool]) -> None:
        for row in self.rows.values():
            row.blockSignals(True)
        clear_layout(self._row_column)
        self._built_for = typed
        kind = self._model.traits
        self.rows = {
            name: ParameterRow(name, title_of(kind, name), self._known.get(name), fits, Notices(self._on_fix))
            for name, fits in typed.items()
        }
        for name, row in self.rows.items():
            if kind.reads_history:
                row.tune.hide()
            row.value_edited.connect(partial(self._set, "params", name))
            row.values_edited.connect(partial(self._set, "tune", name))
            row.removed.connect(partial(self._remove, name))
            self._row_column.addWidget(row)

    def _with(self, table: str, name: str, value: Any) -> dict[str, Any]:
        values = getattr(self._model, table) | {name: value}
        return {key: value for key, value in values.items() if value is not None}

    def _set(self, table: str, name: str, value: Any) -> None:
        changes = {table: self._with(table, name, value)}
        if table == "tune" and value is None and name not in self._known:
            changes["params"] = self._with("params", name, self.rows[name].single.value())
        self.edited.emit(changes)

    def _remove(self, name: str) -> None:
        self.edited.emit({table: self._with(table, name, None) for table in ("params", "tune")})

    def _add(self) -> None:
        name, text = self.new_name.text().strip(), self.new_value.text().strip()
        if not (name.isidentifier() and text):
            self._new_error.show_error(UserError("Give a parameter’s name, such as max_features, and its value."))
            return
        self._new_error.show_error(None)
        self.new_name.clear()
        self.new_value.clear()
        self._set("params", self._usual(name), parse_value(text))
