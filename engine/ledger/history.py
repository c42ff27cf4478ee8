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
from engine.ledger.entries import Line, Run, Trial, digest, now
from engine.ledger.fingerprints import footprint_key, footprint_of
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
    leaderboard: tuple[Line, ...]
    """Most skilful first. Empty if the run was stopped."""


def variants_of(study: Study) -> dict[str, str]:
    """By model: a digest of all that shapes its predictions. Names, the file and the holdout's place do not."""
    target, formulas = study.target, ["".join(formula.split()) for formula in study.features.values()]
    shared = (study.seed, study.season, target.column.casefold(), settings_text(target, "column"), formulas)
    split = (settings_text(study.preparation), study.split.strategy, settings_text(study.split))
    return {model.name: digest(shared, split, settings_text(model, "name")) for model in study.models}


def settings_text(settings: Settings, *without: str) -> str:
    """Defaults are left out, so that a setting added in a later release changes no digest."""
    return json.dumps(settings.model_dump(exclude=set(without), exclude_defaults=True), sort_keys=True, default=str)


def record_run(prepared: PreparedStudy) -> Run:
    """Before any score is shown: the rows that the run uses, and the variants that it tries."""
    table, regions = prepared.table, prepared.plan.regions
    uses = np.isin(regions.role, (Role.TRAIN, Role.TEST))
    used = covered(regions.start[uses], regions.stop[uses], len(table))
    key = footprint_key(table, used)
    with opened_database() as database:
        related, is_new = {*database.matches(table), key}, not database.has(key)
    footprint = footprint_of(table, prepared.labelled.target_column, used, [used]) if is_new else None
    run = Run(
        key=secrets.token_hex(12),
        footprint=key,
        started=now(),
        study=study_text(prepared.study),
        variants=tuple(variants_of(prepared.study).values()),
        related=tuple(sorted(related)),
    )
    with opened_database(to_write=True) as database:
        if footprint:
            database.write(footprint)
        database.write(run)
    return run


def record_verdict(run: Run, verdict: Verdict) -> None:
    lines = tuple(
        Line(model=model.name, skill=_defined(model.skill), p_value=_defined(model.p_value), verdict=model.verdict)
        for model in verdict.models.values()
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
                Trial(key=own, footprint=key, variant=variants[name], trading=trading, sharpe=_defined(sharpe))
            )
        related = {key}.union(*(run.related for run in database.read(Run, [key])))
        return _trials(database, related)


def past_runs(table: Table) -> list[PastRun]:
    """Newest first."""
    with opened_database() as database:
        runs = database.read(Run, database.matches(table))
    runs.sort(key=lambda run: datetime.fromisoformat(run.started))
    return [PastRun(run.started, study_from_text(run.study), run.headline, run.leaderboard) for run in reversed(runs)]


def variant_count(table: Table) -> int:
    with opened_database() as database:
        return _trials(database, database.matches(table)).count


def _trials(database: Database, footprints: Collection[str]) -> Trials:
    """A variant counts once, and once more for each further set of trading settings."""
    traded = {(trial.variant, trial.trading): trial.sharpe for trial in database.read(Trial, footprints)}
    untraded = {variant for run in database.read(Run, footprints) for variant in run.variants}
    untraded -= {variant for variant, _ in traded}
    return Trials(len(traded) + len(untraded), tuple(sharpe for sharpe in traded.values() if sharpe is not None))


def _defined(number: float) -> float | None:
    return number if isfinite(number) else None
