"""The tags and keys under which results are stored. They are the format, so they stay when the code is renamed.

A new field gets a key here and a default in its class, which is what older files then open with.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.core.findings import Evidence, Finding, Fix
from engine.results.results import ModelResult, Results, RunInfo
from engine.results.rows import PriceMoves, TestRows
from engine.splits.plan import Plan, Regions

FORMAT = 2
"""Of saved results and bundles. Every earlier format still opens."""


class Record(NamedTuple):
    """How one class is stored: its tag in the file, and its keys."""

    tag: str
    cls: type
    fields: dict[str, str]
    """The class's field for each stored key."""
    upgrade: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Turns the stored values of an earlier format, by key, into today's."""


def _record(tag: str, cls: type, keys: str, renamed: dict[str, str] | None = None) -> Record:
    return Record(tag, cls, {key: key for key in keys.split()} | (renamed or {}))


def _with_price_moves(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the next move of each tested row only, and no sign of whether a direction's "down" was flat."""
    next_time, move = stored.pop("next_time", None), stored.pop("next_return", None)
    if move is None:
        return stored
    known = np.flatnonzero(np.isfinite(move))
    rows, first = np.unique(stored["row"][known], return_index=True)
    at, actual = known[first], stored["actual"]
    outcome = 2.0 * actual - 1 if np.isin(actual, (0, 1)).all() else np.sign(actual - stored["origin"])
    prices = PriceMoves(rows, rows + 1, stored["time"][at], next_time[at], move[at], None, outcome[at], np.nan)
    return stored | {"prices": prices}


_RECORDS = (
    _record(
        "Results",
        Results,
        "study plan classes tested mase_scale models findings live horizons pending_horizons season_scale series_names",
        {"about": "info"},
    ),
    _record(
        "Plan",
        Plan,
        "symbols time_unit regions fold_labels train_rows test_rows skip min_train_rows trains_on_later_rows paths "
        "findings method holdout_method",
    ),
    _record("Regions", Regions, "symbol fold role start stop first last usable"),
    _record(
        "About",
        RunInfo,
        "data_hash rows usable_rows spacing horizon_ticks versions started seconds fitted reused data_key variants "
        "pick",
    ),
    _record(
        "Tested",
        TestRows,
        "bounds row row_number time actual group prices target_time horizon step",
        {"origin": "reference_value"},
    )._replace(upgrade=_with_price_moves),
    _record("PriceMoves", PriceMoves, "row next_row time next_time move overnight outcome bars_a_year"),
    _record(
        "ModelResult",
        ModelResult,
        "name is_baseline predicted probabilities status train_scores failures candidates tuning_loss interval",
    ),
    _record("Finding", Finding, "code severity message symbol column fixes evidence"),
    _record("Fix", Fix, "label changes"),
    _record("Evidence", Evidence, "kind x_label y_label x y names"),
)
BY_CLASS = {record.cls: record for record in _RECORDS}
BY_TAG = {record.tag: record for record in _RECORDS}
