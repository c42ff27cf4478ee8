"""Replaces several files of a folder together, so that it never holds parts of two exports."""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from os import fsync
from pathlib import Path

from engine.core.files import make_folder
from engine.core.findings import UserError
from engine.study.study import Study


@contextmanager
def replacing_together(folder: Path, study: Study, stale: Collection[str] = ()) -> Iterator[Path]:
    """Yields an empty folder to write in, then moves its files to `folder` and removes the `stale` ones there.

    If any step fails, `folder` is left as it was and a UserError says why.
    """
    make_folder(folder)
    scratch = None
    try:
        scratch = Path(tempfile.mkdtemp(prefix=".foldwise-", dir=folder))
        new, old = scratch / "new", scratch / "old"
        new.mkdir()
        old.mkdir()
        yield new
        written = sorted(path.relative_to(new) for path in new.rglob("*") if path.is_file())
        replaced = [folder / name for name in sorted({*map(Path, stale), *written})]
        for path in replaced:
            check_target(path, study)
        for name in written:
            (folder / name).parent.mkdir(exist_ok=True)
            with (new / name).open("rb+") as file:
                fsync(file.fileno())
        leaving = [(path, old / str(number)) for number, path in enumerate(replaced) if path.exists()]
        _move_all(leaving + [(new / name, folder / name) for name in written])
    except OSError as error:
        at_fault = folder / Path(error.filename or "").name
        place = at_fault if at_fault.is_file() else f"in {folder}"
        raise UserError(f"Cannot write {place}: {error.strerror or error}. Any earlier files are unchanged.") from error
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def check_target(path: Path, study: Study) -> None:
    """Raises UserError if `path` is a folder or the study's data, or lies in a folder that is read as its data."""
    sources = {Path(source).resolve() for source in study.data.paths}
    if path.is_dir():
        what = "a folder"
    elif path.resolve() in sources:
        what = "the study’s data"
    elif path.parent.resolve() in sources:
        what = "in the folder that is read as the study’s data"
    else:
        return
    raise UserError(f"Cannot write {path}: it is {what}. Choose another place. Nothing was changed.")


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
