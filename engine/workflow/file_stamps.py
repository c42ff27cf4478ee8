"""Notices that a study's files have changed on disk since they were read."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from engine.core.progress import Progress
from engine.study.data import DataSettings

_Stamp = tuple[tuple[Path, int, int, int], ...]


class FileStamps:
    """The size and times that each file had just before it was first read. Its methods touch the disk."""

    def __init__(self) -> None:
        self._stamps: dict[str, _Stamp | None] = {}

    def read(self, data: DataSettings, reading: Callable[[Progress], object], progress: Progress) -> object:
        """Stamps the data's files, then returns what `reading` does. A change during the reading is thus noticed."""
        for path in data.paths:
            if path not in self._stamps:
                self._stamps[path] = _stamp(path)
        return reading(progress)

    def changed(self, data: DataSettings) -> list[str]:
        """Returns the data's paths that have changed. One that has gone does not count, since its rows are in hand."""
        return [path for path in data.paths if path in self._stamps and _stamp(path) not in (None, self._stamps[path])]


def _stamp(path: str) -> _Stamp | None:
    from engine.data.files.sources import files_at

    with suppress(OSError, ValueError):
        # A copy can keep the time of modification, but not the time of the last change of status.
        stats = ((file, file.stat()) for file in files_at(Path(path)))
        return tuple((file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats)
    return None
