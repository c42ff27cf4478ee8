"""One of the study's models: a line that sums it up, which unfolds into its form."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.core.findings import Finding, UserError
from engine.features.questions import question_of
from engine.features.target_kinds import kind_of
from engine.study.models import ModelSettings
from gui.core import theme
from gui.forms.form import SettingsForm
from gui.pages.models.parameters import Parameters
from gui.pages.models.values import title_of, value_text
from gui.state.document import Document
from gui.widgets.buttons import icon_button
from gui.widgets.frame import Card
from gui.widgets.notices import Notices
from gui.widgets.text import Label

_LABELS = {
    ("column", None): "Choose…",
    "later_row": "One horizon after its row",
    "own_row": "The date of its own row",
    "side": "Up or down only: a rule",
    ("predicts", None): "Choose…",
}
_SYMBOL_SCOPES = {"per_symbol": "One for each symbol", "pooled": "Pooled over all symbols"}
_SERIES_SCOPES = {"per_symbol": "One for each series", "pooled": "Pooled over all series"}


def summary(model: ModelSettings) -> str:
    """Returns the line under a model's heading: the settings that differ from the usual."""
    kind = model.traits
    parts = [
        kind.title * (model.name != model.kind),
        model.estimator,
        model.column if model.column != model.name else "",
        "Pooled" * (model.scope == "pooled"),
    ]
    parts += [
        f"{title_of(kind, name)} {_brief(value)}" for name, value in model.params.items() if name not in model.tune
    ]
    parts += [f"{title_of(kind, name)} tuned" for name in model.tune]
    parts += (
        ["Balanced"] * model.balance + ["Not standardised"] * (not model.scale) + ["Must be beaten"] * model.must_beat
    )
    return " · ".join(filter(None, parts)) or "Default settings"


def _brief(value: object) -> str:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return f"{value:,.10g}" if is_number else value_text(value)


class ModelForm(QWidget):
    def __init__(self, document: Document, position: int, model: ModelSettings) -> None:
        super().__init__()
        self._document, self._key = document, f"models.{position}"
        first = ["name", *filter(None, [model.traits.needs]), *["predicts"] * model.traits.is_ready_made, "must_beat"]
        self._naming = SettingsForm(document, self._key, only=first, labels=_LABELS)
        scopes = _SYMBOL_SCOPES if document.study and question_of(document.study) == "price" else _SERIES_SCOPES
        self._fitting = SettingsForm(document, self._key, only=["scope", "balance", "scale"], labels=scopes)
        self.parameters = Parameters(model, document.apply)
        self.parameters.edited.connect(self._edit)
        column = QVBoxLayout(self)
        column.setContentsMargins(30, 0, 0, 4)
        column.setSpacing(theme.GAP)
        column.addWidget(Label(model.traits.good_for, "muted"))
        for widget in (self._naming, self.parameters, self._fitting):
            column.addWidget(widget)
        if model.traits.is_ready_made:
            self.parameters.hide()
        if not model.traits.uses_features:
            self._fitting.hide()

    def show_model(self, model: ModelSettings) -> None:
        self.parameters.show_model(model)
        labelled, rows = self._document.labelled, self._fitting.rows
        if labelled and rows:
            rows["scope"].setVisible(len(labelled.table.symbols) > 1)
            rows["balance"].setVisible(bool(labelled.classes))
        if (study := self._document.study) and "predicts" in self._naming.rows:
            self._naming.rows["predicts"].setVisible(not kind_of(study.target).is_ready_made)

    def shows_error(self) -> bool:
        return self._naming.shows_error() or self._fitting.shows_error()

    def _edit(self, values: dict[str, object]) -> None:
        self._document.change({f"{self._key}.{name}": value for name, value in values.items()})


class ModelCard(Card):
    toggled = Signal()
    copied = Signal()
    removed = Signal()

    def __init__(self, document: Document, position: int) -> None:
        super().__init__()
        self._document, self._position = document, position
        self.form: ModelForm | None = None
        self._kind = ""
        self.name, self.summary, self.notices = Label(kind="heading"), Label(kind="muted"), Notices(document.apply)
        self.unfold = icon_button("right", "Settings", self.toggled.emit)
        self.copy = icon_button("copy", "Add a copy", self.copied.emit)
        self.remove = icon_button("remove", "Remove", self.removed.emit)
        words = QVBoxLayout()
        words.setSpacing(0)
        for label in (self.name, self.summary):
            label.setMinimumWidth(60)
            words.addWidget(label)
        self._header = QHBoxLayout()
        self._header.setSpacing(2)
        self._header.addWidget(self.unfold)
        self._header.addLayout(words, 1)
        self._header.addWidget(self.copy)
        self._header.addWidget(self.remove)
        self.body.setContentsMargins(6, 6, 10, 6)
        self.body.addLayout(self._header)
        self.body.addWidget(self.notices)

    def show_model(self, model: ModelSettings, unfolded: bool) -> None:
        self.name.setText(model.traits.title if model.name == model.kind else model.name)
        self.summary.setText(summary(model))
        self.unfold.setIcon(theme.icon("down" if unfolded else "right", "muted"))
        if not unfolded or model.kind != self._kind:
            self.drop_form()
        self._kind = model.kind
        if unfolded and self.form is None:
            self.form = ModelForm(self._document, self._position, model)
            self.body.addWidget(self.form)
        if self.form:
            self.form.show_model(model)

    def drop_form(self) -> None:
        if form := self.form:
            self.form = None
            # Losing the focus must not write a half-typed value to whichever model now has this position.
            for child in form.findChildren(QWidget):
                child.blockSignals(True)
                child.setObjectName("")
            form.hide()
            form.deleteLater()

    def owns(self, error: UserError | None) -> bool:
        """Returns whether the error is about this card's model."""
        return error is not None and f"{error.key}.".startswith(f"models.{self._position}.")

    def show_notices(self, error: UserError | None, finding: Finding | None) -> None:
        """Shows its model's error beside the parameter at fault, if that is on show, and else under the heading."""
        error = error if self.owns(error) else None
        placed = self.form is not None and self.form.parameters.show_refusal(error)
        self.notices.show_all([finding] if finding else [], None if placed else error)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._header.geometry().contains(event.position().toPoint()):
            self.toggled.emit()
