"""Keeps track of the sealed rows, so that no edit gives them away unasked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.core.fields import to_moment
from engine.core.findings import UserError, counted

if TYPE_CHECKING:
    from engine.data.table import Table
    from engine.ledger.openings import HoldoutStatus
    from engine.splits.prepared import PreparedStudy
    from engine.study.study import Study
    from engine.workflow.stages import Changes


@dataclass(frozen=True)
class Release:
    """The question to ask before an edit that releases sealed rows."""

    question: str
    detail: str
    keeping: Changes
    """The same edit with every sealed row kept. It is empty if nothing is left of the edit."""


def status_of(prepared: PreparedStudy, _progress: object = None) -> HoldoutStatus:
    """Gives what the ledger knows of this study's holdout. It only reads, and never raises."""
    from engine.ledger.openings import holdout_status

    return holdout_status(prepared.table, prepared.study, prepared.plan)


def placement(study: Study) -> object:
    """Gives the settings that decide which rows are held out."""
    split = study.split
    return study.holdout, split.clock, getattr(split, "group", None), split.own_holdout(1) is not None and split


def release_by(
    sealed: Study, now: Study, proposed: Study, keeping: Changes, table: Table, prepared: PreparedStudy | None
) -> Release | None:
    """Counts the rows that `sealed` holds out and `proposed` does not, and gives None if there are none.

    `keeping` is the edit from `now` to `proposed` without what it does to the holdout's own settings.
    """
    from engine.splits.holdout import holdout_rows

    try:
        held = holdout_rows(sealed, table)
        released, total = int((held & ~holdout_rows(proposed, table)).sum()), int(held.sum())
        if keeping and table.time is not None and (held & ~holdout_rows(now.changed(keeping), table)).any():
            keeping = {**keeping, "holdout.start": to_moment(table.time[held].min())}
    except UserError:
        # The page explains such settings, and nothing can run on them.
        return None
    if not released:
        return None
    state = status_of(prepared).state if prepared else ""
    holdout = f"{state} holdout" if state in ("sealed", "opened") else "holdout"
    cost = (
        "They have been looked at, and the record of that stays. Its score will no longer belong to this study."
        if state == "opened"
        else "Once you have seen them or tested on them, they can no longer give an unbiased final score."
    )
    detail = f"This change releases {released:,} of its {counted(total, 'row')}. {cost}"
    return Release(f"{'Drop' if released == total else 'Shrink'} the {holdout}?", detail, keeping)
