"""Changing one reading choice, and guessing anew whatever was guessed from it."""

from collections.abc import Mapping

from engine.data.notes import RawPreview
from engine.data.reading import ReadingError
from engine.study.data import DataSettings
from gui.state.document import Document

KEEP_ALL = "cases"
"""Offered among the ways to merge repeated times, though it is the study's question that keeps them."""

_OF_TIME = ("time_parts", "date_order", "century_start", "time_numbers", "offsets", "every", "missing_cells")
_OF_SYMBOL = ("symbol_parts", "rename_symbols", "drop_symbols", "stock_splits")
_ROLES = ("time", "symbol", *_OF_TIME, *_OF_SYMBOL)
_OF_HEADER = (*_ROLES, "shape", "types", "decimal")
_OF_SEPARATOR = (*_OF_HEADER, "header_line", "header_rows", "last_line")
_DEPENDENTS = {
    "member": (*_OF_SEPARATOR, "separator", "encoding", "sheet"),
    "sheet": _OF_SEPARATOR,
    "encoding": (*_OF_SEPARATOR, "separator"),
    "separator": _OF_SEPARATOR,
    "header_line": (*_OF_HEADER, "header_rows"),
    "header_rows": _OF_HEADER,
    "shape": (*_ROLES, "types"),
    "time": _OF_TIME,
    "symbol": _OF_SYMBOL,
}


def change(document: Document, changes: Mapping[str, object]) -> None:
    """Like `Document.change`."""
    names = [key.removeprefix("data.") for key in changes]
    stale = {other for name in names for other in _DEPENDENTS.get(name, ())} - set(names)
    document.change({f"data.{name}": None for name in stale} | dict(changes), guess_roles="time" in stale)


def row_changes(name: str, value: object, dated_cases: bool) -> dict[str, object]:
    """Returns the changes for one edited setting. Merging dated cases makes a series of them, and so a forecast."""
    if name == "duplicates" and value == KEEP_ALL:
        return {"question": "cases", "data.duplicates": None, "data.every": None}
    merges = dated_cases and name in ("duplicates", "every")
    return ({"question": "forecast", "data.duplicates": "sum"} if merges else {}) | {f"data.{name}": value}


def guess_again(document: Document) -> None:
    document.change({f"data.{name}": None for name in ("member", *_DEPENDENTS["member"])}, guess_roles=True)


def known(document: Document) -> tuple[DataSettings | None, RawPreview]:
    """The settings with every guess made so far, and what was seen of the file, even if reading failed."""
    error = document.preview.error
    seen = error if isinstance(error, ReadingError) else document.reading
    if seen is None or document.data is None:
        return document.data, RawPreview()
    # A choice that has just been made wins over the reading that it is about to replace.
    chosen = {name: value for name, value in document.data if name != "types" and value is not None}
    return seen.settings.model_copy(update=chosen), seen.preview
