"""Parameter values as the user types and reads them."""

import ast
import math
import re
from collections.abc import Sequence
from typing import Any

from engine.study.catalogue import ModelKind, Param

NONE = "none"
"""How a study, being TOML, writes None."""
_WORDS = {"true": True, "false": False, NONE: NONE}
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[]*[)\]])")
_OTHER_TITLES = {
    "max_features": "Features per split",
    "max_samples": "Rows per tree",
    "l2_regularization": "L2 regularisation",
}
"""For the parameters that the starting models set, beyond those of their forms."""


def title_of(kind: ModelKind, name: str) -> str:
    """Returns a parameter's title, or else the library's name for it."""
    return next((param.title for param in kind.params if param.name == name), _OTHER_TITLES.get(name, name))


def value_text(value: Any) -> str:
    if isinstance(value, str) and value and parse_value(value) == value and "," not in value:
        return value
    return NONE if value is None else repr(value)


def values_text(values: Sequence[Any]) -> str:
    return ", ".join(map(value_text, values))


def parse_value(text: str) -> Any:
    """Reads a number, `true`, `false`, `none` or a list such as `[50, 20]`. Other text is given back as it is."""
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return _storable(ast.literal_eval(re.sub(r"^(-?\d+),(\d{1,2}|\d{4,})$|^(-?0),(\d+)$", r"\1\3.\2\4", text)))
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return text


def _storable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_storable(item) for item in value]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _storable(item) for key, item in value.items()}
    if value is None:
        return NONE
    if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ValueError(value)


def parse_values(text: str, param: Param | None) -> list[Any]:
    """Values parted by commas, or by semicolons where the comma is a decimal mark. Raises ValueError."""
    parts = text.split(";") if ";" in text else _COMMA_OUTSIDE_BRACKETS.split(text)
    values: list[Any] = []
    for part in filter(str.strip, parts):
        words = part.split()
        for value in map(parse_value, words if param and "[" not in part and "(" not in part else [part]):
            if param and not is_typed(param, value) and not _may_be_untyped(param, value):
                raise ValueError(
                    f"{value_text(value)} is not a value for {param.title}, which takes {accepted(param)}."
                )
            if value not in values:
                values.append(value)
    if not values:
        raise ValueError("List the values to try, with commas between them, or untick Tune.")
    return values


def is_whole(param: Param) -> bool:
    return param.default is None or isinstance(param.default, int)


def is_typed(param: Param, value: Any) -> bool:
    """Whether the parameter's own control can hold the value."""
    if isinstance(param.default, str):
        return value in param.grid
    if value is None or value == NONE:
        return param.default is None
    number = isinstance(value, int if is_whole(param) else int | float) and not isinstance(value, bool)
    return number and param.low <= value <= param.high


def _may_be_untyped(param: Param, value: Any) -> bool:
    """The estimator may know more than the form: another kernel, or a list of layers."""
    return isinstance(value, str if isinstance(param.default, str) else list)


def accepted(param: Param) -> str:
    if isinstance(param.default, str):
        return values_text(param.grid)
    kind = "whole numbers" if is_whole(param) else "numbers"
    return f"{kind} from {param.low:,g} to {param.high:,g}" + f", or {NONE}" * (param.default is None)
