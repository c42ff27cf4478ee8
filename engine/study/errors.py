"""Turns a failed validation into a sentence that names the key and what it accepts."""

from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from engine.core.findings import UserError
from engine.study.strategies import STRATEGIES


def explain(error: ValidationError, root: type[BaseModel]) -> UserError:
    # A misspelt key also shows as a missing one, and the spelling is the cause.
    detail = min(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
    parts, table = _locate(detail["loc"], root)
    key = ".".join(map(str, parts))
    shown = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")
    match detail["type"]:
        case "extra_forbidden":
            close = get_close_matches(str(parts[-1]).lower(), table.model_fields, n=1)
            hint = f" Did you mean `{close[0]}`?" if close else ""
            owners = [name for name, kind in STRATEGIES.items() if key.removeprefix("split.") in kind.model_fields]
            if owners and key.startswith("split."):
                hint = f" It belongs to the strategy `{owners[0]}`."
            return UserError(f"Unknown key `{shown}`.{hint} The keys here are {', '.join(table.model_fields)}.", key)
        case "tuple_type" if key == "models":
            return UserError("`models` is a list: start each model with [[models]], in double brackets.", key)
        case "missing":
            return UserError(f"The study needs `{shown}`.", key)
        case "union_tag_invalid":
            given = detail["input"].get("strategy")
            return UserError(f"`split.strategy`: {given!r} is not one of {', '.join(STRATEGIES)}.", "split.strategy")
        case "value_error":
            return UserError(f"`{shown}`: {detail['msg'].removeprefix('Value error, ')}.", key)
    return UserError(f"`{shown}` {detail['msg'].removeprefix('Input ')}, not {detail['input']!r}.", key)


def _locate(location: tuple[int | str, ...], table: type[BaseModel]) -> tuple[list[int | str], type[BaseModel]]:
    """The key as the user wrote it, without the names of union members, and the table that holds it."""
    parts: list[int | str] = []
    inner: type[BaseModel] | None = table
    free_keys = False
    for depth, part in enumerate(location):
        if depth == 1 and parts == ["split"]:
            inner = STRATEGIES[str(part)]
        elif isinstance(part, int) or free_keys:
            parts.append(part)
            free_keys = False
        elif inner is not None:
            parts.append(part)
            table = inner
            field = table.model_fields.get(part)
            inner = _table_in(field.annotation) if field else None
            free_keys = field is not None and str(field.annotation).startswith("dict")
    return parts, table


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and not get_args(annotation):
        return annotation if issubclass(annotation, BaseModel) else None
    return next(filter(None, map(_table_in, get_args(annotation))), None)
