"""The presets, and the choice of strategy."""

from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton, QVBoxLayout, QWidget

from engine.core.findings import Fix, UserError
from engine.splits.presets import PRESETS, Preset, offers
from engine.study.strategies import STRATEGIES
from engine.workflow.split_edits import fresh_split, is_in_use, split_of
from gui.core import theme
from gui.forms.form import FormRow
from gui.state.document import Document
from gui.widgets.buttons import button
from gui.widgets.editors import ChoiceEditor
from gui.widgets.flow import FlowLayout
from gui.widgets.notices import Notices
from gui.widgets.text import Label, plain_tip


class StrategyPicker(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.presets: dict[str, QPushButton] = {}
        presets = FlowLayout()
        for preset in PRESETS:
            self.presets[preset.title] = made = button(preset.title, partial(self._apply, preset))
            made.setObjectName(f"preset.{preset.title}")
            made.setCheckable(True)
            presets.addWidget(made)
        self.menu = QMenu(self, toolTipsVisible=True)
        self._entries = {title: self.menu.addAction(title, made.click) for title, made in self.presets.items()}
        self.more = button("More…", lambda: self.menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft())))
        presets.addWidget(self.more)
        self.refusal = Notices(document.apply)
        self.choice, self._summary = ChoiceEditor(), Label(kind="muted")
        self.choice.setObjectName("split.strategy")
        self.choice.edited.connect(self._switch)
        self._row = FormRow("Strategy", self.choice, notices=Notices(document.apply))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(4)
        column.addLayout(presets)
        column.addWidget(self.refusal)
        column.addSpacing(theme.GAP)
        column.addWidget(self._row)
        column.addWidget(self._summary)
        for signal in (document.study_changed, document.table_changed):
            signal.connect(self._refresh)
        document.error_changed.connect(self._show_error)
        self._refresh()

    def _refresh(self) -> None:
        study, table = self._document.study, self._document.table
        if study is None or table is None:
            return
        timed = table.time is not None
        self.refusal.show_error(None)
        for preset in PRESETS:
            made, in_use = self.presets[preset.title], is_in_use(preset, study)
            prominent = in_use or preset.is_usual(study, table)
            made.setVisible(preset.suits(table) and prominent)
            made.setChecked(in_use)
            made.setToolTip(plain_tip(_explanation(preset, timed)))
            self._entries[preset.title].setVisible(preset.suits(table) and not prominent)
            self._entries[preset.title].setToolTip(made.toolTip())
        self.more.setVisible(not self.menu.isEmpty())
        self.choice.set_choices((name, kind.title) for name, kind in STRATEGIES.items() if offers(name, table))
        self.choice.set_value(study.split.strategy)
        self._summary.setText(study.split.summary)
        self._show_error()

    def _show_error(self) -> None:
        self._row.notices.show_error(self._document.error_under("split.strategy"))

    def _apply(self, preset: Preset) -> None:
        study, table = self._document.study, self._document.table
        self._refresh()
        if study is None or table is None:
            return
        try:
            self._document.change(preset.changes(study, table), keeping=preset.changes(study, table, keep_holdout=True))
        except UserError as error:
            own = Fix("Add my own period", {"split": fresh_split("periods", study, table)})
            self.refusal.show_error(UserError(str(error), fixes=(own,)))

    def _switch(self, strategy: str) -> None:
        if (study := self._document.study) and (table := self._document.table):
            self._document.change({"split": fresh_split(strategy, study, table)})


def _explanation(preset: Preset, timed: bool) -> str:
    split = split_of(preset)
    if split.strategy == "periods" or split.own_holdout(1) is not None:
        return split.summary
    holdout = "no holdout" if preset.holdout == "none" else f"a {preset.holdout} holdout"
    return f"{split.describe(timed)}, with {holdout}." + " On time data, this is leaky." * (
        timed and split.shuffles(timed)
    )
