"""Adding columns from another file, matched by symbol and by the latest value already known."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from engine.core.arrays import Ints, offsets
from engine.core.findings import Finding, Fix, UserError, counted
from engine.core.lengths import Length, Span, duration_words, time_text
from engine.core.progress import Progress
from engine.data.as_of import Releases
from engine.data.base.names import find_name, match_name
from engine.data.base.notes import listed
from engine.data.reader import read
from engine.data.reading import Reading
from engine.data.symbols import PART_SEPARATOR
from engine.data.table import JoinMatch, Table
from engine.study.data import DataSettings, JoinSettings

_PREVIEW_ROWS = 200


def proposed_join(path: str, settings: DataSettings, table: Table, progress: Progress) -> JoinSettings:
    """Returns settings that add a file's columns to the table, with its time and symbol guessed."""
    try:
        reading = read(DataSettings(path=path), progress, guess_roles=table.time is not None)
    except UserError:
        # The same error then shows beside the join's controls, with its fixes.
        return JoinSettings(path=path)
    guessed = reading.settings
    keys = guessed.model_dump(include={"time", "time_parts", "symbol", "symbol_parts", "shape"})
    names = list(reading.frame)
    if guessed.symbol is None and guessed.time is None:
        shared = (match_name(name, names) for name in (*settings.symbol_columns, *table.frame))
        keys["symbol"] = next(filter(None, shared), names[0])
        names.remove(keys["symbol"])
    clashes = any(name in table.frame for name in names)
    return JoinSettings(path=path, prefix=_prefix_for(path) if clashes else "", **keys)


def with_join(
    table: Table, settings: DataSettings, index: int, build: Callable[[Reading], Table], progress: Progress
) -> Table:
    """Returns the table with the columns of `settings.joins[index]`, whose file `build` makes a table of.

    Raises UserError, whose key and fixes are those of that join.
    """
    join = settings.joins[index]
    try:
        return add_columns(table, settings, join, _other_table(table, join, build, progress))
    except UserError as error:
        name, key = Path(join.path).name, error.key.removeprefix("data.")
        fixes = [
            Fix(each.label, settings.changing_join(index, _own_keys(each)))
            for each in error.fixes
            if all(key.startswith("data.") for key in each.changes)
        ]
        message = str(error).removeprefix(f"{name}: ").replace("`data.", "`data.joins.")
        fixes.append(Fix("Remove this file", settings.changing_join(index, None)))
        raise UserError(f"Cannot add columns from {name}. {message}", f"data.joins.{index}.{key}", (*fixes,)) from error


def _own_keys(fix: Fix) -> dict[str, object]:
    return {key.removeprefix("data."): value for key, value in fix.changes.items()}


def _prefix_for(path: str) -> str:
    return Path(path).name.partition(".")[0] + "_"


def _other_table(table: Table, join: JoinSettings, build: Callable[[Reading], Table], progress: Progress) -> Table:
    if join.time is not None and table.time is None:
        undated = Fix("Match by symbol alone", {"data.time": None, "data.time_parts": None})
        raise UserError("The main table has no time to match it by.", "data.time", (undated,))
    reading = read(join.file_settings, progress)
    if reading.time is None and reading.symbol is None:
        raise UserError("Choose the time or the symbol to match its rows by. Set `data.time` or `data.symbol`.", "time")
    if reading.time is not None and bool(reading.step_unit) != table.counts_steps:
        raise UserError("One of the two files has dates and the other counts steps, so no row matches.", "data.time")
    if join.columns is not None:
        names = [find_name(name, reading.frame.columns, "columns") for name in join.columns]
        reading = replace(reading, frame=reading.frame[list(dict.fromkeys(names))])
    if reading.frame.columns.empty:
        raise UserError("Choose at least one column to add.", "columns")
    # Without a time, all of a symbol's rows count as being at one moment, and are merged like any such rows.
    time = np.zeros(len(reading.places), np.int64) if reading.time is None else reading.time
    try:
        other = build(replace(reading, time=time))
    except UserError as error:
        if error.key != "data.duplicates":
            raise
        keys = pd.DataFrame({"time": time, "symbol": 0 if reading.symbol is None else reading.symbol})
        rows = np.flatnonzero(keys.duplicated(keep=False))
        same = " and ".join(["symbol"] * (reading.symbol is not None) + ["time"] * (reading.time is not None))
        message = (
            f"A row would match several of its rows: {len(rows):,} of {len(time):,} share their {same} with another, "
            f"at {reading.places.name(rows)}. Set `data.symbol`, `data.time` or `data.duplicates`."
        )
        fixes = tuple(each for each in error.fixes if "data.time" not in each.changes)
        raise UserError(message, error.key, fixes) from error
    return replace(other, time=None) if reading.time is None else other


