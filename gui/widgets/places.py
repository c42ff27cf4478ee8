"""Choosing where an export goes, and showing it afterwards."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from gui.widgets.dialogs import CANCEL, ask, choose_folder, refuse_the_data


def choose_export_folder(parent: QWidget, title: str, names_in: Callable[[Path], Iterable[str]]) -> Path | None:
    """Asks before any of the named files is replaced."""
    if not (folder := choose_folder(parent, title)):
        return None
    names = list(names_in(folder))
    if answer := refuse_the_data(parent, [folder / name for name in names]):
        return None if answer == CANCEL else choose_export_folder(parent, title, names_in)
    taken = ", ".join(name for name in names if (folder / name).exists())
    detail = f"So that two exports never mix, these will be replaced or removed: {taken}."
    declined = taken and ask(parent, f"Replace the files in {folder.name}?", detail, ["Replace"], CANCEL) == CANCEL
    return None if declined else folder


def showing(place: Path) -> tuple[str, Callable[[], object]]:
    """Gives the title and the action of a button that shows a file or a folder in its own program."""
    return "Show the folder" if place.is_dir() else "Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(place))
