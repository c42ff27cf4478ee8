"""Rows that have the same symbol and time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.core.arrays import Bools, Floats, Ints, expand, group_sums, offsets, ratio
from engine.core.findings import Finding, Fix, UserError, counted
from engine.core.lengths import time_text
from engine.data.base.notes import fix
from engine.data.reading import Reading

_CHOICES = {
    "last": "Keep the last of each",
    "first": "Keep the first of each",
    "mean": "Use their mean",
    "sum": "Add them up",
}
_THE_RULE = 0.1
_KEEP_ALL = Fix("Keep every row as a case", {"question": "cases"})
_DONE = {"last": "The last of each was kept", "first": "The first of each was kept", "mean": "Their mean was used"}


@dataclass(frozen=True, eq=False)
class Duplicates:
    reading: Reading
    rows: Ints
    """The reading's rows, sorted."""
    again: Bools
    """For each of those, whether it has the symbol and time of the one before."""

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(~self.again)

    @cached_property
    def _differences(self) -> dict[str, Bools]:
        """For each column, which repeats differ there from the row before."""
        later = np.flatnonzero(self.again)
        these, before = self.rows[later], self.rows[later - 1]
        differences = {}
        for name, column in self.reading.frame.items():
            values = column.to_numpy() if column.dtype.kind == "f" else column.array.codes
            differences[name] = (values[these] != values[before]) & ~(
                np.isnan(values[these]) & np.isnan(values[before])
            )
        return differences

    @cached_property
    def _differs(self) -> Bools:
        differs = np.zeros(self.again.sum(), bool)
        for difference in self._differences.values():
            differs |= difference
        return differs

    @cached_property
    def _conflicts(self) -> Ints:
        """The symbol-times whose rows differ, by index."""
        return np.unique(np.searchsorted(self._starts, np.flatnonzero(self.again)[self._differs]) - 1)

    @property
    def are_the_rule(self) -> bool:
        """Whether so many rows differ from another at their time that they are different things, not mistakes."""
        return bool(self._differs.sum() >= _THE_RULE * len(self.rows))

    def kept_finding(self, sums: tuple[Fix, ...]) -> Finding:
        """Returns the note that all rows were kept as dated cases, which offers these ways to sum them instead."""
        message = (
            f"The {len(self.rows):,} rows share {counted(len(self._starts), 'time')}. Each is kept as a case of its "
            "own." + " To forecast their totals, sum them." * bool(sums)
        )
        return Finding("dated_cases", "info", message, fixes=sums)

    def kept_rows(self) -> Ints:
        first = self.reading.settings.duplicates in ("first", "stop")
        return self.rows[~self.again if first else ~np.append(self.again[1:], False)]

    def means(self, values: Floats) -> Floats:
        """Returns a column's mean at each symbol-time, leaving out missing cells."""
        means = values[self.kept_rows()]
        starts, stops = self._starts[self._conflicts], np.append(self._starts, len(self.rows))[self._conflicts + 1]
        some, bounds = values[self.rows[expand(starts, stops)]], offsets(stops - starts)
        known = ~np.isnan(some)
        means[self._conflicts] = ratio(group_sums(np.where(known, some, 0), bounds), group_sums(known, bounds))
        return means

    def findings(self) -> list[Finding]:
        """Reports what was merged. Raises UserError where rows differ and the settings do not say what to do."""
        findings = []
        if len(copies := self.rows[self.again][~self._differs]):
            where = self.reading.places.name(np.sort(copies))
            message = f"Merged {counted(len(copies), 'row')} with an identical earlier row: {where}."
            findings.append(Finding("identical_rows", "info", message))
        if len(self._conflicts):
            choice = self.reading.settings.duplicates
            fixes = tuple(fix(label, duplicates=other) for other, label in _CHOICES.items() if other != choice)
            if choice == "stop":
                advice = "Set `data.duplicates` to 'first', 'last', 'mean' or 'sum', or `question` to 'cases'."
                raise UserError(
                    f"{self._describe()} {advice}", "data.duplicates", (*self._other_fixes(), *fixes, _KEEP_ALL)
                )
            findings.append(Finding("repeated_times", "info", f"{self._describe()} {_DONE[choice]}.", fixes=fixes))
        return findings

    def _describe(self) -> str:
        reading, count = self.reading, len(self._conflicts)
        assert reading.time is not None
        stops = np.append(self._starts, len(self.rows))
        examples = []
        for index in self._conflicts[:3]:
            rows = self.rows[stops[index] : stops[index + 1]]
            symbol = "" if reading.symbol is None else f"{reading.symbol[rows[0]]} at "
            examples.append(
                f"{symbol}{time_text(reading.time[rows[0]], reading.step_unit)} ({reading.places.name(rows)})"
            )
        subject = counted(count, "time" if reading.symbol is None else "symbol-time")
        more = f"; and {count - len(examples):,} more" if count > len(examples) else ""
        return f"{subject} {'is' if count == 1 else 'are'} repeated with different values: {'; '.join(examples)}{more}."

    def _other_fixes(self) -> list[Fix]:
        if not self.are_the_rule:
            return []
        settings, frame = self.reading.settings, self.reading.frame
        telling = [
            name
            for name, differs in self._differences.items()
            if frame[name].dtype.kind != "f"
            and differs.mean() > 0.9
            and 2 * len(frame[name].cat.categories) <= len(frame)
        ]
        fixes = [
            fix(f"Add {name} to the symbol", symbol_parts=(*(settings.symbol_parts or ()), name))
            if settings.symbol
            else fix(f"Use {name} as the symbol", symbol=name)
            for name in telling[:2]
        ]
        return [*fixes, fix("Ignore the time", time=None, time_parts=None, symbol=None, symbol_parts=None)]
