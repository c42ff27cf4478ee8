"""Finished fits, kept so that a stopped run resumes and a change refits only what it touches.

It is a cache: whatever cannot be read is fitted again, and failing to write never fails a run.
"""

import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from engine.core.files import home
from engine.core.findings import UserError

FORMAT = 1
DEFAULT_LIMIT = 2 * 10**9
_SCHEMA = """
pragma auto_vacuum = full;
pragma journal_mode = wal;
create table if not exists fits (key blob primary key, used real, size integer, checksum integer, value blob);
create index if not exists fits_by_use on fits (used, size);
create table if not exists settings (name text primary key, value integer);
"""


class Store:
    def __init__(self) -> None:
        self.path = home() / f"fits-v{FORMAT}.sqlite"
        self.trouble = ""
        """Why the store could not be used, if it could not."""
        self._connection: sqlite3.Connection | None = None

    def get(self, keys: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """Each intact value, with its key."""
        found = []
        with self._tolerant():
            connection = self._open()
            for key in keys:
                row = connection.execute("select checksum, value from fits where key = ?", (key,)).fetchone()
                if row and isinstance(row[1], bytes) and zlib.crc32(key + row[1]) == row[0]:
                    found.append(key)
                    yield key, row[1]
            with connection:
                connection.executemany("update fits set used = ? where key = ?", [(time.time(), key) for key in found])

    def put(self, values: dict[bytes, bytes]) -> None:
        rows = [(key, time.time(), len(value), zlib.crc32(key + value), value) for key, value in values.items()]
        with self._tolerant(), self._open() as connection:
            connection.executemany("insert or replace into fits values (?, ?, ?, ?, ?)", rows)

    def trim(self) -> None:
        """Drops the fits used longest ago, down to the limit."""
        limit = self.limit
        if self.size > limit:
            with self._tolerant(), self._open() as connection:
                newer = "select rowid as id, sum(size) over (order by used desc, rowid desc) as total from fits"
                connection.execute(
                    f"delete from fits where rowid in (select id from ({newer}) where total > ?)", (limit,)
                )

    @property
    def size(self) -> int:
        """Bytes of stored fits."""
        return self._number("select total(size) from fits", 0)

    @property
    def limit(self) -> int:
        return self._number("select value from settings where name = 'limit'", DEFAULT_LIMIT)

    @limit.setter
    def limit(self, size: int) -> None:
        self._change("insert or replace into settings values ('limit', ?)", size)
        self.trim()

    def clear(self) -> None:
        """The history and the holdout ledger are in another file, and stay."""
        self._change("delete from fits")

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _number(self, query: str, default: int) -> int:
        with self._tolerant():
            if row := self._open().execute(query).fetchone():
                return int(row[0])
        return default

    def _change(self, statement: str, *values: int) -> None:
        self.trouble = ""
        with self._tolerant(), self._open() as connection:
            connection.execute(statement, values)
        self.close()
        if self.trouble:
            raise UserError(f"Cannot change the stored fits in {self.path}: {self.trouble}.")

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            with closing(sqlite3.connect(self.path, timeout=10)) as connection:
                connection.executescript(_SCHEMA)
            self._connection = sqlite3.connect(self.path, timeout=10, check_same_thread=False)
            self._connection.execute("pragma synchronous = off")
        return self._connection

    @contextmanager
    def _tolerant(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            self.close()
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                for suffix in ("", "-wal", "-shm"):
                    with suppress(OSError):
                        self.path.with_name(self.path.name + suffix).unlink()
            else:
                self.trouble = str(error)
