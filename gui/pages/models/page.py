"""The Models step: which models to try, with what settings, and how long that will take."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from engine.core.findings import counted
from engine.data.base.names import unused_name
from engine.features.questions import question_of
from engine.study.models import ModelSettings
from engine.workflow.model_sets import default_models, quick_set, thorough_set
from engine.workflow.outlook import Outlook, outlook_for
from gui.core import preferences, theme
from gui.core.tasks import Task
from gui.pages.models.card import ModelCard
from gui.pages.models.catalogue import Catalogue
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.frame import Fold, PageFrame
from gui.widgets.notices import Notices
from gui.widgets.text import Label, plain_tip

_LIST_WIDTH = 600
_SETS = {
    "Quick set": (quick_set, "Replaces the list with the fast models that the study started with."),
    "Thorough set": (thorough_set, "Replaces the list with seven models, most of them tuned in each fold."),
}


class ModelsPage(PageFrame):
    def __init__(self, document: Document) -> None:
        super().__init__(
            "Models", "Each is cross-validated on the same folds. Click one to set or tune its hyperparameters."
        )
        self._document = document
        self._unfolded: int | None = None
        self._outlook = Outlook()
        self._outdated = False
        self._task = Task(self)
        self.cards: list[ModelCard] = []

    def assemble(self) -> Iterator[None]:
        document = self._document
        self.scroll_area.setMinimumWidth(_LIST_WIDTH)
        self.sets = {title: button(title, partial(self._use_set, title)) for title in _SETS}
        buttons = QHBoxLayout()
        buttons.addWidget(button("Add model", self._open_catalogue, icon="add"))
        buttons.addStretch()
        for title, made in self.sets.items():
            made.setCheckable(True)
            made.setToolTip(plain_tip(_SETS[title][1]))
            buttons.addWidget(made)
        self._card_column = QVBoxLayout()
        self._card_column.setSpacing(theme.GAP - 2)
        self.settings.addLayout(buttons)
        self.settings.addLayout(self._card_column)
        yield

        self.estimate, self.notices = Label(kind="lead"), Notices(document.apply)
        self.baselines = Label(kind="muted")
        self.baseline_fold = Fold("Baselines", self.baselines)
        for widget in (self.estimate, self.notices, self.baseline_fold):
            self.effect.addWidget(widget)
        self.effect.addStretch()

        yield
        document.opened.connect(partial(self._unfold, None))
        document.study_changed.connect(self._refresh)
        document.labelled_changed.connect(self._refresh)
        document.prepared_changed.connect(self._look_ahead)
        document.error_changed.connect(self._show_outlook)
        self._refresh()
        self._look_ahead()

    @property
    def _models(self) -> tuple[ModelSettings, ...]:
        return self._document.study.models if self._document.study else ()

    @property
    def _classify(self) -> bool:
        return bool(self._document.labelled and self._document.labelled.classes)

    def _set(self, title: str) -> tuple[ModelSettings, ...]:
        """The Quick set is what the study started with, which pools many series or short ones."""
        make, study, table = _SETS[title][0], self._document.study, self._document.table
        if make is quick_set and study and table is not None:
            return default_models(question_of(study), table, self._classify)
        return make(self._classify)

    def _refresh(self) -> None:
        models = self._models
        for title, made in self.sets.items():
            made.setChecked(models == self._set(title))
        while len(self.cards) > len(models):
            card = self.cards.pop()
            card.drop_form()
            card.hide()
            card.deleteLater()
        for position in range(len(self.cards), len(models)):
            self.cards.append(card := ModelCard(self._document, position))
            card.toggled.connect(partial(self._toggle, position))
            card.copied.connect(partial(self._copy, position))
            card.removed.connect(partial(self._remove, position))
            self._card_column.addWidget(card)
        for position, (card, model) in enumerate(zip(self.cards, models, strict=True)):
            card.show_model(model, position == self._unfolded)

    def _open_catalogue(self) -> None:
        catalogue = Catalogue(self, self._classify)
        catalogue.chosen.connect(lambda kind: self._add(ModelSettings(kind=kind), len(self._models)))
        catalogue.present()

    def _toggle(self, position: int) -> None:
        self._unfold(None if position == self._unfolded else position)

    def _unfold(self, position: int | None) -> None:
        self._unfolded = position
        self._refresh()
        self._show_outlook()
        if position is not None:
            self.reveal(self.cards[position])

    def _use_set(self, title: str) -> None:
        self._unfold(None)
        self._document.change({"models": self._set(title)})

    def _add(self, model: ModelSettings, position: int) -> None:
        models = list(self._models)
        taken = {each.name for each in models}
        stem = model.kind if model.name.startswith(f"{model.kind}_") else model.name
        models.insert(position, model.model_copy(update={"name": unused_name(stem, taken)}))
        self._unfold(None)
        if self._document.change({"models": models}):
            self._unfold(position)

    def _copy(self, position: int) -> None:
        self._add(self._models[position], position + 1)

    def _remove(self, position: int) -> None:
        self._unfold(None)
        self._document.change({f"models.{position}": None})

    def showEvent(self, event: QShowEvent) -> None:
        if self._outdated:
            self._look_ahead()

    def _look_ahead(self) -> None:
        """Only while the page shows: on a large table it would slow every other step's preview."""
        self._outdated = not self.isVisible()
        if (prepared := self._document.prepared) and not self._outdated:
            jobs = preferences.workers()
            self._task.start(lambda _: outlook_for(prepared, jobs), self._show_outlook)
        else:
            self._task.cancel()
            self._show_outlook(Outlook())

    def _show_outlook(self, outlook: Outlook | None = None) -> None:
        self._outlook = outlook = outlook or self._outlook
        self.estimate.setText(outlook.sentence or counted(len(self._models), "model"))
        rule = "A model counts as working only if it beats every one of these out of sample."
        lines = (f"{title}: {sentence}" for title, sentence in outlook.baselines.items())
        self.baselines.setText("\n\n".join([rule, *lines]))
        self.baseline_fold.header.setText(f"Compared with {counted(len(outlook.baselines), 'baseline')}")
        self.baseline_fold.setVisible(bool(outlook.baselines))
        for card, model in zip(self.cards, self._models, strict=False):
            card.show_notices(outlook.error, outlook.findings.get(model.name))
        in_a_card = any(card.owns(outlook.error) for card in self.cards)
        error = self._document.error
        if error and any(card.form and card.form.shows_error() for card in self.cards):
            error = None
        self.notices.show_all(filter(None, [outlook.long_run]), error or (None if in_a_card else outlook.error))
