"""Replaces several files of a folder together, so that it never holds parts of two exports."""

import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from os import fsync
from pathlib import Path

from engine.core.files import make_folder, write_failure
from engine.core.findings import UserError
from engine.data.files.sources import files_at, may_be_table
from engine.study.data import DataSettings
from engine.study.study import Study


@contextmanager
def replacing_together(folder: Path, study: Study, stale: Collection[str] = ()) -> Iterator[Path]:
    """Yields an empty folder to write in, then moves its files to `folder` and removes the `stale` ones there.

    If any step fails, `folder` is left as it was and a UserError says why.
    """
    make_folder(folder)
    # On Windows, `mkdtemp` retries for ever where it may not write, and makes files that only their owner can read.
    scratch = folder / f".foldwise-{secrets.token_hex(4)}"
    new, old = scratch / "new", scratch / "old"
    try:
        for part in (scratch, new, old):
            part.mkdir()
        yield new
        written = sorted(path.relative_to(new) for path in new.rglob("*") if path.is_file())
        replaced = [folder / name for name in sorted({*map(Path, stale), *written})]
        check_targets(replaced, study.data)
        for name in written:
            (folder / name).parent.mkdir(exist_ok=True)
            with (new / name).open("rb+") as file:
                fsync(file.fileno())
        leaving = [(path, old / str(number)) for number, path in enumerate(replaced) if path.exists()]
        _move_all(leaving + [(new / name, folder / name) for name in written])
    except OSError as error:
        at_fault = folder / Path(error.filename or "").name
        place = at_fault if at_fault.is_file() else f"in {folder}"
        raise UserError(f"Cannot write {place}: {write_failure(error)} Any earlier files are unchanged.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_targets(paths: Iterable[Path], data: DataSettings) -> None:
    """Raises UserError if one of `paths` is a folder or the study's data, or would be read as part of that data."""
    sources = [Path(source) for source in data.paths]
    folders = {_identity(source) for source in sources if source.is_dir()} - {None}
    files = {_identity(file) for source in sources for file in files_at(source)} - {None}
    for path in paths:
        if path.is_dir():
            what = "a folder"
        elif _identity(path) in files:
            what = "the study’s data"
        elif _identity(path.parent) in folders and may_be_table(path.name):
            what = "in the folder that is read as the study’s data"
        else:
            continue
        raise UserError(f"Cannot write {path}: it is {what}. Choose another place. Nothing was changed.")


def _identity(path: Path) -> object:
    """Returns what all the names of a file share, whatever their letter case or links, or None if there is none."""
    with suppress(OSError):
        stat = path.stat()
        # Some network drives number no files.
        return (stat.st_dev, stat.st_ino) if stat.st_ino else path.resolve()
    return None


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
