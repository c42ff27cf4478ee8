"""Every kind of model, with what it is good for and a button that adds it."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.study.catalogue import KINDS, ModelKind
from gui.widgets.buttons import button
from gui.widgets.text import Label


class _Entry(QWidget):
    def __init__(self, kind: ModelKind, add: QWidget) -> None:
        super().__init__()
        self._kind, self._add, self._installed = kind, add, kind.installed
        self._obstacle = Label(kind="muted")
        self._obstacle.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        words = QVBoxLayout()
        words.setSpacing(0)
        for label in (Label(kind.title, "heading"), Label(kind.good_for, "muted"), self._obstacle):
            words.addWidget(label)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addLayout(words, 1)
        row.addWidget(add, 0, Qt.AlignmentFlag.AlignVCenter)

    def suit(self, classify: bool) -> None:
        obstacle = ""
        if not self._kind.can(classify):
            obstacle = "Not for this target, which " + ("has classes." if classify else "is a number.")
        elif not self._installed:
            obstacle = self._kind.how_to_install
        self._obstacle.setText(obstacle)
        self._obstacle.setVisible(bool(obstacle))
        self._add.setEnabled(not obstacle)


class Catalogue(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._entries = []
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(10)
        for name, kind in KINDS.items():
            add = button("Add", partial(self.chosen.emit, name))
            add.setObjectName(f"add.{name}")
            add.setAccessibleName(f"Add {kind.title}")
            self._entries.append(_Entry(kind, add))
            column.addWidget(self._entries[-1])

    def suit(self, classify: bool) -> None:
        for entry in self._entries:
            entry.suit(classify)
