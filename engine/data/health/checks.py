"""Data health. Whatever depends on values looks only at visible rows; times and missing cells are checked in full."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Ints, group_sums, reduce_groups
from engine.core.findings import Finding, Fix, counted
from engine.core.lengths import duration_words, time_text
from engine.data.base.notes import fix, listed
from engine.data.gaps import median_intervals
from engine.data.health.codes import MissingCode, find_codes
from engine.data.health.jumps import SplitJump, find_jumps, jump_finding, traded_price
from engine.data.health.spellings import spelling_finding
from engine.data.health.spikes import find_spikes, spike_finding
from engine.data.roles import price_column
from engine.data.table import Table
from engine.study.data import DataSettings

_MOST_OF_A_KIND = 50
_SPARSE = 0.2


def health_findings(table: Table, visible: Bools, settings: DataSettings, columns: Collection[str]) -> list[Finding]:
    """Returns the faults in the `visible` rows of these columns that would distort a run's scores."""
    health = Health(table, visible, settings, tuple(name for name in table.file_frame.columns if name in columns))
    return [*health.code_findings(), *health.jump_findings(), *health.cell_findings()]


@dataclass(frozen=True, eq=False)
class Health:
    """The faults in some of a table's columns. Each check is made once, on first use."""

    table: Table
    visible: Bools
    settings: DataSettings
    columns: tuple[str, ...]

    @cached_property
    def codes(self) -> list[MissingCode]:
        # A column that is only called `value` may be a count, in which zero is no code.
        prices = frozenset(filter(None, [traded_price(self.table)])) - {"value"}
        return find_codes(self.table.frame[list(self.columns)], self.visible, prices)

    @cached_property
    def jumps(self) -> list[SplitJump]:
        return find_jumps(self.table, self.visible) if traded_price(self.table) in self.columns else []

    @cached_property
    def spikes(self) -> dict[str, Ints]:
        """The rows, for each column that has any. A missing-value code is not also a spike."""
        found = {}
        for name in self.columns:
            rows = find_spikes(self.table, name, self.visible)
            for code in self.codes if len(rows) else ():
                rows = np.setdiff1d(rows, code.rows.get(name, rows[:0]))
            if len(rows):
                found[name] = rows
        return found

    @cached_property
    def _cells(self) -> dict[str, dict[str, np.ndarray]]:
        """For `missing`, `infinite` and `constant`, and for each column: a figure for each symbol."""
        bounds = self.table.bounds
        cells: dict[str, dict[str, np.ndarray]] = {"missing": {}, "infinite": {}, "constant": {}}
        for name in self.columns:
            column = self.table.column(name)
            cells["missing"][name] = group_sums(column.isna().to_numpy(), bounds)
            if column.dtype.kind == "f":
                values = np.where(self.visible, column.to_numpy(), np.nan)
                cells["infinite"][name] = group_sums(np.isinf(values), bounds)
                same = reduce_groups(np.fmin, values, bounds) == reduce_groups(np.fmax, values, bounds)
                cells["constant"][name] = same & (group_sums(~np.isnan(values), bounds) > 1)
        return cells

    def by_symbol(self) -> pd.DataFrame:
        """Returns a line for each symbol, with its extent and its count of each kind of fault."""
        table, size = self.table, len(self.table.symbols)

        def count(rows: Ints | list[int]) -> Ints:
            return np.bincount(table.symbol_of_row[rows], minlength=size)

        frame: dict[str, object] = {"symbol": table.symbols}
        if table.time is not None:
            frame |= {
                "first": table.time[table.bounds[:-1]].astype("M8[us]"),
                "last": table.time[table.bounds[1:] - 1].astype("M8[us]"),
            }
        if table.is_series:
            frame["frequency"] = median_intervals(table.times, table.bounds)
        frame["rows"] = np.diff(table.bounds)
        if table.is_series:
            frame |= {
                "gaps": count(table.rows_after_gaps),
                "repeated": count(table.merged_rows),
                "jumps": count([jump.row for jump in self.jumps]),
                "spikes": sum(map(count, self.spikes.values()), np.zeros(size)),
            }
        frame["codes"] = sum((count(code.all_rows) for code in self.codes), np.zeros(size))
        frame |= {kind: sum(figures.values(), np.zeros(size)) for kind, figures in self._cells.items()}
        return pd.DataFrame(frame)

    def findings(self) -> list[Finding]:
        """Returns all findings, the gravest kinds first and a limited number of each."""
        kinds = self.code_findings(), self.jump_findings(), self.cell_findings(), self._infinite(), self._constant()
        return [
            finding
            for kind in (*kinds, self._sparse(), self._gap_findings())
            for finding in islice(kind, _MOST_OF_A_KIND)
        ]

    def code_findings(self) -> Iterator[Finding]:
        for code in self.codes:
            row = int(code.all_rows[0])
            finding = code.finding(self.settings, self.table.place(row), self._symbol(row))
            joined = not code.rows.keys().isdisjoint(self.table.joined_columns)
            yield replace(finding, fixes=(self._code_fix(code, finding.fixes[0]),)) if joined else finding

    def _code_fix(self, code: MissingCode, own: Fix) -> Fix:
        """A joined column's codes belong to the settings of its own file."""
        joins = []
        for join, match in zip(self.settings.joins, self.table.joins, strict=True):
            names = [name.removeprefix(join.prefix) for name in match.columns if name in code.rows]
            codes = {name: (*join.missing_codes.get(name, ()), code.value) for name in names}
            joins.append(join.model_copy(update={"missing_codes": join.missing_codes | codes}))
        return Fix(own.label, {**own.changes, "data.joins": tuple(joins)})

    def jump_findings(self) -> Iterator[Finding]:
        return (jump_finding(jump, self.table, self.settings) for jump in self.jumps[:_MOST_OF_A_KIND])

    def cell_findings(self) -> Iterator[Finding]:
        """Yields the warnings about spikes, and about categories that are spelt in several ways."""
        yield from (spike_finding(self.table, name, rows, self.settings) for name, rows in self.spikes.items())
        yield from filter(None, (spelling_finding(self.table, n, self.visible, self.settings) for n in self.columns))

    def _symbol(self, row: int) -> str:
        return self.table.symbols[int(self.table.symbol_of_row[row])]

    def _first(self, rows: Bools) -> tuple[str, str]:
        """The symbol of the first of these rows, and its place in words."""
        symbol = self._symbol(row := int(rows.argmax()))
        return symbol, self.table.place(row) + (f" ({symbol})" if symbol else "")

    def _drop(self, symbol: str) -> tuple[Fix, ...]:
        dropped = (*self.settings.drop_symbols, symbol)
        return (fix(f"Leave out {symbol}", drop_symbols=dropped),) if len(self.table.symbols) > 1 else ()

    def _skip(self, names: list[str]) -> tuple[Fix, ...]:
        label = "Leave out the column" + "s" * (len(names) > 1)
        own = [name for name in names if name not in self.table.joined_columns]
        return (fix(label, types=self.settings.types | dict.fromkeys(own, "skip")),) if own else ()

    def _infinite(self) -> Iterator[Finding]:
        for name, counts in self._cells["infinite"].items():
            if counts.any():
                symbol, place = self._first(np.isinf(self.table.column(name).to_numpy()) & self.visible)
                message = f"{name!r} has {counted(int(counts.sum()), 'infinite value')}, first at {place}."
                yield Finding("infinite_values", "warning", f"{message} They count as missing.", symbol, name)

    def _constant(self) -> Iterator[Finding]:
        constant = self._cells["constant"]
        if names := [name for name, same in constant.items() if same.all() and self._is_one_value(name)]:
            message = f"There is only one value in {listed([repr(name) for name in names])}."
            yield Finding("constant_column", "info", message, column=names[0], fixes=self._skip(names))
        if (price := price_column(self.table)) in constant and self.table.is_series:
            for index in np.flatnonzero(constant[price]):
                symbol, place = self.table.symbols[index], self.table.place(int(self.table.bounds[index]))
                message = f"{price!r} never changes{f' for {symbol}' if symbol else ''}, from {place} on."
                yield Finding("constant_symbol", "warning", message, symbol, price, self._drop(symbol))

    def _is_one_value(self, name: str) -> bool:
        values = self.table.column(name).to_numpy()[self.visible]
        return bool(np.nanmin(values) == np.nanmax(values))

    def _sparse(self) -> Iterator[Finding]:
        missing = {name: int(counts.sum()) for name, counts in self._cells["missing"].items()}
        if empty := [name for name, count in missing.items() if count == len(self.table)]:
            message = f"There are no values at all in {listed([repr(name) for name in empty])}."
            yield Finding("empty_column", "info", message, column=empty[0], fixes=self._skip(empty))
        for name in sorted(missing, key=lambda name: -missing[name]):
            if _SPARSE <= (share := missing[name] / len(self.table)) < 1:
                symbol, place = self._first(self.table.column(name).isna().to_numpy())
                message = (
                    f"{name!r} is missing in {counted(missing[name], 'row')} ({share:.0%}), first at {place}. "
                    "A feature made from it can cost those rows."
                )
                yield Finding("sparse_column", "info", message, symbol, name, self._skip([name]))

    def _gap_findings(self) -> Iterator[Finding]:
        gaps, times = self.table.rows_after_gaps, self.table.times
        if not len(gaps):
            return
        steps = np.diff(times, prepend=0)
        groups = np.split(gaps, np.flatnonzero(np.diff(self.table.symbol_of_row[gaps])) + 1)
        for rows in sorted(groups, key=lambda rows: -steps[rows].sum()):
            row = int(rows[steps[rows].argmax()])
            symbol = self._symbol(row)
            unit = self.table.step_unit
            length = "is" if unit else f"lasts {duration_words(steps[row])},"
            message = (
                f"{symbol or 'The series'} has {counted(len(rows), 'gap')}. The longest {length} from "
                f"{time_text(times[row - 1], unit)} to {time_text(times[row], unit)} ({self.table.place(row)})."
            )
            yield Finding("gaps", "info", message, symbol, fixes=self._drop(symbol))
