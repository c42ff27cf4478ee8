"""The holdout ledger: which rows have been looked at, by which pick, and what that means for a holdout."""

from __future__ import annotations

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from math import isclose
from typing import Literal

import numpy as np

from engine.core.arrays import Bools
from engine.core.fields import to_micros, to_moment
from engine.core.findings import Finding, Fix, UserError, counted
from engine.core.lengths import time_text
from engine.data.table import Table
from engine.features.targets import build_target
from engine.ledger.database import DamagedLedgerError, Database, opened_database, reset_ledger
from engine.ledger.entries import LedgerReset, Opening, RunRecord, Showing, digest, now
from engine.ledger.fingerprints import fingerprint_of
from engine.ledger.history import run_behind, run_name, settings_text, variants_of
from engine.ledger.matching import Match, TimeMatch
from engine.scoring.decisions import Rule
from engine.splits.plan import Plan
from engine.splits.prepared import PreparedStudy
from engine.study.study import Study
from engine.study.titles import model_words

State = Literal["none", "sealed", "opened", "damaged"]
CODES = ("holdout_reused", "holdout_opened", "ledger_damaged")
_SAME_SCALE = 1e-3
_LOOKS_NAMED = 5
_USED = "runs already scored: they tested or trained on"
_SHOWN = "looks at a holdout already scored: they showed"


class SecondLookError(UserError):
    """Opening the holdout would be, or might be, a second look."""


@dataclass(frozen=True)
class HoldoutStatus:
    state: State
    title: str
    detail: str
    findings: tuple[Finding, ...] = ()
    looks: tuple[Opening, ...] = ()
    """The openings of this holdout's rows, oldest first."""
    free_picks: tuple[str, ...] = ()
    """The picks that were opened with this very study, so that showing them again is no new look."""
    own_looks: Mapping[str, Opening] = field(default_factory=dict)
    """The first opening for each of the `free_picks`."""


def holdout_status(table: Table, study: Study, plan: Plan) -> HoldoutStatus:
    """Gives what the ledger knows of this plan's holdout. A ledger that cannot be read gives the state `damaged`."""
    try:
        with opened_database() as database:
            return _status(database, table, study, plan)
    except UserError as error:
        return unknown_status(error)


def unknown_status(error: UserError) -> HoldoutStatus:
    detail = f"{error} Foldwise cannot tell whether this holdout was opened before, or count the variants tried."
    return HoldoutStatus("damaged", "Holdout: unknown", detail, (Finding("ledger_damaged", "warning", detail),))


def check_opening(known: HoldoutStatus, pick: str) -> None:
    """Raises `SecondLookError` unless opening with this pick is a first look, or a repeat of an earlier one."""
    if known.state == "damaged":
        raise SecondLookError(known.detail)
    if known.looks and pick not in known.free_picks:
        raise SecondLookError(
            f"This holdout was already opened: {_looks_text(known.looks)}. Another pick or a changed study is a second "
            "look, and every later report will say so."
        )


def record_opening(
    prepared: PreparedStudy, pick: str, again: bool, study_name: str = "", rule: Rule | None = None
) -> Opening:
    """Records a look at the holdout, and gives the opening: the earlier one, if this look only repeats it.

    Without `again`, raises `SecondLookError` as `check_opening` does. It checks and records in one transaction, so that
    of two openings at once only one is the first.
    """
    table, study, plan = prepared.table, prepared.study, prepared.plan
    visible, labelled = prepared.visible, prepared.labelled.unsealed
    covered = ~visible if plan.timed else np.ones(len(table), dtype=bool)
    fingerprint = fingerprint_of(table, prepared.labelled.target_column, covered, [visible, ~visible])
    opening = Opening(
        key=secrets.token_hex(12),
        fingerprint=fingerprint.key,
        opened=now(),
        pick=pick,
        pick_digest=_pick_digest(study, pick),
        holdout=settings_text(study.holdout),
        holdout_extent=_holdout_extent(table, visible),
        column_scales=_column_scales(table, visible),
        known_until=int(labelled.label_end[~np.isnan(labelled.labels)].max()) if plan.timed else None,
        study_name=study_name,
        rule=(rule.positive, rule.threshold) if rule else None,
    )
    try:
        with opened_database() as database:
            database.matches(table)  # The slow part, done before others have to wait.
    except DamagedLedgerError as error:
        if not again:
            raise SecondLookError(unknown_status(error).detail) from error
        reset_ledger()
    with opened_database(to_write=True) as database:
        known = _status(database, table, study, plan)
        if not again:
            check_opening(known, pick)
        database.write(fingerprint)
        if first := known.own_looks.get(pick):
            key = digest(first.key, fingerprint.key)
            database.write(Showing(key=key, fingerprint=fingerprint.key, opening=first.key))
        else:
            database.write(opening)
    return first or opening


