"""Replaces several files of a folder together, so that it never holds parts of two exports."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import fsync
from pathlib import Path

from engine.files import make_folder
from engine.findings import UserError
from engine.study import Study


@contextmanager
def replacing_together(folder: Path, study: Study, stale: Collection[str] = ()) -> Iterator[Path]:
    """Yields an empty folder to write in. Afterwards its files move to `folder`, and the `stale` ones leave."""
    make_folder(folder)
    scratch = None
    try:
        scratch = Path(tempfile.mkdtemp(prefix=".foldwise-", dir=folder))
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        old.mkdir()
        yield new
        written = sorted(new.iterdir())
        for path in written:
            with path.open("rb+") as file:
                fsync(file.fileno())
        earlier = [
            path for name in sorted({*stale, *(path.name for path in written)}) if (path := folder / name).exists()
        ]
        _refuse_to_lose(earlier, study)
        _move_all([(path, old / path.name) for path in earlier] + [(path, folder / path.name) for path in written])
    except OSError as error:
        name = Path(error.filename).name if error.filename else ""
        place = folder / name if (folder / name).is_file() else f"in {folder}"
        raise UserError(f"Cannot write {place}: {error.strerror or error}. Any earlier files are unchanged.") from error
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _refuse_to_lose(earlier: list[Path], study: Study) -> None:
    sources: list[Path] = []

    def note(path: str) -> str:
        sources.append(Path(path).resolve())
        return path

    study.data.with_paths(note)
    for path in earlier:
        if path.is_dir() or path.resolve() in sources:
            what = "a folder" if path.is_dir() else "the study’s data"
            raise UserError(f"Cannot write {path}: it is {what}. Choose another folder. Nothing was changed.")


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise
