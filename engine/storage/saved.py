"""A study with its results: `name.toml`, and beside it `name.results.zip`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.core.files import RESULTS_SUFFIX, replacing_all
from engine.core.findings import UserError
from engine.results.results import Results
from engine.storage import archive
from engine.storage.schema import FORMAT
from engine.study.study import Study
from engine.study.toml import load_study, save_study, study_text

_KIND = "results"


@dataclass(frozen=True, eq=False)
class SavedStudy:
    """A study with the results that are saved beside it: its validation's, and its opened holdout's."""

    study: Study
    results: Results | None = None
    holdout: Results | None = None
    trouble: str = ""
    """Why results that were saved could not be opened."""

    def same_as(self, other: "SavedStudy") -> bool:
        """Returns whether both have equal studies and the same prediction objects, so that no save is needed."""
        pairs = (self.results, other.results), (self.holdout, other.holdout)
        same_results = all((mine and mine.models) is (theirs and theirs.models) for mine, theirs in pairs)
        return same_results and self.study == other.study and list(self.study.features) == list(other.study.features)

    @property
    def contents(self) -> dict[str, object]:
        """Returns the results to store, by name. Their data paths are cut to file names."""
        parts = {"results": self.results, "holdout": self.holdout}
        return {name: _with_paths(part, lambda path: Path(path).name) for name, part in parts.items()}

    def with_contents(self, contents: dict[str, Any]) -> "SavedStudy":
        """Returns this study with stored results, whose file names become this study's data paths again."""
        places = {Path(path).name: path for path in self.study.data.paths}
        results, holdout = (
            _with_paths(contents[part], lambda name: places.get(name, name)) for part in ("results", "holdout")
        )
        return replace(self, results=results, holdout=holdout)


def _with_paths(results: Results | None, convert: Callable[[str], str]) -> Results | None:
    if results is None:
        return None
    return replace(results, study=results.study.with_paths(convert))


def results_path(study_file: Path) -> Path:
    """Returns the path of the results file that belongs to a study file."""
    return study_file.with_suffix(RESULTS_SUFFIX)


def study_path(path: Path) -> Path:
    """Returns the study file that a results file belongs to, and any other path unchanged."""
    stem = path.name.removesuffix(RESULTS_SUFFIX)
    return path if stem == path.name else path.with_name(f"{stem}.toml")


def save_work(work: SavedStudy, path: Path) -> None:
    """Writes the study to `path` and its results beside it. Neither replaces an earlier file until both are whole."""
    if not (work.results or work.holdout):
        save_study(work.study, path)
        return
    # The study takes its place first, since results can be made again.
    with replacing_all([path, results_path(path)]) as (study_draft, results_draft):
        study_draft.write_text(study_text(work.study, path.absolute().parent), encoding="utf-8")
        with archive.filling(results_draft, _KIND, FORMAT, work.contents):
            pass


def load_work(path: Path) -> SavedStudy:
    """Reads a study and any results beside it. If those cannot be read, `trouble` says why and the study opens."""
    work = SavedStudy(load_study(path))
    if not results_path(path).exists():
        return work
    try:
        with archive.reading(results_path(path), _KIND, FORMAT) as (contents, _):
            return work.with_contents(contents)
    except UserError as error:
        return replace(work, trouble=f"{error} The study is open without its results: press Run to make them again.")
