"""A note of an unsaved study, from which it is recovered after a crash."""

from dataclasses import dataclass
from pathlib import Path

from engine.storage import archive
from engine.study.study import Study

FORMAT = 1
_KIND = "recovery"


@dataclass(frozen=True)
class Unsaved:
    study: Study
    path: str | None
    """The study's own file, if it has one."""


def save_unsaved(unsaved: Unsaved, path: Path) -> None:
    """Writes the recovery file for an unsaved study."""
    with archive.writing(path, _KIND, FORMAT, {"study": unsaved.study, "path": unsaved.path}):
        pass


def load_unsaved(path: Path) -> Unsaved:
    """Reads a recovery file. Raises UserError if it cannot be read."""
    with archive.reading(path, _KIND, FORMAT) as (contents, _):
        return Unsaved(contents["study"], contents["path"])
