"""What the user should know about a study's features and labels."""

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.findings import Finding, Fix, counted
from engine.core.lengths import Length, time_text
from engine.features.build import IMPUTE, removal
from engine.features.dated_cases import outcome_dates
from engine.features.formula import bars_text
from engine.features.labelled import LabelledData, is_due, settled
from engine.features.left_out import left_out_findings
from engine.features.panel import panels
from engine.features.parser import window_of
from engine.features.prediction_columns import alignment_finding
from engine.features.target_kinds import kind_of
from engine.study.study import Study

_NOTABLE_LOSS = 0.1
_MOST_NAMED = 3


def label_findings(labelled: LabelledData, study: Study, visible: Bools) -> list[Finding]:
    """Gives the findings on a study's labels, features and columns of predictions, from the visible rows."""
    shown = settled(labelled.table, labelled.label_end, visible)
    return [
        *_costly_features(labelled, study, shown),
        *left_out_findings(labelled, shown),
        *_undefined_features(labelled, visible),
        *_missing_outcomes(labelled, study, shown),
        *_flat_moves(labelled, study, shown),
        *_open_cases(labelled, study, visible),
        *_overlapping_window(labelled, study),
        *filter(None, (alignment_finding(labelled, study, position, visible) for position in range(len(study.models)))),
    ]


def _costly_features(labelled: LabelledData, study: Study, shown: Bools) -> list[Finding]:
    has_label = shown & ~np.isnan(labelled.labels)
    lost, total = np.flatnonzero(has_label & ~labelled.usable), int(has_label.sum())
    if study.preparation.drop_repeats:
        lost = lost[np.isnan(labelled.features[lost]).any(axis=1)]
    if len(lost) <= _NOTABLE_LOSS * total or study.imputes or not labelled.feature_names:
        return []
    missing = np.array([np.isnan(column[lost]).sum() for column in labelled.features.T])
    worst = [position for position in np.argsort(-missing, kind="stable")[:_MOST_NAMED] if missing[position]]
    if not worst:
        return []
    costs = ", ".join(f"{labelled.feature_names[position]!r} in {missing[position]:,}" for position in worst)
    message = f"{len(lost):,} of {total:,} rows ({len(lost) / total:.0%}) are left out for a missing feature: {costs}."
    name = labelled.feature_names[worst[0]]
    grave = len(lost) > 2 * _NOTABLE_LOSS * total
    return [Finding("rows_lost", "warning" if grave else "info", message, "", name, (removal(name), IMPUTE))]


def _undefined_features(labelled: LabelledData, visible: Bools) -> list[Finding]:
    findings = []
    for name, rows in zip(labelled.feature_names, labelled.undefined, strict=True):
        if len(rows := rows[visible[rows]]):
            message = (
                f"{name!r} is unknown in {counted(len(rows), 'row')} because of a zero, negative or infinite value "
                f"under a log, a return or a division, first {_place(labelled, rows)}."
            )
            findings.append(Finding("undefined_values", "warning", message, _symbol(labelled, rows), name))
    return findings


def _missing_outcomes(labelled: LabelledData, study: Study, shown: Bools) -> list[Finding]:
    table, column, findings = labelled.table, labelled.target_column, []
    due = shown & is_due(labelled)
    missing = due & np.isnan(labelled.labels)
    if kind_of(study.target).is_return and labelled.present is not None:
        no_base = shown & (labelled.present <= 0)
        missing &= ~no_base
        if len(rows := np.flatnonzero(no_base)):
            message = (
                f"{column!r} is zero or negative in {counted(len(rows), 'row')}, first {_place(labelled, rows)}. "
                "No return can be taken from there, so those rows are left out."
            )
            fix = Fix("Predict the value instead", {"target.kind": "future_value"})
            findings.append(Finding("undefined_values", "warning", message, _symbol(labelled, rows), column, (fix,)))
    if count := int(missing.sum()):
        exact = not kind_of(study.target).is_ready_made and labelled.horizon.rough_micros > 0
        later = f"there is no value of {column!r} exactly {study.target.horizon} later"
        why = later if exact else f"{column!r} is missing"
        message = f"{count:,} of {due.sum():,} rows have no outcome and are left out: {why}."
        notable = count > _NOTABLE_LOSS * due.sum()
        bars = bars_text(labelled.horizon.rough_bars(table.spacing))
        fixes = (Fix("Count the horizon in bars", {"target.horizon": bars}),) if exact and notable else ()
        findings.append(Finding("missing_outcomes", "warning" if notable else "info", message, "", column, fixes))
    return findings


def _open_cases(labelled: LabelledData, study: Study, visible: Bools) -> list[Finding]:
    if not labelled.table.dated_cases:
        return []
    if known_at := study.target.known_at:
        rows, why = visible & ~outcome_dates(labelled.table, study.target)[1], f"have no date in {known_at!r}"
    else:
        rows, why = ~is_due(labelled), f"are less than {study.target.wait.words} older than the latest"
    message = f"{rows.sum():,} cases {why}, so their outcome is not yet known. They are not counted."
    return [Finding("open_cases", "info", message, column=labelled.target_column)] * bool(rows.any())


def _overlapping_window(labelled: LabelledData, study: Study) -> list[Finding]:
    """A calculated target whose window is longer than the horizon is partly known when it is predicted."""
    table, column = labelled.table, labelled.target_column
    if kind_of(study.target).is_ready_made or not (window := window_of(column, table)):
        return []
    shortest = Length.parse(study.target.horizons[0])
    if window <= shortest.span.rough_bars(table.spacing):
        return []
    message = (
        f"{column!r} covers {bars_text(window)}, and the horizon is only {shortest.words}. Part of each "
        "outcome is already known when it is predicted, which makes it look easier than it is."
    )
    fix = Fix(f"Set the horizon to {bars_text(window)}", {"target.horizon": bars_text(window)})
    return [Finding("overlapping_window", "warning", message, "", column, (fix,))]


def _flat_moves(labelled: LabelledData, study: Study, shown: Bools) -> list[Finding]:
    if "down" not in kind_of(study.target).classes or labelled.present is None:
        return []
    counted_rows, flat = shown & labelled.usable, 0
    for panel in panels(labelled.table):
        present = labelled.present[panel.rows]
        flat += int(((panel.shifted(present, labelled.horizon, 1) == present) & counted_rows[panel.rows]).sum())
    if not flat:
        return []
    share = flat / counted_rows.sum()
    message = f"{flat:,} of {counted_rows.sum():,} moves ({share:.1%}) are flat. They count as 'down'."
    return [Finding("flat_moves", "warning" if share > _NOTABLE_LOSS else "info", message, "", labelled.target_column)]


def _symbol(labelled: LabelledData, rows: Ints) -> str:
    return labelled.table.symbols[int(labelled.table.symbol_of_row[rows[0]])]


def _place(labelled: LabelledData, rows: Ints) -> str:
    """Where the first of the rows is."""
    table, symbol = labelled.table, _symbol(labelled, rows)
    if table.time is None:
        return f"in data row {table.row_numbers[rows[0]]:,}"
    return f"for {symbol} " * bool(symbol) + f"at {time_text(table.time[rows[0]], table.step_unit)}"
