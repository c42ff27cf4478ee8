"""The per-user folder, our own suffixes, and writing a file so that a failure leaves the earlier one intact."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from engine.core.findings import UserError

BUNDLE_SUFFIX = ".foldwise"
RESULTS_SUFFIX = ".results.zip"


def home() -> Path:
    """The folder of stored results, history and the holdout ledger."""
    from platformdirs import user_data_path

    return make_folder(Path(os.environ.get("FOLDWISE_HOME") or user_data_path("foldwise", appauthor=False)))


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make the folder {folder}: {error.strerror}.") from error
    return folder


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to write to, which takes the target's place only once it is whole and on disk."""
    with replacing_all([target]) as (draft,):
        yield draft


@contextmanager
def replacing_all(targets: Sequence[Path]) -> Iterator[list[Path]]:
    """Yields a path to write to for each target. They take the targets' places, in order, once all are on disk.

    Raises UserError, which names any target that had been replaced by then.
    """
    drafts = [target.with_name(f".{secrets.token_hex(4)}.part{target.suffix}") for target in targets]
    replaced = 0
    try:
        for draft in drafts:
            draft.touch()
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
            replaced += 1
    except OSError as error:
        written_names = " and ".join(target.name for target in targets[:replaced])
        outcome = f"Only {written_names} was written." if replaced else "Any earlier file is unchanged."
        raise UserError(f"Cannot write {targets[replaced]}: {write_failure(error)} {outcome}") from error
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def write_failure(error: OSError) -> str:
    """Returns the cause of a failed write as a sentence, with advice where Windows refuses to move an open file."""
    may_be_open = isinstance(error, PermissionError) and error.filename2 is not None
    return f"{error.strerror or error}." + " If it is open in another program, close it there." * may_be_open
