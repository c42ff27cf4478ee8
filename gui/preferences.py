"""What belongs to the user and the machine, not to a study. Two windows may share it."""

from pathlib import Path

from PySide6.QtCore import QSettings

from engine.files import home

_RECENT_FILES = 10


def stored() -> QSettings:
    return QSettings(str(home() / "preferences.ini"), QSettings.Format.IniFormat)


def text(key: str, default: str = "") -> str:
    return str(stored().value(key, default))


def number(key: str, default: int = 0) -> int:
    value = text(key)
    return int(value) if value.isdecimal() else default


def put(key: str, value: object) -> None:
    stored().setValue(key, value)


def recent_files() -> list[Path]:
    return [Path(line) for line in text("recent").splitlines()]


def remember_file(path: Path) -> None:
    files = [path, *(other for other in recent_files() if other != path)]
    put("recent", "\n".join(map(str, files[:_RECENT_FILES])))


def last_folder() -> Path:
    """Where a file dialog starts."""
    return next((path.parent for path in recent_files() if path.parent.is_dir()), Path.home())
