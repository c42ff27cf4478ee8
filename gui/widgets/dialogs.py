"""The few questions that need a dialog."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox, QWidget

from engine.core.findings import UserError
from gui.core import preferences
from gui.widgets.text import without_mnemonic

CANCEL = "Cancel"


@runtime_checkable
class _HoldsData(Protocol):
    def check_targets(self, paths: Iterable[Path]) -> None: ...


DATA_PATTERNS = (
    "*.csv *.tsv *.txt *.dat *.data *.gz *.bz2 *.xz *.zip *.parquet *.feather *.xlsx *.xlsm *.xlsb *.xls *.ods "
    "*.json *.jsonl *.dta *.arff"
)


def ask(parent: QWidget | None, question: str, detail: str, answers: Sequence[str], default: str = "") -> str:
    """Gives the answer that was clicked, or `CANCEL`, which is always offered. Enter picks `default` or the first."""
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


def choose_files_to_open(
    parent: QWidget, title: str, filters: str = f"Data ({DATA_PATTERNS});;All files (*)"
) -> list[Path]:
    return [
        Path(name) for name in QFileDialog.getOpenFileNames(parent, title, str(preferences.last_folder()), filters)[0]
    ]


def choose_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(preferences.last_folder()))
    return Path(name) if name else None


def choose_file_to_save(parent: QWidget, title: str, suggestion: str | Path, filters: str) -> Path | None:
    """Returns the path that the user chooses, with the suggestion's suffix, or None. It is never the open data's."""
    suggested = preferences.last_folder() / suggestion
    if not (name := QFileDialog.getSaveFileName(parent, title, str(suggested), filters)[0]):
        return None
    path = Path(name if Path(name).suffix.lower() == suggested.suffix else name + suggested.suffix)
    if answer := refuse_the_data(parent, [path]):
        return None if answer == CANCEL else choose_file_to_save(parent, title, suggestion, filters)
    # The dialog has asked about replacing the name as typed, not this one.
    unasked = path != Path(name) and path.exists()
    declined = unasked and ask(parent, f"Replace {path.name}?", "It exists already.", ["Replace"], CANCEL) == CANCEL
    return None if declined else path


def refuse_the_data(widget: QWidget, paths: Iterable[Path]) -> str:
    """Refuses paths that would replace the data in the widget's window, and returns the answer, or else nothing."""
    owner: QObject | None = widget
    while owner is not None and not isinstance(owner, _HoldsData):
        owner = owner.parent()
    try:
        if owner is not None:
            owner.check_targets(paths)
    except UserError as error:
        return ask(widget, "Foldwise does not write there.", str(error), ["Choose another place…"])
    return ""
