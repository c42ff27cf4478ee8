"""The files behind a path: itself, a folder's files or an archive's members, unpacked as they are read."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal

from engine.core.files import BUNDLE_SUFFIX, RESULTS_SUFFIX
from engine.core.findings import UserError
from engine.data import limits
from engine.data.limits import check_limit

Format = Literal["text", "workbook", "parquet", "feather"]

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open, b"BZh9": bz2.open, b"\xfd7zXZ": lzma.open,
}  # fmt: skip
_FORMATS: dict[bytes, Format] = {
    b"PAR1": "parquet", b"ARROW1": "feather", b"FEA1": "feather",
    b"PK\x03\x04": "workbook", b"\xd0\xcf\x11": "workbook",
}  # fmt: skip
_PACKED = (".gz", ".bz2", ".xz")
_NOT_TABLES = {".md", ".pdf", ".png", ".jpg", ".json", ".toml", ".html", ".xml", ".py", ".ipynb", ".docx", ".ini"}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, gzip.BadGzipFile)
_ENOUGH_TO_PROJECT = 20 * 10**6


@dataclass(frozen=True)
class Stream:
    data: IO[bytes]
    """Unpacked."""
    format: Format
    packed: bool
    share_read: Callable[[], float]


@dataclass(frozen=True)
class Source:
    name: str
    size: int
    open_stored: Callable[[], IO[bytes]]

    @property
    def stem(self) -> str:
        name = PurePosixPath(self.name)
        return PurePosixPath(name.stem).stem if name.suffix.lower() in _PACKED else name.stem

    @contextmanager
    def open(self) -> Iterator[Stream]:
        with _explained(self.name), self.open_stored() as stored:
            unpack = _by_start(stored, _UNPACKERS)
            data = unpack(stored) if unpack else stored

            def share_read() -> float:
                share = min(1.0, stored.tell() / max(self.size, 1))
                if unpack and data.tell() > _ENOUGH_TO_PROJECT:
                    check_limit(data.tell() / share, limits.UNPACKED_BYTES, f"Unpacked, {self.name}", "bytes")
                return share

            packed = bool(unpack) or isinstance(stored, zipfile.ZipExtFile)
            yield Stream(data, _by_start(data, _FORMATS) or "text", packed, share_read)


def seekable(stream: Stream) -> IO[bytes]:
    """Returns the stream's data for random access. A packed stream is first unpacked into memory."""
    if not stream.packed:
        return stream.data
    whole = io.BytesIO()
    while block := stream.data.read(2**24):
        whole.write(block)
        stream.share_read()
    whole.seek(0)
    return whole


def _by_start(data: IO[bytes], choices: dict[bytes, Any]) -> Any:
    start = data.read(8)
    data.seek(0)
    return next((choice for magic, choice in choices.items() if start.startswith(magic)), None)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UserError(f"{name} is damaged or cut short, and cannot be unpacked: {error}.", "data.path") from error
    except FileNotFoundError as error:
        raise UserError(f"Cannot open {name}: the file does not exist.", "data.path") from error
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror or error}.", "data.path") from error


def find_sources(paths: tuple[str, ...], archives: ExitStack) -> list[Source]:
    """Lists the tables behind the paths. `archives` keeps any zip file open until its members have been read."""
    sources: list[Source] = []
    for path in map(Path, dict.fromkeys(paths)):
        with _explained(str(path)):
            files = files_at(path)
            check_limit(len(files), limits.FILES, str(path), "files")
            found = [source for file in files for source in _in_file(file, archives)]
        if not found:
            raise UserError(f"{path} holds no data files.", "data.path")
        sources += found
    check_limit(len(sources), limits.FILES, paths[0], "files")
    check_limit(sum(source.size for source in sources), limits.UNPACKED_BYTES, f"Unpacked, {paths[0]}", "bytes")
    return sources


def files_at(path: Path) -> list[Path]:
    """Returns the path itself or, for a folder, the files directly in it that may be tables."""
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.iterdir() if _may_be_table(file.name) and not file.is_dir())


def _may_be_table(name: str) -> bool:
    path = PurePosixPath(name)
    hidden = any(part.startswith((".", "~$", "__MACOSX", "_SUCCESS")) for part in path.parts)
    return not (hidden or path.suffix.lower() in _NOT_TABLES or name.endswith((BUNDLE_SUFFIX, RESULTS_SUFFIX)))


def _in_file(path: Path, archives: ExitStack) -> list[Source]:
    size = path.stat().st_size
    if not path.is_file():
        raise UserError(f"{path} is not an ordinary file. Save the table as a file first.", "data.path")
    check_limit(size, limits.FILE_BYTES, path.name, "bytes")
    whole = Source(path.name, size, lambda: path.open("rb"))
    with path.open("rb") as stored:
        if stored.read(2) != b"PK" or stored.read(1) not in b"\x03\x05":
            return [whole]
    archive = archives.enter_context(zipfile.ZipFile(path))
    if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
        return [whole]
    members = [member for member in archive.infolist() if not member.is_dir() and _may_be_table(member.filename)]
    return [Source(member.filename, member.file_size, partial(_open_member, archive, member)) for member in members]


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError as error:
        cause = "has a password" if member.flag_bits & 1 else "is packed in an unusual way"
        raise UserError(f"{member.filename} {cause}. Unpack the archive first.", "data.path") from error
