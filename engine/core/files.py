"""The per-user folder, our own suffixes, and writing a file so that a failure leaves the earlier one intact."""

import os
import secrets
from collections.abc import Iterator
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
    draft = target.with_name(f".{secrets.token_hex(4)}.part{target.suffix}")
    try:
        draft.touch()
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror or error}. Any earlier file is unchanged.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
