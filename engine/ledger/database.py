"""The SQLite file behind the holdout ledger and the history. Unlike stored fits, it is never quietly started again."""

from __future__ import annotations

import secrets
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar
from weakref import WeakKeyDictionary

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.core.files import home
from engine.core.findings import UserError, too_new
from engine.data.table import Table
from engine.ledger.entries import (
    AnyEntry,
    Entry,
    Footprint,
    Loss,
    Opening,
    RowFootprint,
    Run,
    TimeFootprint,
    Trial,
    now,
)
from engine.ledger.fingerprints import Match, find

FORMAT = 1
_SCHEMA = f"""
begin;
create table entries (key text primary key, kind text not null, footprint text not null, body blob not null);
pragma user_version = {FORMAT};
commit;
"""
_WAIT_SECONDS = 30
_MATCHES: WeakKeyDictionary[Table, dict[str, Match | None]] = WeakKeyDictionary()

_Kind = TypeVar("_Kind", TimeFootprint, RowFootprint, Run, Trial, Opening, Loss)


class Damaged(UserError):
    """The file is there, and what it held cannot be read."""


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def read(self, kind: type[_Kind], footprints: Collection[str]) -> list[_Kind]:
        """In the order in which they were first written."""
        query = "select key, footprint from entries where kind = ? order by rowid"
        keys = self._connection.execute(query, (kind.model_fields["kind"].default,)).fetchall()
        return [self._entry(kind, key) for key, footprint in keys if footprint in footprints]

    def has(self, key: str) -> bool:
        return self._connection.execute("select 1 from entries where key = ?", (key,)).fetchone() is not None

    def write(self, entry: AnyEntry) -> None:
        self._connection.execute(
            "insert into entries values (?, ?, ?, ?) on conflict (key) do update set body = excluded.body",
            (entry.key, entry.kind, entry.footprint, zlib.compress(entry.model_dump_json().encode(), 1)),
        )

    def matches(self, table: Table) -> dict[str, Match]:
        """By key, the footprints that belong to this table's data. Each is looked for only once."""
        known = _MATCHES.setdefault(table, {})
        query = "select key from entries where kind = ?"
        kind = "row_footprint" if table.time is None else "time_footprint"
        keys = [key for (key,) in self._connection.execute(query, (kind,))]
        if new := {key for key in keys if key not in known}:
            known |= dict.fromkeys(new) | find(table, self.footprints(new))
        return {key: match for key in keys if (match := known[key])}

    def footprints(self, keys: Collection[str]) -> list[Footprint]:
        return [*self.read(TimeFootprint, keys), *self.read(RowFootprint, keys)]

    def _entry(self, kind: type[_Kind], key: str) -> _Kind:
        [(body,)] = self._connection.execute("select body from entries where key = ?", (key,))
        return kind.model_validate_json(zlib.decompress(body))

    def check(self) -> None:
        """Compression carries a checksum, and the columns that entries are found by are checked against the body.

        Footprints are large, so their checksums wait until they are read.
        """
        if self._connection.execute("pragma integrity_check(1)").fetchone() != ("ok",):
            raise ValueError("its structure is broken")
        for key, kind, footprint, body in self._connection.execute("select * from entries"):
            start = f'{{"key":"{key}","footprint":"{footprint}","kind":"{kind}"'.encode()
            text = zlib.decompressobj().decompress(body, len(start)) if key == footprint else zlib.decompress(body)
            if not text.startswith(start):
                raise ValueError("an entry is filed wrongly")


def ledger_path() -> Path:
    return home() / "ledger.sqlite"


@contextmanager
def opened_database(to_write: bool = False) -> Iterator[Database]:
    """One transaction, which no other process can interleave with. Raises UserError, or `Damaged`."""
    path = ledger_path()
    try:
        if not path.exists():
            _create(path)
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None)) as connection:
            connection.execute("begin immediate" if to_write else "begin")
            [(version,)] = connection.execute("pragma user_version")
            if version > FORMAT:
                raise too_new(f"The holdout ledger {path}", version, FORMAT)
            database = Database(connection)
            try:
                if version < FORMAT:
                    raise ValueError("it is empty")
                database.check()
            except (ValueError, TypeError) as error:
                raise sqlite3.DatabaseError(error) from error
            yield database
            connection.execute("commit")
    except (sqlite3.DatabaseError, ValidationError, zlib.error, OSError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if isinstance(error, OSError) or code not in (
            sqlite3.SQLITE_ERROR,
            sqlite3.SQLITE_CORRUPT,
            sqlite3.SQLITE_NOTADB,
        ):
            raise UserError(f"The holdout ledger {path} cannot be used: {error}.") from error
        raise Damaged(f"The holdout ledger {path} is damaged.") from error


def _create(path: Path) -> None:
    """The file appears whole or not at all, so that an empty one can only mean damage."""
    with _draft(path) as draft:
        try:
            path.hardlink_to(draft)
        except OSError:
            # Another process was first, or the disk has no hard links.
            if not path.exists():
                draft.rename(path)


@contextmanager
def _draft(path: Path, *entries: AnyEntry) -> Iterator[Path]:
    draft = path.with_name(f".{secrets.token_hex(4)}.part.sqlite")
    try:
        with closing(sqlite3.connect(draft, isolation_level=None)) as connection:
            connection.executescript(_SCHEMA)
            for entry in entries:
                Database(connection).write(entry)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def start_again() -> None:
    """Keeps a copy of a damaged ledger, and puts in its place a new one that records the loss."""
    path, name = ledger_path(), secrets.token_hex(4)
    try:
        with _draft(path, Loss(key=name, footprint="", noticed=now())) as draft:
            path.with_name(f"ledger-damaged-{name}.sqlite").write_bytes(path.read_bytes())
            draft.replace(path)
    except (OSError, sqlite3.DatabaseError) as error:
        raise UserError(f"The damaged holdout ledger {path} cannot be replaced: {error}.") from error


class _Exported(BaseModel):
    model_config = ConfigDict(defer_build=True, ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1]
    entries: list[AnyEntry]


def export_records(table: Table) -> str:
    """All that is recorded about this table's data, as JSON, to travel with it."""
    with opened_database() as database:
        keys = database.matches(table)
        entries: list[Entry] = [*database.footprints(keys), *database.read(Loss, [""])]
        entries += [*database.read(Run, keys), *database.read(Trial, keys), *database.read(Opening, keys)]
    return _Exported.model_validate({"format": FORMAT, "entries": entries}).model_dump_json()


def import_records(text: str) -> None:
    """Adds what is new here. Nothing is ever replaced, so an import cannot seal a holdout again."""
    try:
        entries = _Exported.model_validate_json(text).entries
    except ValidationError as error:
        raise UserError("The record of the holdout is damaged, or comes from a newer Foldwise.") from error
    with opened_database(to_write=True) as database:
        for entry in entries:
            if not database.has(entry.key):
                database.write(entry)
