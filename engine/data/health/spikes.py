"""Single values that leap far from their neighbours and come straight back, as a slipped decimal point does."""

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.core.fields import to_moment
from engine.core.findings import Finding, counted
from engine.core.lengths import DAY, YEAR, time_text
from engine.data.base.notes import fix, listed
from engine.data.table import Table
from engine.study.data import DataSettings, MissingCell

_ROWS_EACH_SIDE = 30
_FEWEST_MOVES = 10
_TIMES_NEARBY_MOVES = 6
_TIMES_NEARBY_MOVES_IF_SIGNED = 15
"""Returns and changes revert by their nature, and have heavy tails."""
_LEAST_FACTOR = 1.25
_LEFT_AFTERWARDS = 0.25
_MOST_JUDGED = 2000
_MOST_SHARE = 0.002
_FEW = 3
_HOLIDAYS_MOVE_BY = 8 * DAY


def find_spikes(table: Table, name: str, visible: Bools) -> Ints:
    """Returns the rows at which a numeric column of a series spikes. Only `visible` rows are read."""
    if not table.is_series or table.frame[name].dtype.kind != "f":
        return np.arange(0)
    values = table.frame[name].to_numpy()
    usable = visible & np.isfinite(values)
    signed = np.count_nonzero(usable & (values < 0)) > _MOST_SHARE * np.count_nonzero(usable)
    rows = np.flatnonzero(usable if signed else usable & (values > 0))
    if len(rows) <= _FEWEST_MOVES:
        return np.arange(0)
    moves = np.diff(np.clip(values[rows], -1e300, 1e300) if signed else np.log(values[rows]))
    bounds = np.searchsorted(rows, table.bounds)
    moves[bounds[(bounds > 0) & (bounds < len(rows))] - 1] = np.nan
    # Entry i of `heights` is about rows[i + 1], which lies between the moves i and i + 1.
    sizes = np.abs(moves)
    heights = np.minimum(sizes[:-1], sizes[1:])
    least = 0 if signed else np.log(_LEAST_FACTOR)
    likely = np.flatnonzero((heights > least) & (np.abs(moves[:-1] + moves[1:]) < _LEFT_AFTERWARDS * heights))
    times = _TIMES_NEARBY_MOVES_IF_SIGNED if signed else _TIMES_NEARBY_MOVES
    beside = np.fmax(sizes.take(likely - 1, mode="clip") * (likely > 0), np.append(sizes, 0)[likely + 2])
    likely = likely[~(heights[likely] <= times * beside)]
    found = []
    for at in likely[np.argsort(-heights[likely], kind="stable")[:_MOST_JUDGED]]:
        symbol = np.searchsorted(bounds, at + 1, "right") - 1
        start, stop = bounds[symbol], bounds[symbol + 1] - 1
        near = np.sort(np.r_[sizes[max(start, at - _ROWS_EACH_SIDE) : at], sizes[at + 2 : stop][:_ROWS_EACH_SIDE]])
        # The two largest may be the way up and down of a second slip.
        stands_out = len(near) >= _FEWEST_MOVES and near[len(near) // 2] > 0 and heights[at] > times * near[-3]
        if stands_out and not _recurs(table.times[rows[start + 1 : stop]], heights[start : stop - 1], at - start):
            found.append(rows[at + 1])
    return np.sort(np.array(found, np.int64))


def _recurs(times: Ints, heights: Floats, at: int) -> bool:
    """Whether the series has many such peaks, or one at the same time of another year, as holidays give."""
    alike = times[heights > heights[at] / 2]
    apart = np.abs(alike - times[at])
    yearly = (apart > YEAR / 2) & (np.abs((apart + YEAR // 2) % YEAR - YEAR // 2) <= _HOLIDAYS_MOVE_BY)
    return bool(len(alike) > max(2 * _FEW, _MOST_SHARE * len(times)) or yearly.any())


def spike_finding(table: Table, name: str, rows: Ints, settings: DataSettings) -> Finding:
    """Returns the warning about a column's spikes, with a fix that treats them as missing."""
    symbols = [table.symbols[symbol] for symbol in table.symbol_of_row[rows]]
    values = table.frame[name].to_numpy()
    examples = [
        f"{values[row]:.6g}{f' for {symbol}' if symbol else ''} at {time_text(table.times[row], table.step_unit)} "
        f"({table.place(int(row))})"
        for row, symbol in zip(rows[:5], symbols, strict=False)
    ]
    message = (
        f"{name!r} has {'a spike' if len(rows) == 1 else counted(len(rows), 'spike')}, far from the values just "
        f"before and after: {listed(examples, len(rows))}. One wrong value can decide a verdict."
    )
    cells = (
        MissingCell(column=name, symbol=symbol, time=to_moment(time))
        for symbol, time in zip(symbols, table.times[rows], strict=True)
    )
    label = f"Treat {'it' if len(rows) == 1 else 'them'} as missing"
    return Finding(
        "spike", "warning", message, symbols[0], name, (fix(label, missing_cells=(*settings.missing_cells, *cells)),)
    )
