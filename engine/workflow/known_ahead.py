"""Which columns can be ticked as known ahead, and what ticking them changes in a study."""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import expand, last_where, reduce_groups
from engine.core.findings import Finding, Fix
from engine.data.base.names import match_name
from engine.data.base.notes import listed
from engine.data.table import Table, column_values
from engine.features.ahead import reads_ahead, reveals_target
from engine.features.defaults import known_ahead_features
from engine.features.questions import question_of
from engine.features.sets import other_columns
from engine.features.target_kinds import kind_of
from engine.study.study import Study

UNTICKED = "future_values"


def candidates(study: Study, table: Table) -> list[str]:
    """Gives the columns that a forecast may read ahead: those that change within a series, and are not the target."""
    target, names = match_name(study.target.column, table.frame.columns), study.preparation.known_ahead
    is_forecast = table.is_series and question_of(study) == "forecast" and not kind_of(study.target).is_ready_made
    others = other_columns(study.target, table) if target and is_forecast else {}
    return [
        name
        for name in table.frame.columns
        if match_name(name, names) is not None
        or (target and name in others and _changes(table, name) and not reveals_target(table, target, [name]))
    ]


def _changes(table: Table, column: str) -> bool:
    least, most = (reduce_groups(end, column_values(table, column), table.bounds) for end in (np.fmin, np.fmax))
    return bool((least < most).any())


def ticked(study: Study, table: Table, columns: Sequence[str], known: bool) -> dict[str, object]:
    """Gives the changes that tick columns as known ahead and add their features, or untick them and remove those."""
    names = [name for name in study.preparation.known_ahead if match_name(name, columns) is None]
    features = dict(study.features)
    for column in columns:
        if known:
            features |= known_ahead_features(table, column)
        else:
            features = {name: text for name, text in features.items() if not reads_ahead(text, table, column)}
    return {"preparation.known_ahead": [*names, *(columns if known else ())], "features": features}


def unticked_findings(study: Study, table: Table) -> list[Finding]:
    """Points out the columns that are filled in after the target's last value, and are not ticked as known ahead."""
    target = match_name(study.target.column, table.frame.columns)
    if not (target and table.is_series and question_of(study) == "forecast"):
        return []
    last = last_where(table.frame[target].notna().to_numpy())[table.bounds[1:] - 1]
    future = expand(np.maximum(last + 1, table.bounds[:-1]), table.bounds[1:])
    future = future[table.times[future] > table.times[last].max()]
    filled = [
        name
        for name in (candidates(study, table) if len(future) else ())
        if match_name(name, study.preparation.known_ahead) is None and table.frame[name].take(future).notna().all()
    ]
    if not filled:
        return []
    names, one = listed(filled), len(filled) == 1
    message = (
        f"{names} {'has' if one else 'have'} values for dates that are still to be forecast. If such values were "
        f"always known beforehand, tick {'it' if one else 'them'} as known ahead, so that the models can use them."
    )
    fix = Fix("Tick as known ahead", ticked(study, table, filled, known=True))
    return [Finding(UNTICKED, "info", message, fixes=(fix,))]
