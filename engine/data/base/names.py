"""Finding a column by the name that a user typed, and a name for a new one."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Container, Iterable
from functools import lru_cache
from itertools import chain, count

from engine.core.findings import UserError


@lru_cache(maxsize=2**15)
def folded(name: str) -> str:
    """Returns the name without its letter case, spaces and underscores."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def match_name(name: str, names: Iterable[str]) -> str | None:
    """Returns the one of `names` that equals `name`, or else differs only in case and spacing; otherwise None."""
    known = names if isinstance(names, Collection) else list(names)
    if name in known:
        return name
    wanted = folded(name)
    alike = [other for other in known if folded(other) == wanted]
    return alike[0] if len(alike) == 1 else None


def find_name(name: str, names: Iterable[str], key: str = "", noun: str = "column") -> str:
    """Like `match_name`, but raises a UserError that lists the closest names."""
    names = names if isinstance(names, Collection) else list(names)
    if (found := match_name(name, names)) is not None:
        return found
    known = list(names)
    by_fold = {folded(other): other for other in known}
    close = [by_fold[fold] for fold in difflib.get_close_matches(folded(name), by_fold, n=3)]
    if close:
        hint = f"Did you mean {' or '.join(map(repr, close))}?"
    else:
        hint = f"The {noun}s are {', '.join(map(repr, known[:12]))}{' and more' * (len(known) > 12)}." if known else ""
    raise UserError(f"{key + ': there' if key else 'There'} is no {noun} called {name!r}. {hint}".strip(), key)


def column_label(index: int) -> str:
    """Returns the name that a column without a header gets. `index` counts from 0."""
    return f"column_{index + 1}"


def is_unnamed(name: str) -> bool:
    """Whether the reader made the name up, for a column without a header."""
    return re.fullmatch(r"column_\d+", name) is not None


def unused_name(name: str, taken: Container[str]) -> str:
    """Returns the name or, if that is taken, the first of `name_2`, `name_3`… that is free."""
    numbered = (f"{name}_{number}" for number in count(2))
    return next(other for other in chain([name], numbered) if other not in taken)
