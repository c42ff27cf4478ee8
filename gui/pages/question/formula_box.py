"""A line for typing a formula, which completes the names of functions and columns."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QModelIndex, QStringListModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit

from engine.features.formula import column_text
from engine.features.functions import Function

_MOST_OFFERS = 50


class FormulaBox(QLineEdit):
    def __init__(self) -> None:
        super().__init__(placeholderText="Type a formula, or build one above")
        self.setAccessibleName("Formula")
        self.setObjectName("feature.formula")
        self._insertions: dict[str, str] = {}
        self._offers = QStringListModel(self)
        self.completion = QCompleter(self._offers, self)
        self.completion.setWidget(self)
        self.completion.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self.completion.activated[QModelIndex].connect(self._complete)  # type: ignore[index]
        self.textEdited.connect(self._offer)

    def set_names(self, columns: Iterable[str], functions: Iterable[Function]) -> None:
        self._insertions = {name: column_text(name) for name in columns} | {
            function.signature: function.name + ("(" if function.parameters else "()")
            for function in functions
            if function.name.isidentifier()
        }

    @property
    def offers(self) -> list[str]:
        return self._offers.stringList()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        popup = self.completion.popup()
        accepts = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)
        if popup and popup.isVisible() and (accepts or event.key() == Qt.Key.Key_Escape):
            event.ignore()  # The completer handles it.
        else:
            super().keyPressEvent(event)

    def _word(self) -> str:
        """The name being typed, unless the cursor is inside quotes."""
        before = self.text()[: self.cursorPosition()]
        match = re.search(r"(?<!\w)[^\W\d]\w*$", before[-100:])
        return match[0] if match and not (before.count("'") % 2 or before.count('"') % 2) else ""

    def _offer(self) -> None:
        word = self._word()
        fitting = [name for name in self._insertions if word and word.casefold() in name.partition("(")[0].casefold()]
        fitting.sort(key=lambda name: not name.casefold().startswith(word.casefold()))
        self._offers.setStringList([] if word in self._insertions else fitting[:_MOST_OFFERS])
        popup = self.completion.popup()
        assert popup
        if self.offers:
            self.completion.complete()
            popup.setCurrentIndex(self.completion.completionModel().index(0, 0))
        else:
            popup.hide()

    def _complete(self, offer: QModelIndex) -> None:
        insertion = self._insertions[offer.data()]
        self.cursorBackward(True, len(self._word()))
        self.insert(insertion)
