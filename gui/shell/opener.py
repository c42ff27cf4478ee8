"""Opening whatever the user brings: data, a study, a bundle, a sample or pasted text."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from engine.core.files import BUNDLE_SUFFIX, home, make_folder, replacing
from engine.core.progress import Progress
from engine.storage.bundle import load_bundle
from engine.storage.saved import SavedStudy, load_work, study_path
from gui.core import preferences
from gui.shell.banners import Banners
from gui.shell.saver import Saver
from gui.state.document import Document
from gui.widgets import dialogs

if TYPE_CHECKING:
    from engine.scoring.evaluation import Evaluation
    from resources.samples import Sample

_STUDIES = f"*.toml *{BUNDLE_SUFFIX}"
_ALL_FILTERS = f"Data and studies ({dialogs.DATA_PATTERNS} {_STUDIES});;Studies ({_STUDIES});;All files (*)"


def dropped_paths(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


class Opener(QObject):
    def __init__(self, window: QWidget, document: Document, saver: Saver, banners: Banners) -> None:
        super().__init__(window)
        self._window, self._document, self._saver, self._banners = window, document, saver, banners
        self._to_remember: Path | None = None
        document.opened.connect(self._note_opened)
        document.opening.failed.connect(self._note_failure)
        document.reading_changed.connect(self._look_for_data)

    def new(self) -> None:
        self._saver.when_safe(self._document.clear)

    def choose_files(self) -> None:
        self.open(dialogs.choose_files_to_open(self._window, "Open data or a study", _ALL_FILTERS))

    def choose_folder(self) -> None:
        if folder := dialogs.choose_folder(self._window, "Open a folder with a file for each symbol"):
            self.open([folder])

    def open(self, paths: Sequence[Path]) -> None:
        if paths:
            self._saver.when_safe(partial(self._open, [path.absolute() for path in paths]))

    def open_sample(self, sample: Sample) -> None:
        def invite(_: SavedStudy) -> None:
            self._banners.say("run", "info", f"{sample.about} It is all set up: press Run.")

        self._saver.when_safe(partial(self.open_work, lambda progress: SavedStudy(sample.study(progress)), invite))

    def paste(self) -> None:
        mime = QGuiApplication.clipboard().mimeData()
        if mime and dropped_paths(mime):
            self.open(dropped_paths(mime))
        elif mime and "\n" in mime.text().strip():
            self._saver.when_safe(partial(self._open_text, mime.text()))
        else:
            self._banners.say("open", "info", "There is no table to paste. Copy its rows, with their header, first.")

    def replace_data(self) -> None:
        """Keeps the study, and points it at another file."""
        if paths := dialogs.choose_files_to_open(self._window, "Choose the study's data"):
            self._document.change({"data.path": [str(path) for path in paths]})

    def open_work(
        self, load: Callable[[Progress], SavedStudy], then: Callable[[SavedStudy], object] | None = None
    ) -> None:
        def prepare(progress: Progress) -> tuple[SavedStudy, Evaluation | None]:
            work = load(progress)
            return work, _evaluation_of(work)

        def show(content: tuple[SavedStudy, Evaluation | None]) -> None:
            work, evaluation = content
            self._document.open_study(work.study, evaluation, work.holdout)
            if work.trouble:
                self._banners.say("open", "warning", work.trouble)
            if then:
                then(work)

        self._document.opening.start(prepare, show, "Opening")

    def _open(self, paths: list[Path]) -> None:
        path = self._to_remember = study_path(paths[0])
        if path.suffix.lower() == ".toml":
            self.open_work(lambda _: load_work(path), partial(self._saver.note_opened, path))
        elif path.suffix.lower() == BUNDLE_SUFFIX:
            self.open_work(partial(load_bundle, path), partial(self._saver.note_opened, None))
        else:
            self._document.open_data(*paths)

    def _open_text(self, text: str) -> None:
        def keep(_: Progress) -> Path:
            path = make_folder(home() / "pasted") / f"pasted {datetime.now():%Y-%m-%d %H.%M.%S.%f}.txt"
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8", newline="")
            return path

        self._document.opening.start(keep, self._document.open_data)

    def _note_opened(self) -> None:
        self._banners.withdraw("open", "data", "run", "save", "export")
        if self._to_remember:
            preferences.remember_file(self._to_remember)
        self._to_remember = None

    def _note_failure(self, error: Exception) -> None:
        self._to_remember = None
        self._banners.say("open", "error", str(error))

    def _look_for_data(self) -> None:
        if missing := self._document.missing_file:
            message = f"The study's data is no longer at {missing}. Where is it now?"
            self._banners.say("moved", "warning", message, [("Find the file…", self.replace_data)])
        else:
            self._banners.withdraw("moved")


def _evaluation_of(work: SavedStudy) -> Evaluation | None:
    if work.results is None:
        return None
    from engine.scoring.evaluation import evaluation_of

    return evaluation_of(work.results)
