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
from engine.core.fields import Settings
from engine.data.table import Table
from engine.ledger.database import Database, opened_database
from engine.ledger.entries import LeaderboardEntry, Opening, RunCurve, RunRecord, Trial, digest, now
from engine.ledger.fingerprints import fingerprint_key, fingerprint_of
from engine.ledger.highlights import curve_of, figures_of
from engine.results.results import Results
from engine.scoring.scores import Scores
from engine.scoring.verdict import Verdict
from engine.splits.plan import Role
from engine.splits.prepared import PreparedStudy
from engine.study.differences import changes_text
from engine.study.study import Study
from engine.study.titles import model_words
from engine.study.toml import study_from_text, study_text
from engine.study.trading import TradingSettings
from engine.trading.stats import Trials

_MODELS_NAMED = 2


@dataclass(frozen=True)
class PastRun:
    key: str
    name: str
    started: str
    """ISO time."""
    study: Study
    headline: str
    leaderboard: tuple[LeaderboardEntry, ...]
    """Most skilful first. Empty if the run was stopped."""
    changes: str
    """From the run before."""
    figures: dict[str, float]
    """Of its best model, by metric name, with `rank_ic` and `sharpe` where they apply."""
    curve: RunCurve | None
    opened: str
    """The pick, if the holdout was opened after this run."""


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
    uses = np.isin(regions.role, (Role.TRAIN, Role.TEST, Role.HISTORY))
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


def record_verdict(run: RunRecord, verdict: Verdict, scores: Scores) -> None:
    """Adds the headline, the leaderboard, and the best model's figures and curve to a recorded run."""
    lines = tuple(
        LeaderboardEntry(model=own.name, skill=_defined(own.skill), p_value=_defined(own.p_value), verdict=own.verdict)
        for own in verdict.models.values()
    )
    update: dict[str, object] = {"headline": verdict.headline, "leaderboard": lines}
    if lines and lines[0].skill is not None:
        update |= {"figures": figures_of(scores, lines[0].model), "curve": curve_of(scores, lines[0].model)}
    with opened_database(to_write=True) as database:
        database.write(run.model_copy(update=update))


def record_presentation(results: Results) -> None:
    """Writes the metric, trading and other settings that were chosen after a run into its record."""
    variants = tuple(variants_of(results.study).values())
    with opened_database(to_write=True) as database:
        if runs := [run for run in database.read(RunRecord, [results.info.data_key]) if run.variants == variants]:
            database.write(runs[-1].model_copy(update={"study": study_text(results.study)}))


def rename_run(table: Table, key: str, name: str) -> None:
    """Names a run on this table's data. An empty name brings back the automatic one."""
    with opened_database(to_write=True) as database:
        for run in database.read(RunRecord, database.matches(table)):
            if run.key == key:
                database.write(run.model_copy(update={"name": name}))


def run_name(run: RunRecord) -> str:
    """Gives the name that the user gave a run, or else one from its target and models: `Close, 1 bar: ridge`."""
    if run.name:
        return run.name
    study = study_from_text(run.study)
    target = ", ".join(filter(None, [study.target.column, study.target.horizon_text]))
    more = f" +{len(study.models) - _MODELS_NAMED}" * (len(study.models) > _MODELS_NAMED)
    return f"{target}: {', '.join(model_words(model.name) for model in study.models[:_MODELS_NAMED])}{more}"


def run_behind(opening: Opening, runs: list[RunRecord]) -> RunRecord | None:
    """Gives the last of the runs, which are oldest first, whose study made this opening."""
    opened = datetime.fromisoformat(opening.opened)
    for run in reversed(runs):
        digests = {digest(variant, sorted(run.variants)) for variant in (*run.variants, opening.pick)}
        if opening.pick_digest in digests and datetime.fromisoformat(run.started) <= opened:
            return run
    return None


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
        matches = database.matches(table)
        runs, openings = database.read(RunRecord, matches), database.read(Opening, matches)
        sharpes = {(trial.variant, trial.trading): trial.sharpe for trial in database.read(Trial, matches)}
    runs.sort(key=lambda run: datetime.fromisoformat(run.started))
    picks = {run.key: opening.pick for opening in openings if (run := run_behind(opening, runs))}
    past: list[PastRun] = []
    for at, run in enumerate(runs):
        study, figures = study_from_text(run.study), dict(run.figures)
        if study.trading and run.leaderboard:
            trial = variants_of(study).get(run.leaderboard[0].model, ""), settings_text(study.trading)
            figures |= {} if (sharpe := sharpes.get(trial)) is None else {"sharpe": sharpe}
        changes = "first run"
        if at:
            changes = changes_text(past[-1].study, study)
            changes = changes or ("nothing" if run.fingerprint == runs[at - 1].fingerprint else "the data")
        summary = run.headline, run.leaderboard, changes, figures, run.curve, picks.get(run.key, "")
        past.append(PastRun(run.key, run_name(run), run.started, study, *summary))
    return past[::-1]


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
