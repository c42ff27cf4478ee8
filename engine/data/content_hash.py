"""A hash of a table's contents, which tells whether results still belong to it."""

from hashlib import sha256

import numpy as np

from engine.core.arrays import slices
from engine.core.kept import kept
from engine.data.table import Table

_ROWS_AT_ONCE = 2**16


def content_hash(table: Table) -> str:
    """Returns a hash of the table's values, which does not depend on how the file was named or saved."""
    return kept(table, "content hash", lambda: _hashed(table))


def _hashed(table: Table) -> str:
    digest = sha256(repr((table.symbols, list(table.file_frame.columns))).encode())
    digest.update(np.ascontiguousarray(table.bounds).data)
    digest.update(np.ascontiguousarray(table.times).data)
    for _, column in table.file_frame.items():
        if column.dtype == "category":
            digest.update(repr(column.cat.categories.tolist()).encode())
            column = column.cat.codes
        stored = column.to_numpy()
        for rows in slices(len(table), _ROWS_AT_ONCE):
            values = stored[rows].astype(np.float64)
            values[np.isnan(values)] = np.nan
            digest.update(values.data)
    return digest.hexdigest()
