"""JSON, Stata and ARFF files, each read whole by its library."""

import io
import json
import re
import struct
from collections.abc import Callable
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from engine.core.findings import UserError
from engine.data.base import limits
from engine.data.base.limits import check_limit
from engine.data.base.notes import Notes, quoted
from engine.data.files.columnar import arrow_grid
from engine.data.files.grid import Grid
from engine.data.files.sources import Format
from engine.data.values.kinds import cell_kind


def read_foreign(data: IO[bytes], format: Format, notes: Notes) -> Grid:
    """Reads a `json`, `stata` or `arff` file into a grid. Raises UserError, naming the format."""
    name, read = _READERS[format]
    content = data.read(limits.WHOLE_FILE_BYTES + 1)
    check_limit(len(content), limits.WHOLE_FILE_BYTES, f"The {name} file", "bytes")
    try:
        frame = read(content, notes)
        table = pa.Table.from_arrays([_column(values) for _, values in frame.items()], list(map(str, frame.columns)))
    except (ValueError, LookupError, TypeError, OSError, RuntimeError, StopIteration, struct.error) as error:
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or "it is cut short"
        raise UserError(f"This {name} file cannot be read as a table: {cause}.") from error
    return arrow_grid(table, notes)


def _column(values: pd.Series) -> pa.Array:
    if values.dtype == object and any(isinstance(cell, list | dict) for cell in values):
        return pa.nulls(len(values), pa.list_(pa.null()))
    return pa.array(values if values.dtype.kind in "iufM" else values.astype("string"), from_pandas=True)


def _stata(content: bytes, _: Notes) -> pd.DataFrame:
    return pd.read_stata(io.BytesIO(content))


def _arff(content: bytes, _: Notes) -> pd.DataFrame:
    from scipy.io.arff import loadarff

    head, mark, rows = re.split(r"(?i)([\r\n]\s*@data\b)", content.decode("utf-8-sig", "replace"), maxsplit=1)
    # SciPy expects double quotes unless the very first row has single ones, which are the usual kind.
    rows = rows if '"' in rows else rows.replace("'", '"')
    frame = pd.DataFrame(loadarff(io.StringIO(head + mark + rows, newline=None))[0])
    for name in frame.columns[frame.dtypes == "object"]:
        frame[name] = frame[name].str.decode("utf-8").replace("?", None)
    return frame


def _json(content: bytes, notes: Notes) -> pd.DataFrame:
    """Records, columns or rows; one value a line; or any of these inside an object that describes them."""
    try:
        node = json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        node = [json.loads(line) for line in content.splitlines() if line.strip()]
    around: dict[str, Any] = {}
    while isinstance(node, dict) and (key := _table_key(node)) is not None:
        notes.tell("json_table", f"Read the table under {quoted(key)}, which holds most of the file's values.")
        around, node = node, node[key]
    if isinstance(node, list):
        if all(isinstance(row, dict) for row in node):
            return pd.json_normalize(node)
        names = around.get("columns") or around.get("column_names")
        frame = pd.DataFrame(node, around.get("index"), names)
        frame.columns = names or [""] * frame.shape[1]
    else:
        frame = pd.DataFrame(node) if _is_by_column(node) else pd.json_normalize(list(node.values())).set_axis([*node])
    counts_rows = list(map(str, frame.index)) == list(map(str, range(len(frame))))
    return frame if counts_rows else frame.reset_index(names="", allow_duplicates=True)


def _size(node: object) -> int:
    items = list(node.values()) if isinstance(node, dict) else node
    return sum(map(_size, items)) if isinstance(items, list) else 1


def _table_key(node: dict[str, Any]) -> str | None:
    """The key under which most values stand, if they are themselves in records, rows or columns."""
    sizes = {key: _size(value) for key, value in node.items()}
    key = max(sizes, key=sizes.__getitem__, default="")
    nested = isinstance(node.get(key), dict | list) and sizes[key] > len(node[key])
    return key if nested and 2 * sizes[key] > sum(sizes.values()) else None


def _is_by_column(node: dict[str, Any]) -> bool:
    """Rows are labelled by numbers or dates, or else are the more numerous."""
    first = next(iter(node.values()))
    if not isinstance(first, dict):
        return True
    inner, outer = (cell_kind(next(iter(each), "")) in ("number", "date") for each in (first, node))
    return inner if inner != outer else len(first) > len(node)


_READERS: dict[Format, tuple[str, Callable[[bytes, Notes], pd.DataFrame]]] = {
    "json": ("JSON", _json), "stata": ("Stata", _stata), "arff": ("ARFF", _arff),
}  # fmt: skip