@dataclass(frozen=True, eq=False)
class _Groups:
    """The table's rows, grouped by what is matched with the other file's symbols."""

    labels: list[str]
    bounds: Ints
    order: Ints | None = None
    """The rows in the order of their groups, unless they stand so already."""

    @staticmethod
    def of(table: Table, settings: DataSettings, join: JoinSettings, other: Table) -> "_Groups":
        names, own = join.symbol_columns, settings.symbol_columns
        if len(names) == 1 and (column := match_name(names[0], table.frame.columns)):
            codes, values = pd.factorize(table.frame[column], use_na_sentinel=False)
            labels = [f"{value:.15g}" if isinstance(value, float) else value for value in values]
            return _Groups(labels, offsets(np.bincount(codes)), np.argsort(codes, kind="stable"))
        if other.symbols == ("",) or (table.symbols == ("",) and len(other.symbols) == 1):
            return _Groups([other.symbols[0]], np.array([0, len(table)]))
        if table.symbols == ("",):
            raise UserError(
                f"It has {len(other.symbols):,} symbols, such as {other.symbols[0]!r}, but the main table has no "
                "symbol, nor a column of that name, so each row would match them all.",
                "data.symbol",
            )
        parts = [own.index(found) for name in names if (found := match_name(name, own))]
        if len(own) > 1 and names and len(parts) == len(names):
            pieces = (symbol.split(PART_SEPARATOR, len(own) - 1) + [""] * len(own) for symbol in table.symbols)
            return _Groups([PART_SEPARATOR.join(each[part] for part in parts) for each in pieces], table.bounds)
        return _Groups(list(table.symbols), table.bounds)

    def match(self, table: Table, other: Table, releases: Releases) -> Ints:
        """Returns the entry of `releases` for each of the table's rows, or -1."""
        if self.labels == list(other.symbols[:1]) and self.order is None:
            return releases.latest(0, table.times)
        entries = np.full(len(table), -1)
        symbols = {name: symbol for symbol, name in enumerate(other.symbols)}
        for label, start, stop in zip(self.labels, self.bounds.tolist(), self.bounds[1:].tolist(), strict=False):
            if (symbol := symbols.get(label)) is not None:
                rows = slice(start, stop) if self.order is None else self.order[start:stop]
                entries[rows] = releases.latest(symbol, table.times[rows])
        return entries


def add_columns(table: Table, settings: DataSettings, join: JoinSettings, other: Table) -> Table:
    """Returns the table with the columns of `other`, the table of the join's file. Raises UserError."""
    names = {name: join.prefix + name for name in other.frame}
    if taken := [repr(name) for name in names.values() if name in table.frame]:
        prefix = _prefix_for(join.path) + join.prefix
        message = f"The table already has {listed(taken)}. Set `data.prefix` to tell them apart."
        raise UserError(message, "prefix", (Fix(f"Start the new names with {prefix}", {"data.prefix": prefix}),))
    groups = _Groups.of(table, settings, join, other)
    absent = sorted(set(groups.labels) - set(other.symbols))
    if len(absent) == len(set(groups.labels)):
        theirs, ours = (listed([repr(name) for name in each], most=3) for each in (other.symbols, absent))
        raise UserError(f"0 of {len(table):,} rows match: it has {theirs}, and the main table has {ours}.", "symbol")
    delay = Length.parse(join.delay).span if join.delay else Span(bars=1)
    alike: dict[bytes, list[str]] = {}
    for name, values in other.frame.items():
        missing = np.flatnonzero(pd.isna(values.array))
        alike.setdefault(missing.tobytes(), []).append(name)
    columns: dict[str, np.ndarray | pd.Categorical] = {}
    best = None
    # Columns with the same empty cells share one match.
    for pattern, group in alike.items():
        filled = np.delete(np.arange(len(other)), np.frombuffer(pattern, np.intp)) if pattern else np.arange(len(other))
        releases = Releases.of(other, filled, delay)
        if other.time is None:
            releases = replace(releases, known_from=np.full(len(releases.rows), np.iinfo(np.int64).min))
        entries = groups.match(table, other, releases)
        rows = entries if len(releases.rows) == len(other) else np.append(releases.rows, -1)[entries]
        unmatched = np.flatnonzero(rows < 0)
        columns |= {name: _taken(other.frame[name], rows, unmatched) for name in group}
        if best is None or len(releases.rows) > len(best[0].rows):
            best = releases, entries, len(table) - len(unmatched)
    assert best
    added = pd.DataFrame({new: columns[name] for name, new in names.items()}, index=table.frame.index, copy=False)
    summary, findings = _account(table, join, other, *best, absent)
    return replace(
        table,
        frame=pd.concat([table.frame, added], axis=1),
        findings=(*table.findings, *findings),
        joins=(*table.joins, JoinMatch(tuple(added), summary, _preview(table, other, *best[:2], added))),
    )


