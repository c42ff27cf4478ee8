"""The few questions that need a dialog."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QWidget

from gui.core import preferences
from gui.widgets.text import without_mnemonic

CANCEL = "Cancel"
DATA_PATTERNS = (
    "*.csv *.tsv *.txt *.dat *.data *.gz *.bz2 *.xz *.zip *.parquet *.feather *.xlsx *.xlsm *.xlsb *.xls *.ods "
    "*.json *.jsonl *.dta *.arff"
)


def ask(parent: QWidget | None, question: str, detail: str, answers: Sequence[str], default: str = "") -> str:
    """The answer that was clicked, or `CANCEL`, which is always offered. Enter gives `default`, or else the first."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Foldwise", question, parent=parent)
    box.setInformativeText(detail)
    for label in box.findChildren(QLabel):
        label.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {answer: box.addButton(without_mnemonic(answer), QMessageBox.ButtonRole.AcceptRole) for answer in answers}
    buttons[CANCEL] = box.addButton(CANCEL, QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(buttons[default or answers[0]])
    box.exec()
    clicked = next((answer for answer, button in buttons.items() if button is box.clickedButton()), CANCEL)
    box.deleteLater()
    return clicked


def choose_files_to_open(parent: QWidget, title: str, filters: str) -> list[Path]:
    return [
        Path(name) for name in QFileDialog.getOpenFileNames(parent, title, str(preferences.last_folder()), filters)[0]
    ]


def choose_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(preferences.last_folder()))
    return Path(name) if name else None


def choose_file_to_save(parent: QWidget, title: str, suggestion: str | Path, filters: str) -> Path | None:
    """A name typed without the suggestion's suffix gets it."""
    suggested = preferences.last_folder() / suggestion
    name = QFileDialog.getSaveFileName(parent, title, str(suggested), filters)[0]
    if not name or Path(name).suffix.lower() == suggested.suffix:
        return Path(name) if name else None
    path = Path(name + suggested.suffix)
    # The dialog has asked about replacing the name as typed, not this one.
    declined = (
        path.exists() and ask(parent, f"Replace {path.name}?", "It exists already.", ["Replace"], CANCEL) == CANCEL
    )
    return None if declined else path
