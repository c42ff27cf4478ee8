"""The trading settings, as one row that wraps."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine.study.trading import TradingSettings
from engine.trading.trades import fill_of
from engine.trading.view import TradingView
from gui.forms.field_editors import FieldShape, editor_for
from gui.state.document import Document
from gui.widgets.editors import ChoiceEditor, Editor
from gui.widgets.flow import FlowLayout
from gui.widgets.text import Label, plain_tip

_LABELS: dict[object, str] = {
    "long_short": "Long and short",
    "long_only": "Long only",
    "equal_weight": "Equal weights",
    "top_bottom": "Top against bottom",
    "next_open": "Next open",
    "next_bar": "A bar later",
    "same_bar": "Same bar",
}
_WIDTHS = {"side": 135, "fill": 110, "portfolio": 160}
_NUMBER_WIDTH = 66


class TradingSettingsBar(QWidget):
    """Edits the study's `trading` table. Each editor's object name is its dotted key, and its help is a tooltip."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._editors: dict[str, Editor] = {}
        self.rows: dict[str, QWidget] = {}
        """Each field's label and editor, by its name."""
        self._default_fill = ""
        flow = FlowLayout()
        self.setLayout(flow)
        for name, field in TradingSettings.model_fields.items():
            title, tip = field.title or name, field.description or ""
            editor = editor_for(FieldShape.of(field), title, True, _LABELS, "")
            assert editor is not None
            editor.setObjectName(f"trading.{name}")
            editor.set_name(title, tip)
            editor.setFixedWidth(_WIDTHS.get(name, _NUMBER_WIDTH))
            editor.edited.connect(partial(self._edit, name))
            self._editors[name], self.rows[name] = editor, QWidget(toolTip=plain_tip(tip))
            row = QHBoxLayout(self.rows[name])
            row.setContentsMargins(0, 0, 6, 0)
            row.addWidget(Label(title, wrap=False))
            row.addWidget(editor)
            flow.addWidget(self.rows[name])

    def show_settings(self, view: TradingView) -> None:
        """Shows the view's settings, without those that do not apply to its run."""
        results, settings = view.results, view.settings
        self._default_fill = fill_of(results)
        fills = dict.fromkeys([self._default_fill, "next_bar", "same_bar"])
        if isinstance(fill := self._editors["fill"], ChoiceEditor):
            fill.set_choices([(name, _LABELS[name]) for name in fills])
        is_panel = len(results.plan.symbols) > 1
        applies = {
            "threshold_bps": not results.classes,
            "threshold_probability": bool(results.classes),
            "portfolio": is_panel,
            "top_percent": is_panel and settings.portfolio == "top_bottom",
        }
        for name, editor in self._editors.items():
            value = view.backtest.fill if name == "fill" else getattr(settings, name)
            if editor.value() != value:
                editor.set_value(value)
            self.rows[name].setVisible(applies.get(name, True))

    def _edit(self, name: str, value: object) -> None:
        # The default stays unwritten, so that going back to it is no new trial.
        self._document.change({f"trading.{name}": None if value == self._default_fill else value})
