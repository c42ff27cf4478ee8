"""A list of names, each with a box to tick."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem


class TickList(QListWidget):
    toggled = Signal(str, bool)
    """A name that the user has ticked or unticked."""

    def __init__(self, name: str, most_lines: int = 0) -> None:
        """With `most_lines`, it is only as high as so many names, and half of the next if there is one."""
        super().__init__()
        self._most_lines = most_lines
        self.setAccessibleName(name)
        self.itemChanged.connect(self._announce)

    @property
    def ticked(self) -> list[str]:
        return [item.text() for item in self._items() if item.checkState() == Qt.CheckState.Checked]

    def show_names(self, names: Sequence[str], ticked: Collection[str]) -> None:
        """Lists the names, with these ticked. No signal is sent."""
        with QSignalBlocker(self):
            if list(names) != [item.text() for item in self._items()]:
                self.clear()
                self.addItems(names)
            for item in self._items():
                item.setCheckState(Qt.CheckState.Checked if item.text() in ticked else Qt.CheckState.Unchecked)
        if self._most_lines:
            line = max(self.sizeHintForRow(0), self.fontMetrics().height())
            lines = min(max(len(names), 1), self._most_lines + 0.5)
            self.setFixedHeight(round(lines * line) + 2 * self.frameWidth() + 2)

    def _items(self) -> list[QListWidgetItem]:
        return [self.item(row) for row in range(self.count())]

    def _announce(self, item: QListWidgetItem) -> None:
        self.toggled.emit(item.text(), item.checkState() == Qt.CheckState.Checked)
