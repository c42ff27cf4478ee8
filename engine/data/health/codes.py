"""Numbers that stand for "missing", such as -999."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Floats, Ints
from engine.core.findings import Finding, counted
from engine.data.base.notes import fix, listed
from engine.study.data import DataSettings

_VALUES_JUDGED = 20_000
_FEW_LEVELS = 5
_HUGE = 1e20
_FAR_BEYOND = 1e10


@dataclass(frozen=True, eq=False)
class MissingCode:
    value: float
    rows: dict[str, Ints]
    """By column."""

    @property
    def all_rows(self) -> Ints:
        return np.concatenate(list(self.rows.values()))

    def finding(self, settings: DataSettings, place: str, symbol: str) -> Finding:
        """Returns the warning for this code, given the line and the symbol of its first cell."""
        message = (
            f"{self.value:.15g} looks like a code for a missing value, but is read as a number. It fills "
            f"{counted(len(self.all_rows), 'cell')} of {listed([repr(name) for name in self.rows])}, first at {place}"
            f"{f' ({symbol})' if symbol else ''}. Set `data.missing_codes` (--missing) to treat it as missing."
        )
        codes = {name: (*settings.missing_codes.get(name, ()), self.value) for name in self.rows}
        mend = fix(f"Treat {self.value:.15g} as missing", missing_codes=settings.missing_codes | codes)
        return Finding("missing_code", "warning", message, symbol, next(iter(self.rows)), (mend,))


def find_codes(frame: pd.DataFrame, visible: Bools, prices: frozenset[str] = frozenset()) -> list[MissingCode]:
    """Returns the likely missing-value codes in the `visible` rows. In the columns `prices`, zero is one too."""
    found: dict[float, dict[str, Ints]] = {}
    for name, column in frame.select_dtypes(float).items():
        values = column.to_numpy()
        usable = visible & np.isfinite(values)
        if not usable.any():
            continue
        for end in {values.min(where=usable, initial=np.inf), values.max(where=usable, initial=-np.inf)}:
            if _is_round(end) or (end == 0 and name in prices):
                coded = usable & (values == end)
                if _stands_apart(end, int(coded.sum()), values[usable & ~coded]):
                    found.setdefault(float(end), {})[name] = np.flatnonzero(coded)
    return [MissingCode(value, rows) for value, rows in sorted(found.items())]


def _is_nines(value: float) -> bool:
    return bool(re.fullmatch(r"-?9{2,}(\.9+)?|-9(\.9+)?", f"{value:.15g}"))


def _is_round(value: float) -> bool:
    return _is_nines(value) or value in (-1, -32767, -32768) or (value < 0 and value % 100 == 0) or abs(value) >= _HUGE


def _stands_apart(value: float, count: int, others: Floats) -> bool:
    some = others[:: len(others) // _VALUES_JUDGED + 1]
    if abs(value) >= _HUGE and len(some) and abs(value) / _FAR_BEYOND > np.percentile(np.abs(some), 95):
        return True
    if len(np.unique(some)) <= _FEW_LEVELS:
        return len(some) > 0 and value <= -99 and others.min() >= 0
    gap = np.abs(others - value).min()
    low, high = np.percentile(some, [5, 95])
    if value == 0:
        return bool(others.min() > 0 and gap > 0.05 * low)
    impossible_sign = value < 0 <= others.min() and (value != -1 or others.max() > 1)
    far = gap > high - low and gap > 0.3 * abs(value)
    return bool((impossible_sign or far) and (count > 1 or _is_nines(value)))
