"""File names that every system can store. A name may be a symbol, so the change is undone when the file is read."""

import re

_PRIVATE_USE = 0xF000
_FORBIDDEN_ON_WINDOWS = re.compile(
    r'[<>:"\\|?*\x01-\x1f]|(?<![^/])(?=(?:CON|PRN|AUX|NUL|COM\d|LPT\d)(?:[./]|$))\w|(?<=[^./])[. ](?=/|$)',
    re.IGNORECASE,
)


def portable_name(name: str) -> str:
    """Returns a relative path such as `what?.csv` or `PRN.csv` with a private-use character for each offending one."""
    return _FORBIDDEN_ON_WINDOWS.sub(lambda match: chr(_PRIVATE_USE + ord(match[0])), name)


def original_name(name: str) -> str:
    """Undoes `portable_name`."""
    return re.sub("[\uf001-\uf07f]", lambda match: chr(ord(match[0]) - _PRIVATE_USE), name)
