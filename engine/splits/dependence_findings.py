"""Tells the user which rows are kept together, and what it means when they are not."""

from collections.abc import Iterator

import numpy as np

from engine.core.findings import Finding, Fix, counted
from engine.data.table import Table
from engine.splits.dependence import Dependence, dependence_of
from engine.study.study import Study

SAME_SUBJECTS = Fix("The same ones will be predicted again", {"split.group": False})


def subject_words(dependence: Dependence) -> str:
    """Returns what stays on one side of a split, such as `each customer_id`."""
    if dependence.kind == "group":
        return f"each {dependence.column}"
    if dependence.traits:
        return f"rows with the same {' and '.join(dependence.traits)}"
    return {"position": "neighbouring rows", "similarity": "near-duplicate rows"}.get(dependence.kind, "similar rows")


def redraw(study: Study) -> Fix:
    """Returns the fix that frees a pinned holdout, so that it is drawn with its dependent rows together."""
    return Fix("Draw the holdout again", {"holdout": {"size": study.holdout.size}})


def dependence_findings(study: Study, table: Table, purged_rows: int) -> Iterator[Finding]:
    """Yields what was found about the rows. `purged_rows` are left out because they share a group with the holdout."""
    if study.split.group is False:
        yield from _switched_off(dependence_of(study.changed({"split.group": None}), table))
        return
    found = dependence_of(study, table)
    code, column = "ordered_rows" if found.kind == "position" else "shared_group", found.column or ""
    if purged_rows:
        message = (
            f"The holdout was fixed without keeping {subject_words(found)} together. It stays as it is, so "
            f"{counted(purged_rows, 'related row is', 'related rows are')} left out of the folds."
        )
        yield Finding(code, "warning", message, column=column, fixes=(redraw(study), SAME_SUBJECTS))
    elif found.is_gradual and study.holdout.cutoff is not None and study.holdout.drawn_by != found.kind:
        message = "Rows resemble their neighbours, but the holdout was fixed in another way, so its score will flatter."
        yield Finding(code, "warning", message, fixes=(redraw(study),))
    elif found.order:
        before = f"just before it by {found.order.counter}" if found.order.counter else "just before it"
        resemblance = (
            "The rows look like several series without dates that are mixed together"
            if found.order.series.any()
            else f"Each row resembles the rows {before}, as in a series without dates"
        )
        message = (
            f"{resemblance}, so neighbouring rows stay together. If the file has a time column, choose it on the Data "
            "page."
        )
        yield Finding(code, "info", message)
    elif found.groups is not None and study.split.group is None:
        groups = len(np.unique(found.groups))
        message = (
            f"{column} has {groups:,} values in {len(table):,} rows, so models are tested on ones they have not seen."
            if column
            else f"{subject_words(found)[0].upper()}{subject_words(found)[1:]} share their outcome, as one subject's "
            "would, so models are tested on other rows only."
        )
        yield Finding(code, "info", message, column=column, fixes=(SAME_SUBJECTS,))


def _switched_off(found: Dependence) -> Iterator[Finding]:
    fixes = (Fix("Keep them together" if found.kind == "position" else "Test on new ones", {"split.group": None}),)
    if found.kind == "position":
        message = "Rows resemble their neighbours and are not kept together, so the scores hold only for filling gaps."
        yield Finding("ordered_rows", "warning", message, fixes=fixes)
    elif found.kind != "none":
        subjects = f"values of {found.column}" if found.column else "subjects"
        message = f"This holds only for predicting the same {subjects} again, not for new ones."
        yield Finding("shared_group", "info", message, column=found.column or "", fixes=fixes)
