"""The files behind a path: itself, a folder's files or an archive's members, unpacked as they are read."""

import bz2
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, Literal
from urllib.parse import unquote

from engine.core.files import BUNDLE_SUFFIX, RESULTS_SUFFIX
from engine.core.findings import UserError
from engine.data.base import limits
from engine.data.base.limits import check_limit
from engine.data.files.portable_names import original_name

Format = Literal["text", "workbook", "parquet", "feather", "json", "stata", "arff"]

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open, **{b"BZh%d1AY&" % level: bz2.open for level in range(1, 10)},
}  # fmt: skip
_FORMATS: dict[Format, bytes] = {
    "parquet": rb"PAR1",
    "feather": rb"ARROW1|FEA1",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11",
    "stata": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "json": rb'(?:\xef\xbb\xbf)?(?:[\[\s]*+\{\s*"|\s*\[\s*\[)',
    "arff": rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@(?i:relation)\s",
}
"""How each kind of file starts. Anything else is taken for delimited text."""
_START_BYTES = 2**16
_COUNTED_BYTES = 2**22
_UTF8_FLAG = 0x800
_PARTITION = re.compile(r"([^=/]+)=([^/]*)")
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

    @property
    def partition(self) -> dict[str, str]:
        """The values that its folders' names give to all its rows, as in `symbol=AAPL/part-0.parquet`."""
        matches = (_PARTITION.fullmatch(folder) for folder in PurePosixPath(self.name).parent.parts)
        return {unquote(match[1]): unquote(match[2]) for match in matches if match}

    @contextmanager
    def open(self) -> Iterator[Stream]:
        with _explained(self.name), self.open_stored() as stored:
            start = _start(stored)
            unpack = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)
            data = unpack(stored) if unpack else stored

            def share_read() -> float:
                share = min(1.0, stored.tell() / max(self.size, 1))
                if unpack and data.tell() > _ENOUGH_TO_PROJECT:
                    check_limit(data.tell() / share, limits.UNPACKED_BYTES, f"Unpacked, {self.name}", "bytes")
                return share

            packed = bool(unpack) or isinstance(stored, zipfile.ZipExtFile)
            start = _start(data) if unpack else start
            format: Format = next((name for name, pattern in _FORMATS.items() if re.match(pattern, start)), "text")
            if unpack and format == "text":
                self._refuse_too_many_lines(data, stored)
            yield Stream(data, format, packed, share_read)

    def _refuse_too_many_lines(self, data: IO[bytes], stored: IO[bytes]) -> None:
        """A file with more lines than stored bytes could fill the memory, so its lines are counted first."""
        lines = 0
        while block := data.read(_COUNTED_BYTES):
            check_limit(lines := lines + block.count(b"\n"), limits.ROWS, f"Unpacked, {self.name}", "rows")
            check_limit(data.tell(), limits.UNPACKED_BYTES, f"Unpacked, {self.name}", "bytes")
            if lines < stored.tell():
                break
        data.seek(0)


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


def _start(data: IO[bytes]) -> bytes:
    start = data.read(_START_BYTES)
    data.seek(0)
    return start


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
            found = [source for file in files for source in _in_file(file, name_within(path, file), archives)]
        if not found:
            raise UserError(f"{path} holds no data files.", "data.path")
        sources += found
    check_limit(len(sources), limits.FILES, paths[0], "files")
    check_limit(sum(source.size for source in sources), limits.UNPACKED_BYTES, f"Unpacked, {paths[0]}", "bytes")
    return sources


def files_at(path: Path) -> list[Path]:
    """Returns the path itself or, for a folder, the files that may be tables, in it or in its partitions."""
    if not path.is_dir():
        return [path]
    files = []
    for entry in sorted(path.iterdir()):
        if not entry.is_dir():
            files += [entry] * may_be_table(entry.name)
        elif _PARTITION.fullmatch(entry.name) and not entry.is_symlink():
            files += files_at(entry)
    return files


def name_within(path: Path, file: Path) -> str:
    """Returns the name of one of `files_at(path)`: its path from that folder, as it was before any bundling."""
    return original_name(file.name if file == path else file.relative_to(path).as_posix())


def may_be_table(name: str) -> bool:
    """Tells from its name whether a file in a folder or a zip file is worth reading."""
    path = PurePosixPath(name)
    hidden = any(
        part.startswith((".", "~$", "__MACOSX", "_SUCCESS", "_metadata", "_common_metadata")) for part in path.parts
    )
    return not (hidden or path.suffix.lower() in _NOT_TABLES or name.endswith((BUNDLE_SUFFIX, RESULTS_SUFFIX)))


def _in_file(path: Path, name: str, archives: ExitStack) -> list[Source]:
    size = path.stat().st_size
    if not path.is_file():
        raise UserError(f"{path} is not an ordinary file. Save the table as a file first.", "data.path")
    check_limit(size, limits.FILE_BYTES, path.name, "bytes")
    whole = Source(name, size, lambda: path.open("rb"))
    with path.open("rb") as stored:
        if stored.read(2) != b"PK" or stored.read(1) not in b"\x03\x05":
            return [whole]
    archive = archives.enter_context(zipfile.ZipFile(path))
    if {"[Content_Types].xml", "content.xml"} & set(archive.namelist()):
        return [whole]
    members = [member for member in archive.infolist() if not member.is_dir() and may_be_table(member.filename)]
    return [
        Source(_member_name(member), member.file_size, partial(_open_member, archive, member)) for member in members
    ]


def _member_name(member: zipfile.ZipInfo) -> str:
    """A Mac writes names in UTF-8 without saying so, and with each accent apart from its letter."""
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = unicodedata.normalize("NFC", name.encode("cp437").decode())
    return name


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError as error:
        cause = "has a password" if member.flag_bits & 1 else "is packed in an unusual way"
        raise UserError(f"{member.filename} {cause}. Unpack the archive first.", "data.path") from error
