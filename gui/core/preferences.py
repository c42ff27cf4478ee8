"""What belongs to the user and the machine, not to a study. Two windows may share it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PySide6.QtCore import QSettings

from engine.core.files import home

_FILE = "preferences.ini"
_RECENT_FILES = 10
_writer = ThreadPoolExecutor(1, thread_name_prefix="preferences")
_unwritten: dict[tuple[Path, str], list[object]] = {}
"""The latest value put, until it is in the file."""


def _stored(path: Path) -> QSettings:
    return QSettings(str(path), QSettings.Format.IniFormat)


def value(key: str, default: object = None) -> object:
    path = home() / _FILE
    unwritten = list(_unwritten.get((path, key), ()))
    return unwritten[0] if unwritten else _stored(path).value(key, default)


def text(key: str, default: str = "") -> str:
    return str(value(key, default))


def number(key: str, default: int = 0) -> int:
    digits = text(key)
    return int(digits) if digits.isdecimal() else default


def workers() -> int | None:
    """Gives how many models are fitted at once, or None for one on each core."""
    return number("workers") or None


def put(key: str, new: object) -> None:
    """Stores a value. It is written on another thread, since Qt waits for the disk."""
    path, entry = home() / _FILE, [new]
    _unwritten[path, key] = entry

    def write() -> None:
        _stored(path).setValue(key, new)
        entry.clear()

    _writer.submit(write)


def recent_files() -> list[Path]:
    return [Path(line) for line in text("recent").splitlines()]


def remember_file(path: Path) -> None:
    files = [path, *(other for other in recent_files() if other != path)]
    put("recent", "\n".join(map(str, files[:_RECENT_FILES])))


def last_folder() -> Path:
    """Gives the folder in which a file dialog starts."""
    return next((path.parent for path in recent_files() if path.parent.is_dir()), Path.home())
