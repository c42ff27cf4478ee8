"""Keeps a note of unsaved work, and offers the notes that a window which crashed has left."""

import secrets
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer

from engine.core.files import home, make_folder
from engine.core.findings import UserError
from engine.core.progress import Progress
from engine.storage.recovery import Unsaved, load_unsaved, save_unsaved
from engine.storage.saved import SavedStudy, load_work
from gui.core.tasks import Task
from gui.shell.banners import Banners
from gui.shell.opener import Opener
from gui.shell.saver import Saver
from gui.state.document import Document

_DELAY_MILLISECONDS = 500


class Recovery(QObject):
    """A window holds its note's lock for as long as it lives, so a second window leaves that note alone."""

    def __init__(self, document: Document, saver: Saver, opener: Opener, banners: Banners) -> None:
        super().__init__(saver.parent())
        self._document, self._saver, self._opener, self._banners = document, saver, opener, banners
        self._note = make_folder(home() / "recovery") / f"{secrets.token_hex(8)}.zip"
        self._lock = _lock_of(self._note)
        self._lock.tryLock(0)
        self._noted: Unsaved | None = None
        self._closed = False
        self._writing = Task(self)
        self._writing.failed.connect(self._warn)
        self._delay = QTimer(self, singleShot=True, interval=_DELAY_MILLISECONDS)
        self._delay.timeout.connect(self._write)
        document.changed.connect(self._write_soon)
        saver.changed.connect(self._write_soon)

    def offer(self) -> None:
        """Offers the newest abandoned note in a banner. The next is offered once that is dealt with."""
        self._banners.withdraw("recovery")
        notes = [note for note in self._note.parent.glob("[!.]*.zip") if note != self._note]
        with suppress(FileNotFoundError):
            notes = sorted(notes, key=lambda note: note.stat().st_mtime, reverse=True)
        for note in notes:
            if (lock := _lock_of(note)).tryLock(0):
                lock.unlock()
                discard = "Discard", partial(self._discard, note)
                try:
                    unsaved = load_unsaved(note)
                except UserError as error:
                    self._banners.say("recovery", "warning", f"Unsaved work cannot be recovered: {error}", [discard])
                    return
                name = Path(unsaved.path or unsaved.study.data.path).name
                recover = "Recover", partial(self._saver.when_safe, partial(self._recover, note, unsaved))
                self._banners.say(
                    "recovery", "info", f"Foldwise ended with unsaved work on {name}.", [recover, discard]
                )
                return

    def close(self) -> None:
        """Removes this window's note, since the window is ending in good order."""
        self._closed = True
        self._delay.stop()
        self._writing.finish()
        _remove(self._note)
        self._lock.unlock()

    def _recover(self, note: Path, unsaved: Unsaved) -> None:
        path = Path(unsaved.path) if unsaved.path else None

        def load(_: Progress) -> SavedStudy:
            with suppress(UserError):
                if path:
                    saved = load_work(path)
                    return SavedStudy(unsaved.study, saved.results, saved.holdout)
            return SavedStudy(unsaved.study)

        def take_over(_: SavedStudy) -> None:
            self._saver.note_recovered(path)
            with suppress(OSError):
                note.replace(self._note)
            self.offer()

        self._opener.open_work(load, take_over)

    def _discard(self, note: Path) -> None:
        _remove(note)
        self.offer()

    def _write_soon(self) -> None:
        if not (self._closed or self._delay.isActive()):
            self._delay.start()

    def _write(self) -> None:
        study, path, note = self._document.study, self._saver.path, self._note
        unsaved = Unsaved(study, str(path) if path else None) if study and self._saver.modified else None
        if unsaved != self._noted:
            self._noted = unsaved
            self._writing.start(lambda _: save_unsaved(unsaved, note) if unsaved else _remove(note))

    def _warn(self, error: UserError) -> None:
        self._banners.say("notes", "warning", f"Unsaved work could not be recovered after a crash, so save it. {error}")


def _lock_of(note: Path) -> QLockFile:
    lock = QLockFile(str(note.with_suffix(".lock")))
    # Only the end of its process makes a lock stale, never its age.
    lock.setStaleLockTime(0)
    return lock


def _remove(note: Path) -> None:
    with suppress(OSError):
        note.unlink()
