"""The choice of metric, model, symbol and fold. Each tab shows those that it follows."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine.features.questions import QUESTION_WORDS, question_of
from engine.scoring.metrics import METRICS
from engine.scoring.tables import shown_folds
from engine.splits.plan import Plan
from engine.study.titles import model_title
from gui.charts.timeline.lanes import fold_name
from gui.pages.results.view import Focus, Picker
from gui.state.document import Document
from gui.widgets.editors import ChoiceEditor
from gui.widgets.text import plain_tip

_LEAST_WIDTH, _WIDTH = 84, 230
_LIST_WIDTH, _WIDEST_LIST = 220, 560
_GAP = 6


class Pickers(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        selection = document.selection
        self.editors: dict[Picker, ChoiceEditor] = {
            name: ChoiceEditor() for name in ("metric", "model", "symbol", "fold", "horizon")
        }
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(_GAP)
        for name, editor in self.editors.items():
            editor.set_name(name.capitalize())
            editor.setObjectName(f"results.{name}")
            editor.setToolTip(name.capitalize())
            row.addWidget(editor)
            editor.hide()
        self.editors["metric"].edited.connect(lambda metric: document.change({"metric": metric}))
        self.editors["model"].edited.connect(lambda model: selection.set(model=model))
        self.editors["symbol"].edited.connect(lambda symbol: selection.set(symbol=symbol))
        self.editors["fold"].edited.connect(lambda fold: selection.set(fold=fold))
        self.editors["horizon"].edited.connect(lambda horizon: selection.set(horizon=horizon))

    def fit_into(self, width: int) -> None:
        """Shares the room that the tabs leave."""
        shown = [editor for editor in self.editors.values() if not editor.isHidden()]
        for editor in shown:
            editor.setFixedWidth(min(max(width // len(shown) - _GAP, _LEAST_WIDTH), _WIDTH))
        # Laid out only in the next turn of the event loop, they would be painted over each other first.
        for layout in (self.layout(), (parent := self.parentWidget()) and parent.layout()):
            if layout:
                layout.activate()

    def show_focus(self, focus: Focus, wanted: Sequence[Picker], models: Sequence[str]) -> None:
        plan, metrics = focus.results.plan, focus.scores.shown.metrics
        metrics = list(dict.fromkeys([*metrics, focus.metric]))
        models = [name for name in models if name in (*focus.scores.shown.names, focus.model)]
        folds = sorted({*shown_folds(plan).tolist(), *([] if focus.fold is None else [focus.fold])})
        symbol = None if focus.symbol is None else plan.symbols[focus.symbol]
        choices: dict[Picker, tuple[list[tuple[object, str]], object]] = {
            "metric": ([(name, METRICS[name].title) for name in metrics], focus.metric),
            "model": ([(name, model_title(name)) for name in models], focus.model),
            "symbol": (
                [
                    (None, f"All {QUESTION_WORDS[question_of(focus.results.study)].series_plural}"),
                    *zip(plan.symbols, focus.results.series_titles, strict=True),
                ],
                symbol,
            ),
            "fold": ([(None, "All folds"), *((fold, _fold_text(plan, fold)) for fold in folds)], focus.fold),
            "horizon": (
                [(at, f"{words} ahead") for at, words in enumerate(focus.horizons)],
                focus.horizon if focus.horizons else None,
            ),
        }
        for name, editor in self.editors.items():
            applies = bool(focus.horizons) if name == "horizon" else name in wanted
            editor.setVisible(applies and (name != "symbol" or focus.scores.is_panel))
            editor.set_choices(choices[name][0])
            editor.set_value(choices[name][1])
            longest = editor.fontMetrics().horizontalAdvance(
                max((text for _, text in choices[name][0]), key=len, default="")
            )
            editor.combo.view().setMinimumWidth(min(max(longest + 40, _LIST_WIDTH), _WIDEST_LIST))
        editor = self.editors["metric"]
        editor.setToolTip(plain_tip(f"The metric. {METRICS[focus.metric].explanation}"))
        for at, metric in enumerate(metrics):
            editor.combo.setItemData(at, plain_tip(METRICS[metric].explanation), Qt.ItemDataRole.ToolTipRole)


def _fold_text(plan: Plan, fold: int) -> str:
    name = fold_name(plan, fold)
    return name if name == plan.fold_labels[fold] else f"Fold {name}"