def picks_of(opening: Opening, study: Study) -> list[str]:
    """Gives this study's names for the opening's pick, or none if the study predicts otherwise than that one did."""
    names = dict.fromkeys([*(model.name for model in study.models), opening.pick])
    return [name for name in names if _pick_digest(study, name) == opening.pick_digest]


def _status(database: Database, table: Table, study: Study, plan: Plan) -> HoldoutStatus:
    matches, held = database.matches(table), ~plan.visible(len(table))
    openings = sorted(database.read(Opening, matches), key=lambda opening: datetime.fromisoformat(opening.opened))
    runs = database.read(RunRecord, matches)
    openings = [_named(opening, runs, study) for opening in openings]
    resets = database.read(LedgerReset, [""])
    findings = [_reset_finding(reset) for reset in resets[-1:] if _predates(table, held, reset)]
    if not held.any():
        findings += _earlier_looks(openings, fresh=False)
        return HoldoutStatus("none", "No holdout", "This study keeps no rows back for a final look.", tuple(findings))
    # The refit behind an opening uses every row of a plain table, so no part of one is fresh afterwards.
    looks = tuple(each for each in openings if not plan.timed or matches[each.fingerprint].overlap(held))
    used = {run.fingerprint for run in runs}
    showings, own_keys = database.read(Showing, matches), {look.key for look in looks}
    shown = {showing.fingerprint for showing in showings if showing.opening not in own_keys}
    findings += _seen_findings([matches[key] for key in used], held, plan.time_unit, _USED)
    findings += (reshown := _seen_findings([matches[key] for key in shown], held, plan.time_unit, _SHOWN))
    if not looks:
        detail = " ".join(finding.message for finding in findings) or "No run has used or shown its values."
        title = "Holdout: sealed, with a caveat" if findings else "Holdout: sealed"
        return HoldoutStatus("sealed", title, detail, (*findings, *_earlier_looks(openings, fresh=not reshown)))
    own_looks: dict[str, Opening] = {}
    for look in looks:
        regathered = isinstance(match := matches[look.fingerprint], TimeMatch) and match.regathered
        for name in picks_of(look, study) if _same_rows(look, table, study, ~held) and not regathered else ():
            own_looks.setdefault(name, look)
    free_picks = tuple(own_looks)
    if len(looks) > 1:
        title = f"Holdout: opened {len(looks):,} times"
        detail = (
            f"The holdout has been looked at {len(looks):,} times: {_looks_text(looks)}. Only the first look was a "
            "clean test; later scores on it may flatter."
        )
    else:
        title, detail = "Holdout: opened", f"The holdout was opened once: {_looks_text(looks)}."
        if not free_picks:
            detail += " This study differs from that one, so those rows are no clean test for it."
        elif reshown:
            title = "Holdout: opened, with a caveat"
            detail = f"The holdout was opened {_looks_text(looks)}, after some of its rows had been shown."
        if free_picks and (rule := looks[0].rule):
            detail += f" Its rule was to flag {rule[0]} above a probability of {rule[1]:.3g}."
    seen = used | {each.fingerprint for each in (*openings, *showings)}
    fixes = _fresh_start(table, study, [matches[key] for key in seen])
    own = _look_finding(detail, reused=len(looks) > 1 or not free_picks or bool(reshown), fixes=fixes)
    return HoldoutStatus("opened", title, detail, (own, *findings), looks, free_picks, own_looks)


def _named(opening: Opening, runs: list[RunRecord], study: Study) -> Opening:
    """Another study that had no file is known by its run's name. This study itself needs no naming."""
    name = ""
    if not picks_of(opening, study):
        name = opening.study_name or (run_name(run) if (run := run_behind(opening, runs)) else "")
    return opening.model_copy(update={"study_name": name})


