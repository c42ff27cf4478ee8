"""Every run on some data, and how many variants they tried between them."""

from __future__ import annotations

import json
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from math import isfinite

import numpy as np

from engine.core.arrays import covered
from engine.data.table import Table
from engine.ledger.database import Database, opened_database
from engine.ledger.entries import LeaderboardEntry, RunRecord, Trial, digest, now
from engine.ledger.fingerprints import fingerprint_key, fingerprint_of
from engine.results.results import Results
from engine.scoring.verdict import Verdict
from engine.splits.plan import Role
from engine.splits.prepared import PreparedStudy
from engine.study.fields import Settings
from engine.study.study import Study
from engine.study.toml import study_from_text, study_text
from engine.study.trading import TradingSettings
from engine.trading.stats import Trials


@dataclass(frozen=True)
class PastRun:
    started: str
    """ISO time."""
    study: Study
    headline: str
    leaderboard: tuple[LeaderboardEntry, ...]
    """Most skilful first. Empty if the run was stopped."""


def variants_of(study: Study) -> dict[str, str]:
    """Gives, by model name, a digest of the settings that shape its predictions, without the data and the holdout."""
    target, formulas = study.target, ["".join(formula.split()) for formula in study.features.values()]
    shared = (study.seed, study.season, target.column.casefold(), settings_text(target, "column"), formulas)
    # With no calculated columns, this adds nothing to a digest, so those of stored studies stay as they are.
    columns = [(name.casefold(), "".join(formula.split())) for name, formula in study.columns.items()]
    split = (settings_text(study.preparation), study.split.strategy, settings_text(study.split))
    return {model.name: digest(shared, split, settings_text(model, "name"), *columns) for model in study.models}


def settings_text(settings: Settings, *without: str) -> str:
    """Gives the settings as JSON. Defaults are left out, so that a setting added later changes no digest."""
    return json.dumps(settings.model_dump(exclude=set(without), exclude_defaults=True), sort_keys=True, default=str)


def record_run(prepared: PreparedStudy) -> RunRecord:
    """Records the rows that a run uses and the variants that it tries, and returns the entry."""
    table, regions = prepared.table, prepared.plan.regions
    uses = np.isin(regions.role, (Role.TRAIN, Role.TEST))
    used = covered(regions.start[uses], regions.stop[uses], len(table))
    key = fingerprint_key(table, used)
    with opened_database() as database:
        related, is_new = {*database.matches(table), key}, not database.has(key)
    fingerprint = fingerprint_of(table, prepared.labelled.target_column, used, [used]) if is_new else None
    run = RunRecord(
        key=secrets.token_hex(12),
        fingerprint=key,
        started=now(),
        study=study_text(prepared.study),
        variants=tuple(variants_of(prepared.study).values()),
        related=tuple(sorted(related)),
    )
    with opened_database(to_write=True) as database:
        if fingerprint:
            database.write(fingerprint)
        database.write(run)
    return run


def record_verdict(run: RunRecord, verdict: Verdict) -> None:
    """Adds the headline and the leaderboard to a recorded run."""
    lines = tuple(
        LeaderboardEntry(model=own.name, skill=_defined(own.skill), p_value=_defined(own.p_value), verdict=own.verdict)
        for own in verdict.models.values()
    )
    with opened_database(to_write=True) as database:
        database.write(run.model_copy(update={"headline": verdict.headline, "leaderboard": lines}))


def record_trading(results: Results, settings: TradingSettings, sharpes: Mapping[str, float]) -> Trials:
    """Notes each model's Sharpe ratio under these settings, and returns all the trials on this data so far."""
    key, trading, variants = results.info.data_key, settings_text(settings), variants_of(results.study)
    with opened_database(to_write=True) as database:
        for name, sharpe in sharpes.items():
            own = digest(key, variants[name], trading)
            database.write(
                Trial(key=own, fingerprint=key, variant=variants[name], trading=trading, sharpe=_defined(sharpe))
            )
        related = {key}.union(*(run.related for run in database.read(RunRecord, [key])))
        return _trials(database, related)


def past_runs(table: Table) -> list[PastRun]:
    """Gives the recorded runs on this table's data, newest first."""
    with opened_database() as database:
        runs = database.read(RunRecord, database.matches(table))
    runs.sort(key=lambda run: datetime.fromisoformat(run.started))
    return [PastRun(run.started, study_from_text(run.study), run.headline, run.leaderboard) for run in reversed(runs)]


def variant_count(table: Table) -> int:
    """Gives the number of distinct variants that have been tried on this table's data."""
    with opened_database() as database:
        return _trials(database, database.matches(table)).count


def _trials(database: Database, fingerprints: Collection[str]) -> Trials:
    """A variant counts once, and once more for each further set of trading settings."""
    traded = {(trial.variant, trial.trading): trial.sharpe for trial in database.read(Trial, fingerprints)}
    untraded = {variant for run in database.read(RunRecord, fingerprints) for variant in run.variants}
    untraded -= {variant for variant, _ in traded}
    return Trials(len(traded) + len(untraded), tuple(sharpe for sharpe in traded.values() if sharpe is not None))


def _defined(number: float) -> float | None:
    return number if isfinite(number) else None
