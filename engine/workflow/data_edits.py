"""The changes to a study that follow from one choice about how its file is read."""

from collections.abc import Mapping

from engine.study.data import DataSettings

KEEP_ALL = "cases"
"""Offered among the ways to merge repeated times, though it is the study's question that keeps them."""

_OF_TIME = ("time_parts", "date_order", "century_start", "time_numbers", "offsets", "every", "missing_cells")
_OF_SYMBOL = ("symbol_parts", "rename_symbols", "drop_symbols", "stock_splits")
_ROLES = ("time", "symbol", *_OF_TIME, *_OF_SYMBOL)
_OF_HEADER = (*_ROLES, "shape", "types", "decimal", "averaged")
_OF_SEPARATOR = (*_OF_HEADER, "header_line", "header_rows", "last_line")
_DEPENDENTS = {
    "member": (*_OF_SEPARATOR, "separator", "encoding", "sheet"),
    "sheet": _OF_SEPARATOR,
    "encoding": (*_OF_SEPARATOR, "separator"),
    "separator": _OF_SEPARATOR,
    "header_line": (*_OF_HEADER, "header_rows"),
    "header_rows": _OF_HEADER,
    "shape": (*_ROLES, "types", "averaged"),
    "time": _OF_TIME,
    "symbol": _OF_SYMBOL,
}


def with_dependents(changes: Mapping[str, object]) -> dict[str, object]:
    """Gives the changes, with None for each setting that was guessed from one of them and must be guessed again."""
    names = [key.removeprefix("data.") for key in changes]
    return {f"data.{other}": None for name in names for other in _DEPENDENTS.get(name, ())} | dict(changes)


def row_changes(name: str, value: object, dated_cases: bool) -> dict[str, object]:
    """Returns the changes for one edited setting. Merging dated cases makes a series of them, and so a forecast."""
    if name == "duplicates" and value == KEEP_ALL:
        return {"question": "cases", "data.duplicates": None, "data.every": None}
    merges = dated_cases and name in ("duplicates", "every")
    return ({"question": "forecast", "data.duplicates": "sum"} if merges else {}) | {f"data.{name}": value}


def role_columns(settings: DataSettings, role: str) -> list[str]:
    """Gives the columns that together make the `time` or the `symbol`."""
    first = getattr(settings, role)
    return [first, *(getattr(settings, f"{role}_parts") or ())] if first else []


def column_changes(settings: DataSettings, name: str, use: str) -> dict[str, object]:
    """Gives the changes that read a column as a type, as the time or the symbol, or as a part of one of those."""
    changes: dict[str, object] = {}
    for role in ("time", "symbol"):
        before = role_columns(settings, role)
        others = [other for other in before if other != name]
        after = [name] if use == role else [*others, name] if use == f"{role}_parts" else others
        if after[:1] != before[:1]:
            changes[f"data.{role}"] = after[0] if after else None
        if after != before:
            changes[f"data.{role}_parts"] = after[1:] if after else None
    return changes if use.startswith(("time", "symbol")) else changes | {"data.types": settings.types | {name: use}}
