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
        written = sorted(path.relative_to(new) for path in new.rglob("*") if path.is_file())
        for name in written:
            (folder / name).parent.mkdir(exist_ok=True)
            with (new / name).open("rb+") as file:
                fsync(file.fileno())
        earlier = [folder / name for name in sorted({*map(Path, stale), *written}) if (folder / name).exists()]
        _refuse_to_lose(earlier, study)
        leaving = [(path, old / str(number)) for number, path in enumerate(earlier)]
        _move_all(leaving + [(new / name, folder / name) for name in written])
    except OSError as error:
        at_fault = folder / Path(error.filename or "").name
        place = at_fault if at_fault.is_file() else f"in {folder}"
        raise UserError(f"Cannot write {place}: {error.strerror or error}. Any earlier files are unchanged.") from error
    finally:
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


def _refuse_to_lose(earlier: list[Path], study: Study) -> None:
    sources = {Path(path).resolve() for path in study.data.paths}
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
