"""What the window shows while features are being built. Nothing here shows a value from the holdout."""

from dataclasses import dataclass

import numpy as np

from engine.core.arrays import Bools, Floats, extremes, slices
from engine.core.evidence import bars, scatter
from engine.core.findings import Evidence, Finding, UserError
from engine.core.progress import Progress
from engine.data.table import Table
from engine.features.ahead import at_horizon
from engine.features.build import publication_delays
from engine.features.checks import label_findings
from engine.features.dated_cases import later_dates
from engine.features.evaluate import evaluate
from engine.features.labelled import LabelledData, settled
from engine.features.panel import ROWS_AT_ONCE
from engine.features.parser import categories_of, parse
from engine.features.questions import is_answered, question_of
from engine.features.sets import READY_SETS, ReadySet
from engine.features.target_choice import target_choice
from engine.features.targets import build_target
from engine.splits.holdout import holdout_rows
from engine.study.study import Study
from engine.workflow.defaults import features_for, outside_holdout
from engine.workflow.known_ahead import unticked_findings

_MOST_POINTS = 4000
_MOST_CATEGORIES = 30
_FOR_ANY_QUESTION = ("Calendar", "Other columns")
"""The other ready sets are of prices."""


@dataclass(frozen=True)
class FeatureCosts:
    """Of the rows outside the holdout that have an outcome."""

    rows: int
    usable: int
    missing: tuple[int, ...]
    """For each feature, the rows in which it is unknown."""
    missing_alone: tuple[int, ...]
    """Those of them in which no other feature is."""
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class FormulaPreview:
    chart: Evidence
    """The x of a line is a time."""
    summary: str


def feature_costs(labelled: LabelledData, study: Study) -> FeatureCosts:
    """Counts the rows that each feature costs, and gives the findings on the labels."""
    visible = visible_rows(labelled.table, study)
    has_label = settled(labelled.table, labelled.label_end, visible) & ~np.isnan(labelled.labels)
    missing, alone = np.zeros((2, len(labelled.feature_names)), np.int64)
    for rows in slices(len(has_label), ROWS_AT_ONCE):
        unknown = np.isnan(labelled.features[rows][has_label[rows]]) & np.logical_not(labelled.optional_features)
        missing += unknown.sum(axis=0)
        alone += unknown[unknown.sum(axis=1) == 1].sum(axis=0)
    usable = int((has_label & labelled.usable).sum())
    findings = (*label_findings(labelled, study, visible), *unticked_findings(study, labelled.table))
    return FeatureCosts(int(has_label.sum()), usable, tuple(missing.tolist()), tuple(alone.tolist()), findings)


def preview_formula(
    table: Table, study: Study, text: str, symbol: int, progress: Progress | None = None
) -> FormulaPreview:
    """Charts a formula's values for one symbol. Raises UserError for a formula that cannot be used."""
    formula, visible = parse(text, table, publication_delays(table, study)), visible_rows(table, study)
    evaluated = evaluate(table, [at_horizon(formula, table, study)], progress)
    values, names = evaluated.values[:, 0], categories_of(formula, table)
    summary = _summary(values, visible)
    if undefined := int(visible[evaluated.undefined[0]].sum()):
        summary += f" A zero, negative or infinite value leaves it undefined in {undefined:,}."
    if not table.is_series and names is None and is_answered(study, table):
        target = build_target(table, study.target)
        if not target.classes:
            return FormulaPreview(scatter("Feature", target.column, values[visible], target.labels[visible]), summary)
    return FormulaPreview(_chart(table, values, names, visible, symbol), summary)


def preview_target(table: Table, study: Study, symbol: int) -> FormulaPreview:
    """Charts the labels of one symbol. Raises UserError."""
    target = build_target(table, study.target, publication_delays(table, study))
    shown = settled(table, target.label_end, visible_rows(table, study))
    return FormulaPreview(
        _chart(table, target.labels, target.classes or None, shown, symbol), _summary(target.labels, shown)
    )


def ready_sets(study: Study, table: Table) -> list[tuple[ReadySet, dict[str, str]]]:
    """Gives each ready set of features with its formulas, which are none where it does not fit the table."""
    usual = ReadySet(
        "Default features", "The ones that Foldwise starts with for this target.", lambda *_: features_for(study, table)
    )
    known = outside_holdout(study, table)
    suited = [each for each in READY_SETS if question_of(study) == "price" or each.title in _FOR_ANY_QUESTION]
    return [(each, each.formulas(study.target, known)) for each in (*suited, usual)]


def column_choices(study: Study, table: Table) -> tuple[list[str], list[str]]:
    """Gives the columns that can be the target, likeliest first, and those that can be `target.known_at`."""
    likely = target_choice(outside_holdout(study, table)).columns
    columns = dict.fromkeys([*likely, *table.calculated, *table.frame.columns])
    return list(columns), later_dates(table) if table.dated_cases else []


def visible_rows(table: Table, study: Study) -> Bools:
    """Gives the rows outside the holdout: none while its settings are faulty, since any row might belong to it."""
    try:
        return ~holdout_rows(study, table)
    except UserError:
        return np.zeros(len(table), dtype=bool)


def _summary(values: Floats, shown: Bools) -> str:
    where = "" if shown.all() else " outside the holdout"
    known, rows = (shown & ~np.isnan(values)).sum(), shown.sum()
    return f"Known in {'all' if 0 < known == rows else f'{known:,} of the'} {rows:,} rows{where}."


def _chart(table: Table, values: Floats, names: tuple[str, ...] | None, shown: Bools, symbol: int) -> Evidence:
    start, stop = table.bounds[symbol : symbol + 2]
    rows = start + np.flatnonzero(shown[start:stop])
    known = values[rows][~np.isnan(values[rows])]
    if names is not None:
        counts = np.bincount(known.astype(np.int64), minlength=len(names))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES])
        return bars("", "Rows", {names[code]: counts[code] for code in commonest if counts[code]})
    if not table.is_series:
        ordered = np.sort(known)
        return scatter("Percentile", "Value", np.linspace(0, 100, len(ordered)), ordered)
    rows = rows[extremes(values[rows], _MOST_POINTS)]
    return Evidence("line", "", "", tuple(table.times[rows].tolist()), tuple(values[rows].tolist()))
