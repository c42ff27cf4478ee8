"""Builds a formula by mouse. Its controls follow from the chosen function's parameters."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.data.table import Table
from engine.features.formula import call_text, column_text
from engine.features.functions import FUNCTIONS, Function
from engine.features.sets import usual_length
from gui.widgets.editors import ChoiceEditor, Editor, LengthEditor
from gui.widgets.text import Label, plain_tip

_NUMBERS = ("0", "1", "2", "100")


def functions_for(table: Table) -> list[Function]:
    return [
        function
        for function in FUNCTIONS.values()
        if (table.time is not None or not function.needs_time)
        and (table.is_series or not function.needs_series)
        and (len(table.symbols) > 1 or function.group != "Symbols")
    ]


class Builder(QWidget):
    built = Signal(str, str)
    """A formula, and a name for it."""

    def __init__(self) -> None:
        super().__init__()
        self._table: Table | None = None
        self._inputs: dict[str, str] = {}
        """The name of each formula that can be an input."""
        self._length_chosen = False
        self.function, self.value, self.other, self.symbol = (ChoiceEditor() for _ in range(4))
        self.length, self.longer = LengthEditor(), LengthEditor()
        self._help = Label(kind="muted")
        row = QHBoxLayout()
        for name in ("function", "value", "other", "symbol", "length", "longer"):
            editor: Editor = getattr(self, name)
            editor.setObjectName(f"feature.{name}")
            editor.set_name(name.capitalize())
            editor.setToolTip(plain_tip(name.capitalize()))
            row.addWidget(editor, 8 if editor is self.function else 4)
        self.function.edited.connect(self._choose_function)
        for editor in (self.length, self.longer):
            editor.edited.connect(self._choose_length)
        for editor in (self.value, self.other, self.symbol):
            editor.edited.connect(self._build)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(row)
        column.addWidget(self._help)

    def suit(self, table: Table, features: Mapping[str, str], bar_word: str) -> None:
        """Offers the table's columns and these features as inputs. Lengths are in bars or, as formulas show, rows."""
        for editor in (self.length, self.longer):
            editor.call_bars("bar" if bar_word == "bar" else "row")
        self._table, self._length_chosen = table, False
        columns = {column_text(name): name for name in table.frame.columns}
        self._inputs = columns | {text: name for name, text in features.items() if text not in columns}
        titles = [(function.name, f"{function.group}: {function.title}") for function in functions_for(table)]
        self.function.set_choices([("", "As it is"), *titles])
        self.symbol.set_choices((symbol, symbol) for symbol in table.symbols)
        self.other.set_choices([*self._inputs.items(), *((number, number) for number in _NUMBERS)])

    def start_from(self, formula: str, name: str = "") -> None:
        """Makes a formula the input of the next function. Nothing is emitted."""
        if name:
            self._inputs.setdefault(formula, name)
        self.value.set_choices((self._inputs | {formula: self._inputs.get(formula, formula)}).items())
        self.value.set_value(formula)
        self.function.set_value("")
        self._show_parameters()

    def choose(self, function: str) -> None:
        self.function.set_value(function)
        self._choose_function()

    def _editors(self) -> list[Editor]:
        if (function := FUNCTIONS.get(self.function.value())) is None:
            return [self.value]
        free: dict[str, list[Editor]] = {
            "values": [self.value, self.other],
            "length": [self.length, self.longer],
            "symbol": [self.symbol],
        }
        return [free[parameter.kind].pop(0) for parameter in function.parameters]

    def _choose_function(self) -> None:
        function = FUNCTIONS.get(self.function.value())
        editors = self._editors()
        for editor, parameter in zip(editors, function.parameters if function else (), strict=False):
            editor.setToolTip(plain_tip(parameter.label))
            # Two lengths make sense only together, so one that was chosen for another function is not kept.
            if parameter.kind == "length" and self._table and (self.longer in editors or not self._length_chosen):
                editor.set_value(usual_length(self._table, parameter.usual_bars))
        self._show_parameters()
        self._build()

    def _choose_length(self) -> None:
        self._length_chosen = True
        self._build()

    def _show_parameters(self) -> None:
        needed, function = self._editors(), FUNCTIONS.get(self.function.value())
        for editor in (self.value, self.other, self.symbol, self.length, self.longer):
            editor.setVisible(editor in needed)
        self._help.setText(function.help if function else "Choose a function to apply to the value on the right.")

    def _build(self) -> None:
        editors = self._editors()
        arguments = [editor.value() for editor in editors]
        words = [
            editor.value().split()[0] if isinstance(editor, LengthEditor) else self._inputs.get(editor.value(), "")
            for editor in editors
            if editor is not self.symbol
        ]
        if (function := FUNCTIONS.get(self.function.value())) is None:
            self.built.emit(arguments[0], words[0])
            return
        verb = function.name.removeprefix("rolling_") if function.name.isidentifier() else function.title.lower()
        verb = self.symbol.value() if self.symbol in editors else verb.replace(" ", "_")
        self.built.emit(call_text(function, arguments), "_".join(filter(None, [*words[:1], verb, *words[1:]])))
