"""The SQLite file behind the holdout ledger and the history. Unlike stored fits, it is never quietly started again."""

from __future__ import annotations

import json
import secrets
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import ValidationError

from engine.core.files import home
from engine.core.findings import UserError, too_new
from engine.core.kept import kept
from engine.data.table import Table
from engine.ledger.entries import AnyEntry, Entry, JsonModel, LedgerReset, RowFingerprint, TimeFingerprint, now
from engine.ledger.matching import Match, find_matches

FORMAT = 2
"""Format 1 lacks some kinds and fields of entries. It opens as it is, and becomes format 2 when it is written to."""
_SCHEMA = f"""
begin;
create table entries (key text primary key, kind text not null, footprint text not null, body blob not null);
pragma user_version = {FORMAT};
commit;
"""
_WAIT_SECONDS = 30
_DAMAGE = sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB

_Kind = TypeVar("_Kind", bound=Entry)


class DamagedLedgerError(UserError):
    """The file is there, and what it held cannot be read."""


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def read(self, kind: type[_Kind], fingerprints: Collection[str]) -> list[_Kind]:
        """Gives the entries of one kind that have one of these fingerprints, in the order they were first written."""
        return [kind.model_validate_json(body) for body in self.bodies(fingerprints, kind.model_fields["kind"].default)]

    def bodies(self, fingerprints: Collection[str], kind: str = "%") -> list[bytes]:
        """Like `read`, but gives the stored JSON, and by default of every kind."""
        query = "select body from entries where kind like ? and footprint in (select value from json_each(?))"
        found = self._connection.execute(f"{query} order by rowid", (kind, json.dumps(list(fingerprints))))
        return [zlib.decompress(body) for (body,) in found]

    def has(self, key: str) -> bool:
        return self._connection.execute("select 1 from entries where key = ?", (key,)).fetchone() is not None

    def write(self, entry: AnyEntry) -> None:
        self._connection.execute(
            "insert into entries values (?, ?, ?, ?) on conflict (key) do update set body = excluded.body",
            (entry.key, entry.kind, entry.fingerprint, zlib.compress(entry.model_dump_json().encode(), 1)),
        )

    def matches(self, table: Table) -> dict[str, Match]:
        """Gives, by fingerprint key, the rows of this table that each matches. Results are cached for the table."""
        known: dict[str, Match | None] = kept(table, "matches", dict)
        keys = [key for (key,) in self._connection.execute("select key from entries where key = footprint")]
        if new := {key for key in keys if key not in known}:
            stored = self.read(RowFingerprint, new), self.read(TimeFingerprint, () if table.time is None else new)
            known |= dict.fromkeys(new) | find_matches(table, *stored)
        return {key: match for key in keys if (match := known[key])}

    def check(self) -> None:
        """Raises if the file's structure, an entry's checksum or the columns that index an entry are wrong.

        Fingerprints are large, so their checksums are checked only when they are read.
        """
        if self._connection.execute("pragma integrity_check(1)").fetchone() != ("ok",):
            raise ValueError("its structure is broken")
        for key, kind, fingerprint, body in self._connection.execute("select * from entries"):
            start = f'{{"key":"{key}","footprint":"{fingerprint}","kind":"{kind}"'.encode()
            text = zlib.decompressobj().decompress(body, len(start)) if key == fingerprint else zlib.decompress(body)
            if not text.startswith(start):
                raise ValueError("an entry is filed wrongly")


def ledger_path() -> Path:
    return home() / "ledger.sqlite"


@contextmanager
def opened_database(to_write: bool = False) -> Iterator[Database]:
    """Gives the ledger for one transaction, which no other process can interleave with. Only writing creates the file.

    Raises `DamagedLedgerError` if it cannot be read, and UserError if it is out of reach or too new.
    """
    path = ledger_path()
    try:
        if to_write and not path.exists():
            _create(path)
        source = path if path.exists() else ":memory:"
        with closing(sqlite3.connect(source, timeout=_WAIT_SECONDS, isolation_level=None)) as connection:
            if source != path:
                connection.executescript(_SCHEMA)
            connection.execute("begin immediate" if to_write else "begin")
            [(version,)] = connection.execute("pragma user_version")
            if version > FORMAT:
                raise too_new(f"The holdout ledger {path}", version, FORMAT)
            database = Database(connection)
            try:
                if version < 1:
                    raise ValueError("it is empty")
                database.check()
            except (ValueError, TypeError) as error:
                raise sqlite3.DatabaseError(error) from error
            if to_write and version < FORMAT:
                connection.execute(f"pragma user_version = {FORMAT}")
            yield database
            connection.execute("commit")
    except (sqlite3.DatabaseError, ValidationError, zlib.error, OSError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if isinstance(error, OSError) or code not in _DAMAGE:
            raise UserError(f"The holdout ledger {path} cannot be used: {error}.") from error
        raise DamagedLedgerError(f"The holdout ledger {path} is damaged.") from error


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


def reset_ledger() -> None:
    """Keeps a copy of a damaged ledger, and puts in its place a new one that records the loss."""
    path, name = ledger_path(), secrets.token_hex(4)
    try:
        with _draft(path, LedgerReset(key=name, fingerprint="", noticed=now())) as draft:
            path.with_name(f"ledger-damaged-{name}.sqlite").write_bytes(path.read_bytes())
            draft.replace(path)
    except (OSError, sqlite3.DatabaseError) as error:
        raise UserError(f"The damaged holdout ledger {path} cannot be replaced: {error}.") from error


class _Exported(JsonModel):
    format: Literal[1, 2]
    entries: list[AnyEntry]


def export_records(table: Table) -> str:
    """Gives every entry about this table's data as JSON, for a bundle."""
    with opened_database() as database:
        entries = [json.loads(body) for body in database.bodies([*database.matches(table), ""])]
    return json.dumps({"format": FORMAT, "entries": entries})


def import_records(text: str) -> None:
    """Adds the new entries from `export_records`. None is replaced, so an import cannot seal a holdout again."""
    try:
        entries = _Exported.model_validate_json(text).entries
    except ValidationError as error:
        raise UserError("The record of the holdout is damaged, or comes from a newer Foldwise.") from error
    with opened_database(to_write=True) as database:
        for entry in entries:
            if not database.has(entry.key):
                database.write(entry)
