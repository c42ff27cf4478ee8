"""Categories that differ only in letter case or spacing."""

import numpy as np

from engine.core.arrays import Bools
from engine.core.findings import Finding
from engine.data.base.names import folded
from engine.data.base.notes import fix, listed
from engine.data.table import Table
from engine.study.data import DataSettings

_MOST_CATEGORIES = 20_000


def spelling_finding(table: Table, name: str, visible: Bools, settings: DataSettings) -> Finding | None:
    """Returns a warning if a text column's `visible` rows spell a category in several ways, with a fix to merge."""
    column = table.frame[name]
    if column.dtype.kind == "f" or len(column.cat.categories) > _MOST_CATEGORIES or name in table.joined_columns:
        return None
    texts, codes = column.cat.categories.tolist(), column.array.codes
    counts = np.bincount(codes[visible & (codes >= 0)], minlength=len(texts))
    usual: dict[str, int] = {}
    others = {}
    for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        if (first := usual.setdefault(folded(texts[code]), code)) != code:
            others[code] = first
    if not others:
        return None
    pairs = {texts[code]: texts[first] for code, first in others.items()}
    message = (
        f"In {name!r}, some categories differ only in letter case or spacing: "
        f"{listed([f'{other!r} like {text!r}' for other, text in pairs.items()], most=3)}, "
        f"at {table.place(np.flatnonzero(visible & np.isin(codes, list(others))))}."
    )
    renamed = settings.rename_categories | {name: settings.rename_categories.get(name, {}) | pairs}
    return Finding("similar_categories", "warning", message, "", name, (fix("Merge them", rename_categories=renamed),))
