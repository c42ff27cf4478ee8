"""A table as text for a spreadsheet, at full precision."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from engine.core.files import replacing
from engine.core.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

_ROWS_AT_A_TIME = 5_000


def clipboard_text(frame: pd.DataFrame) -> str:
    return str(_inert(frame).to_csv(sep="\t", index=False, lineterminator="\n"))


def write_table(frame: pd.DataFrame, path: Path, progress: Progress) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        for start in range(0, max(1, len(frame)), _ROWS_AT_A_TIME):
            progress.report(start / max(1, len(frame)), "Exporting")
            _inert(frame.iloc[start : start + _ROWS_AT_A_TIME]).to_csv(file, index=False, header=not start)


def _inert(frame: pd.DataFrame) -> pd.DataFrame:
    from engine.export.cells import inert

    def as_text(value: object) -> object:
        return inert(value) if isinstance(value, str) else value

    return frame.apply(lambda values: values.map(as_text) if values.dtype.kind == "O" else values).rename(
        columns=as_text
    )
