"""What the engine tells the user: findings that accompany a result, and errors that prevent one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Severity = Literal["leak", "warning", "info"]
"""`leak` is for proof only: one such finding makes every verdict `leaky`."""


@dataclass(frozen=True)
class Fix:
    """A one-click remedy: a button's label and the argument for `Study.changed`."""

    label: str
    changes: Mapping[str, object]


@dataclass(frozen=True)
class Evidence:
    """The points of a finding's small chart."""

    kind: Literal["scatter", "line", "bars"]
    x_label: str
    y_label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    message: str
    symbol: str = ""
    column: str = ""
    fixes: tuple[Fix, ...] = ()
    evidence: Evidence | None = None


class UserError(Exception):
    """Something the user can mend, said in a sentence. `key` is the study key at fault, such as `split.train`."""

    def __init__(self, message: str, key: str = "", fixes: tuple[Fix, ...] = ()) -> None:
        super().__init__(message)
        self.key = key
        self.fixes = fixes


def too_new(source: str, found: int, known: int, key: str = "") -> UserError:
    """The refusal of a stored format that a later release wrote."""
    return UserError(
        f"{source} comes from a newer Foldwise: it has format {found}, and this release reads {known}.", key
    )


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