def _pick_digest(study: Study, pick: str) -> str:
    """A baseline has no settings, so its name stands for it."""
    variants = variants_of(study)
    return digest(variants.get(pick, pick), sorted(variants.values()))


def _holdout_extent(table: Table, visible: Bools) -> int:
    return int((~visible).sum() if table.time is None else table.time[~visible].min())


def _column_scales(table: Table, visible: Bools) -> dict[str, float]:
    """A plain table needs none: its rows are known by their values."""
    scales = {}
    for name, column in table.frame.items() if table.time is not None else ():
        if column.dtype != "category":
            values = np.abs(column.to_numpy()[visible])
            values = values[np.isfinite(values)]
            scales[name] = float((values / max(len(values), 1)).sum())
    return scales


def _same_rows(look: Opening, table: Table, study: Study, visible: Bools) -> bool:
    """Appended rows may have moved a holdout whose settings are unchanged. Edited values make another study."""
    if look.holdout_extent != _holdout_extent(table, visible):
        return look.holdout == settings_text(study.holdout)
    then, today = look.column_scales, _column_scales(table, visible)
    return all(isclose(scale, then.get(name, scale), rel_tol=_SAME_SCALE) for name, scale in today.items())


def _overlaps(matches: list[Match], held: Bools) -> list[tuple[int, ...]]:
    return [overlap for match in matches if (overlap := match.overlap(held)) is not None]


def _seen_findings(used: list[Match], held: Bools, unit: str, how: str) -> list[Finding]:
    if not (overlaps := _overlaps(used, held)):
        return []
    times = [time for overlap in overlaps for time in overlap]
    rows = f"its rows from {time_text(min(times), unit)} to {time_text(max(times), unit)}" if times else "some of them"
    message = (
        f"The holdout is laid over rows that earlier {how} {rows}. "
        "What was learned from them may flatter a score on it."
    )
    return [Finding("holdout_reused", "warning", message)]


def _fresh_start(table: Table, study: Study, seen: list[Match]) -> tuple[Fix, ...]:
    """Rows that arrived after every seen row can be a new holdout, if some have a label."""
    if table.time is None:
        return ()
    last_seen = max(overlap[1] for overlap in _overlaps(seen, np.ones(len(table), dtype=bool)))
    later = table.clock[table.clock > last_seen]
    if not len(later) or np.isnan(build_target(table, study.target).labels[table.time > last_seen]).all():
        return ()
    label = f"Seal the {counted(len(later), 'newer bar' if table.is_series else 'newer date')} instead"
    return (Fix(label, {"holdout.start": to_moment(later[0]), "holdout.sized_at": None}),)


def _earlier_looks(openings: list[Opening], fresh: bool) -> list[Finding]:
    if not openings:
        return []
    message = f"An earlier holdout of this data was opened: {_looks_text(tuple(openings))}."
    return [_look_finding(message + " This one has other rows." * fresh, reused=len(openings) > 1 and not fresh)]


def _look_finding(message: str, reused: bool, fixes: tuple[Fix, ...] = ()) -> Finding:
    if reused:
        return Finding("holdout_reused", "warning", message, fixes=fixes)
    return Finding("holdout_opened", "info", message, fixes=fixes)


def _predates(table: Table, held: Bools, reset: LedgerReset) -> bool:
    noticed = to_micros(datetime.fromisoformat(reset.noticed).replace(tzinfo=None))
    return bool(held.any()) and (table.time is None or _holdout_extent(table, ~held) <= noticed)


def _reset_finding(reset: LedgerReset) -> Finding:
    message = f"The holdout ledger was damaged and started again on {reset.noticed[:10]}."
    return Finding("ledger_damaged", "warning", f"{message} Looks before then are unknown.")


def _looks_text(looks: tuple[Opening, ...]) -> str:
    rest = f", and {counted(len(looks) - _LOOKS_NAMED, 'more time')}" if len(looks) > _LOOKS_NAMED else ""
    texts = (
        f"for {model_words(look.pick)} on {look.opened[:10]}"
        + f", by the study ‘{look.study_name}’" * bool(look.study_name)
        for look in looks[:_LOOKS_NAMED]
    )
    return ", then ".join(texts) + rest
