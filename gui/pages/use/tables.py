"""The final model's tables, as the window shows them."""

import pandas as pd
import pyarrow as pa

from engine.core.number_text import format_percent
from gui.tables.model import ColumnStyle

_NUMBERS = ("predicted", "lower", "upper")
_TITLES = {"time": "Made at", "target_time": "For", "predicted": "Prediction"}
_HIDDEN = ("model", "threshold", "horizon")


def displayed(table: pa.Table, own: int = 0, percent: bool = False) -> tuple[pd.DataFrame, dict[str, ColumnStyle]]:
    """Gives the frame and its styles. The first `own` columns are a user's, and keep their names."""
    frame = table.to_pandas(date_as_object=False)
    styles = {}
    for name in frame.columns[own:]:
        values = frame[name]
        is_share = name.startswith("p_") or (percent and name.startswith(_NUMBERS) and values.dtype.kind == "f")
        title = (
            f"Chance of {name[2:]}" if name.startswith("p_") else _TITLES.get(name, name.replace("_", " ").capitalize())
        )
        idle = name != "predicted" and bool((values.isna() | (values == "")).all())
        if name == "predicted" and "decision" in frame.columns[own:]:
            idle = bool((values.astype(str) == frame["decision"].astype(str)).all())
        styles[name] = ColumnStyle(
            title,
            format=(lambda share: format_percent(share, 2 if percent else 1)) if is_share else None,
            hidden=name in _HIDDEN or idle or (name == "row" and (own > 0 or frame["target_time"].notna().any())),
        )
    # Beside many columns of the user's, the answers would be out of sight. Those of later horizons come last.
    later = own + 1 + [name.startswith("note") for name in frame.columns[own:]].index(True) if own else len(styles)
    order = [*frame.columns[: min(own, 1)], *frame.columns[own:later], *frame.columns[1:own], *frame.columns[later:]]
    return frame[order], styles
