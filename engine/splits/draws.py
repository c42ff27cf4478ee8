"""Gives each row of a plain table a number between 0 and 1. The holdout is the rows with the lowest."""

import re

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.findings import UserError
from engine.core.lengths import Length
from engine.data.identifiers import subject_codes
from engine.data.table import Table
from engine.study.study import Study

_IDENTIFIER = re.compile(r"(^|[\W_])id$", re.IGNORECASE)


def identity_columns(table: Table, target: str) -> tuple[str, ...]:
    """Returns the columns that tell rows apart: a unique identifier if the file has one, else all but the target."""
    frame = table.file_frame
    others = [name for name in frame.columns if name != target]
    for name in others:
        if (frame[name].dtype == "category" or _IDENTIFIER.search(name)) and frame[name].is_unique:
            return (name,)
    return tuple(sorted(others, key=str.casefold)) or (target,)


def row_draws(table: Table, columns: tuple[str, ...]) -> Floats:
    """Returns a hash of each row's values in these columns, which neither the seed nor the rows' order changes."""
    import pandas as pd

    keys = pd.DataFrame({position: table.column(name).array for position, name in enumerate(columns)})
    keys["symbol"] = pd.Categorical.from_codes(table.symbol_of_row, table.symbols)
    # Rows that look alike still need draws of their own, or whole kinds of row would be held out together.
    alike = pd.util.hash_pandas_object(keys, index=False)
    order = np.argsort(pd.util.hash_pandas_object(table.file_frame, index=False).to_numpy(), kind="stable")
    keys["copy"] = alike.iloc[order].groupby(alike, sort=False).cumcount()
    return _hashed(keys)


def group_draws(table: Table, columns: tuple[str, ...], blanks_apart: bool) -> Floats:
    """Returns a hash of each row's group. With `blanks_apart`, each row that has no group gets a draw of its own."""
    draws = _hashed({position: table.frame[name].array for position, name in enumerate(columns)})
    if blanks_apart and (blank := subject_codes(table, columns[0]) < 0).any():
        draws[blank] = _hashed({0: table.row_numbers[blank]})
    return draws


def cluster_draws(draws: Floats, cluster: Ints) -> Floats:
    """Returns one draw for all the rows of a cluster, from their own draws. Large clusters are no likelier."""
    sizes = np.bincount(cluster)
    lowest = np.ones(len(sizes))
    np.minimum.at(lowest, cluster, draws)
    return np.asarray(1 - (1 - lowest) ** sizes)[cluster]


def numbered_draws(groups: Ints) -> Floats:
    """Returns one draw for all the rows of a group, from the group's number."""
    return _hashed({0: np.arange(1, groups.max() + 2)})[groups]


def position_draws(places: Floats, last: int) -> Floats:
    """Returns draws that fall as a row's place nears `last`, and are negative after it."""
    return (last + 0.5 - places) / last


def holdout_share(study: Study, table: Table) -> float:
    """Returns the share of a plain table that `holdout.size` asks for."""
    if study.holdout.start is not None:
        raise UserError("A plain table has no dates: give `holdout.size` instead of `holdout.start`.", "holdout.start")
    if study.holdout.size == "none":
        return 0.0
    span = Length.parse(study.holdout.size, percent=True).of(len(table))
    if span.rough_micros:
        raise UserError(
            f"A plain table has no calendar: give a share such as '15%', not {study.holdout.size!r}.", "holdout.size"
        )
    return min(span.bars / len(table), 1.0)


def cutoff_for(draws: Floats, share: float) -> float:
    """Returns the highest draw in a holdout of this share, or -1 if it has no rows."""
    rows = round(share * len(draws))
    return float(np.partition(draws, rows - 1)[rows - 1]) if rows else -1.0


def _hashed(columns: object) -> Floats:
    import pandas as pd

    hashes = pd.util.hash_pandas_object(pd.DataFrame(columns), index=False).to_numpy()
    return np.asarray((hashes >> np.uint64(11)) / 2.0**53)