def _taken(values: pd.Series, rows: Ints, unmatched: Ints) -> np.ndarray | pd.Categorical:
    """Missing where the row is -1. Text keeps only the categories in use, so later values leave no trace."""
    if values.dtype.kind == "f":
        taken: np.ndarray = values.to_numpy().take(rows)
        taken[unmatched] = np.nan
        return taken
    return values.array.take(rows, allow_fill=True).remove_unused_categories()


def _account(
    table: Table, join: JoinSettings, other: Table, releases: Releases, entries: Ints, matched: int, absent: list[str]
) -> tuple[str, list[Finding]]:
    """A sentence on the match, and warnings. Raises UserError if no row has a recent value."""
    warnings = []
    summary = f"{matched:,} of {counted(len(table), 'row')} have a match."
    if absent:
        examples = listed([repr(label) for label in absent], most=3)
        warnings.append(("join_unmatched", f"It has no rows for {examples}. {summary}"))
    if other.time is not None:
        stale = releases.count_stale(entries, table.times, table.extent[1])
        theirs, ours = (" to ".join(time_text(end, table.step_unit) for end in each.extent) for each in (other, table))
        spans = f"It runs from {theirs}, and the main table from {ours}."
        if stale == matched:
            raise UserError(f"0 of {len(table):,} rows have a recent value that was known at the time. {spans}", "time")
        if stale:
            warnings.append(("join_stale", f"{counted(stale, 'row')} repeat its last value long after it. {spans}"))
        elif 2 * matched < len(table) and not absent:
            warnings.append(("join_unmatched", f"Only {summary} {spans}"))
        period = "step" if table.counts_steps else f"period of {duration_words(float(np.median(releases.periods)))}"
        when = f"{Length.parse(join.delay).words} after its time" if join.delay else f"once its {period} has ended"
        summary += f" A value counts as known {when}."
    name = Path(join.path).name
    findings = [Finding(code, "warning", message) for code, message in warnings]
    findings += [Finding("joined", "info", f"Added {listed([repr(join.prefix + c) for c in other.frame])}. {summary}")]
    findings += [each for each in other.findings if each.severity == "warning"]
    return summary, [replace(each, message=f"{name}: {each.message}", column="", fixes=()) for each in findings]


def _preview(table: Table, other: Table, releases: Releases, entries: Ints, added: pd.DataFrame) -> pd.DataFrame:
    start = max(0, int((entries >= 0).argmax()) - 2)
    rows = np.arange(start, min(start + _PREVIEW_ROWS, len(table)))

    def theirs(times: Ints) -> list[str]:
        return [time_text(times[entry], table.step_unit) if entry >= 0 else "" for entry in entries[rows]]

    # No column of a file has a name that starts with a space.
    keys: dict[str, object] = {}
    if table.symbols != ("",):
        keys[" symbol"] = [table.symbols[symbol] for symbol in np.searchsorted(table.bounds, rows, "right") - 1]
    if table.time is None:
        keys[" row"] = table.row_numbers[rows]
    else:
        keys[" time"] = [time_text(time, table.step_unit) for time in table.time[rows]]
    if other.time is not None:
        keys |= {" dated": theirs(other.time[releases.rows]), " known": theirs(releases.known_from)}
    return pd.concat([pd.DataFrame(keys), added.iloc[rows, :_PREVIEW_ROWS].reset_index(drop=True)], axis=1)
