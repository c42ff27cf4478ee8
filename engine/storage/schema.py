"""The tags and keys under which results are stored. They are the format, so they stay when the code is renamed.

A new field gets a key here and a default in its class, which is what older files then open with.
"""

from typing import NamedTuple

from engine.core.findings import Evidence, Finding, Fix
from engine.results.results import ModelResult, Results, RunInfo
from engine.results.rows import TestRows
from engine.splits.plan import Plan, Regions

FORMAT = 2
"""Of saved results and bundles. Every earlier format still opens."""


class Record(NamedTuple):
    """How one class is stored: its tag in the file, and its keys."""

    tag: str
    cls: type
    fields: dict[str, str]
    """The class's field for each stored key."""


def _record(tag: str, cls: type, keys: str, renamed: dict[str, str] | None = None) -> Record:
    return Record(tag, cls, {key: key for key in keys.split()} | (renamed or {}))


_RECORDS = (
    _record("Results", Results, "study plan classes tested mase_scale models findings", {"about": "info"}),
    _record(
        "Plan",
        Plan,
        "symbols time_unit regions fold_labels train_rows test_rows skip min_train_rows trains_on_later_rows paths "
        "findings",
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
        "bounds row row_number time actual group next_time next_return",
        {"origin": "reference_value"},
    ),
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
