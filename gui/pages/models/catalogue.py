"""The dialog behind Add model: each kind that suits the target, with what it is good for."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from engine.study.catalogue import KINDS, ModelKind
from gui.core import theme
from gui.widgets.buttons import button
from gui.widgets.dialog_window import Dialog
from gui.widgets.frame import scrolling
from gui.widgets.text import Label

_COLUMNS = 2


class Catalogue(Dialog):
    chosen = Signal(str)

    def __init__(self, parent: QWidget, classify: bool) -> None:
        super().__init__(parent, "Add model")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        content = QWidget()
        grid = QGridLayout(content)
        grid.setContentsMargins(0, 0, theme.GAP, 0)
        grid.setHorizontalSpacing(2 * theme.MARGIN)
        grid.setVerticalSpacing(theme.GAP + 4)
        suited = [(name, kind) for name, kind in KINDS.items() if kind.can(classify)]
        for position, (name, kind) in enumerate(suited):
            grid.addLayout(self._entry(name, kind), *divmod(position, _COLUMNS))
            grid.setColumnStretch(position % _COLUMNS, 1)
        self.body.addWidget(scrolling(content))
        self.resize(1040, 620)

    def _entry(self, name: str, kind: ModelKind) -> QHBoxLayout:
        words, row = QVBoxLayout(), QHBoxLayout()
        words.setSpacing(0)
        words.addWidget(Label(kind.title, "heading"))
        words.addWidget(Label(kind.good_for, "muted"))
        row.addLayout(words, 1)
        if kind.installed:
            add = button("Add", partial(self._choose, name))
            add.setObjectName(f"add.{name}")
            add.setAccessibleName(f"Add {kind.title}")
            row.addWidget(add, 0, Qt.AlignmentFlag.AlignTop)
        else:
            words.addWidget(how := Label(kind.how_to_install, "muted"))
            how.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        words.addStretch()
        return row

    def _choose(self, name: str) -> None:
        self.close()
        self.chosen.emit(name)
