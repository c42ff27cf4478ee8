"""Saving the study with its results, and knowing whether there is anything to save."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from engine.core.files import BUNDLE_SUFFIX, home
from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.storage.bundle import save_bundle
from engine.storage.saved import SavedStudy, results_path, save_work
from gui.core import preferences
from gui.core.tasks import Task
from gui.state.document import Document
from gui.widgets import dialogs

Then = Callable[[], object] | None


class Saver(QObject):
    changed = Signal()
    saved = Signal(object)
    """With the path."""

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self.path: Path | None = None
        self.task, self.bundling = Task(self), Task(self)
        self._on_disk: SavedStudy | None = None
        self._recovered = False
        self._written_at: int | None = None
        document.opened.connect(self._forget)

    @property
    def work(self) -> SavedStudy | None:
        study, evaluation = self._document.study, self._document.evaluation
        return SavedStudy(study, evaluation.results if evaluation else None, self._document.holdout) if study else None

    @property
    def name(self) -> str:
        data = self._document.data
        return self.path.stem if self.path else Path(data.path).name if data else ""

    @property
    def modified(self) -> bool:
        """Whether there is work to lose. There is none in a file that was only opened, and neither set up nor run."""
        work = self.work
        if work is None:
            return False
        if self._on_disk is None:
            return self._recovered or self._document.can_undo or work.results is not None
        return not work.same_as(self._on_disk)

    def note_opened(self, path: Path | None, on_disk: SavedStudy | None) -> None:
        self.path, self._on_disk, self._written_at = path, on_disk, _written_at(path) if path else None
        self._recovered, self._document.name = False, path.stem if path else ""
        self.changed.emit()

    def note_recovered(self, path: Path | None) -> None:
        self.note_opened(path, None)
        self._recovered = True
        self.changed.emit()

    def when_safe(self, then: Callable[[], object]) -> None:
        """Goes on once unsaved work has been saved or given up."""
        self._document.after_typing(partial(self._ask_to_save, then))

    def save(self, then: Then = None) -> None:
        """Saves the study, with what is still being typed, and calls `then` once that has succeeded."""
        self._document.after_typing(partial(self._save, then))

    def save_as(self, then: Then = None) -> None:
        """Does what `save` does, under a name that the user chooses."""
        self._document.after_typing(partial(self._save_as, then))

    def save_bundle(self) -> None:
        """Saves a bundle of the data as it is on disk. Results of other data are left out, after asking."""
        self._document.when_current(self._save_bundle)

    def _ask_to_save(self, then: Callable[[], object]) -> None:
        if formula := self._document.unadded_formula:
            question = "Discard the formula that you have not added?"
            if dialogs.ask(self._window, question, formula, ["Discard"], dialogs.CANCEL) == dialogs.CANCEL:
                self._document.go_to("question")
                return
        answer = "Discard"
        if self.modified:
            detail = "Its settings or results have not been saved."
            answer = dialogs.ask(self._window, f"Save the study of {self.name}?", detail, ["Save", "Discard"])
        if answer == "Save":
            self.save(then)
        elif answer == "Discard":
            then()

    def _save(self, then: Then) -> None:
        answer = "Replace" if self.path else "Save as…"
        if self.path and _written_at(self.path) not in (None, self._written_at) and not self.task.busy:
            question = f"{self.path.name} has changed since you opened it."
            detail = "Another window or program has written to it."
            answer = dialogs.ask(self._window, question, detail, ["Save as…", "Replace"])
        if answer == "Save as…":
            self.save_as(then)
        elif answer == "Replace" and self.path:
            self._write(self.path, then)

    def _save_as(self, then: Then) -> None:
        if path := self._choose("Save the study", ".toml", "Study (*.toml)"):
            self._write(path, then)

    def _save_bundle(self) -> None:
        document = self._document
        work, table, stamps = self.work, document.table, document.stamps
        if not (work and table):
            return
        if document.data_differs:
            question = "The data has changed since these results were made."
            detail = "The bundle would hold the new data. Run again first, or leave the results out."
            if dialogs.ask(self._window, question, detail, ["Bundle without results"]) == dialogs.CANCEL:
                return
        results, holdout = (
            part if part and part.info.data_hash == document.data_hash else None
            for part in (work.results, work.holdout)
        )
        bundled = SavedStudy(work.study, results, holdout)

        def write(path: Path, progress: Progress) -> Path:
            if changed := stamps.changed(bundled.study.data):
                raise UserError(f"{changed[0]} has just changed on disk, so no bundle was made. Try again.")
            save_bundle(bundled, table, path, progress)
            return path

        if path := self._choose("Save as bundle", BUNDLE_SUFFIX, f"Foldwise bundle (*{BUNDLE_SUFFIX})"):
            self.bundling.start(partial(write, path), self.saved.emit, "Bundling", writes=True)

    def _choose(self, title: str, suffix: str, kinds: str) -> Path | None:
        data = self._document.data
        assert data
        source = self.path or Path(data.path)
        folder = preferences.last_folder() if source.is_relative_to(home()) else source.parent
        suggested = folder / (Path(source.name.removesuffix(".gz")).stem + suffix)
        return dialogs.choose_file_to_save(self._window, title, suggested, kinds)

    def _write(self, path: Path, then: Then) -> None:
        work, replaces_another = self.work, path != self.path
        if work is None:
            return

        def write(_: Progress) -> None:
            save_work(work, path)
            if replaces_another and not (work.results or work.holdout):
                results_path(path).unlink(missing_ok=True)

        def done(_: None) -> None:
            self.note_opened(path, work)
            preferences.remember_file(path)
            self.saved.emit(path)
            if then:
                then()

        self.task.start(write, done, "Saving", writes=True)

    def _forget(self) -> None:
        self.task.cancel()
        self.note_opened(None, None)


def _written_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
