"""How many planted leaks the audit proves or asks about, and how many honest studies it accuses or asks about.

The real data is that in ../shared/data. Every study is run and audited, with one linear model.
"""

import itertools
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from engine.audit.audit import audited
from engine.data.build import build_table
from engine.data.reader import read
from engine.data.roles import is_positive, price_column
from engine.features.defaults import classifies, default_features, default_target
from engine.features.sets import READY_SETS, other_columns
from engine.run.runner import run_study
from engine.scoring.scores import score
from engine.scoring.verdict import judge
from engine.study.data import DataSettings
from tests.benchmarks.real_tables import SERIES, plain_tables
from tests.building import table_of
from tests.conftest import SHARED
from tests.leaks import (
    SCENARIOS,
    among_unrelated_series,
    answer_of,
    honest_lookalikes,
    planted_leaks,
    prepared_scenario,
    with_honest_signal,
)
from tests.targets import audit_of, prepared_for, study_for, with_columns

KINDS = ("future_value", "future_return", "direction")
HORIZONS = (1, 5, 24)


def real_tables(folder):
    for path in sorted(folder.glob("*.csv*")):
        reading = read(DataSettings(path=str(path), duplicates="last"), guess_roles=True)
        table = build_table(reading)
        yield path.name, table, price_column(table) if table.is_series else table.frame.columns[-1]


def leaks_found(table, *target, features):
    """The leaks and the questions."""
    return [each for each in audit_of(prepared_for(table, *target, features=features)) if answer_of([each]) != "clean"]


def planted(name, table, column):
    """Each leak at each horizon, with the kinds of target taken in turn."""
    for turn, horizon in enumerate(HORIZONS):
        leaks = planted_leaks(table, column, horizon)
        for position, (form, values) in enumerate(leaks.items()):
            kind = (*KINDS, "as_is")[(position + turn) % 4]
            spiked = with_columns(table, x=values, y=leaks["the later return"])
            features = {"now": f"pct_change(col({column!r}), '1 bar')", "x": "x"}
            found = leaks_found(spiked, "y" if kind == "as_is" else column, kind, f"{horizon} bars", features=features)
            yield (
                form,
                answer_of([finding for finding in found if finding.column == "x"]),
                f"{name}, {kind}, {horizon} bars",
            )


def honest(name, table, column):
    if table.time is None:
        features = other_columns(study_for(table, column).target, table)
        yield "ready sets", leaks_found(table, column, features=features), name
        return
    is_price = is_positive(table, column, exceptions=0.01)
    lookalikes = honest_lookalikes(table, column)
    widened = with_columns(table, **lookalikes)
    for kind, horizon in itertools.product(KINDS, HORIZONS):
        target = column, kind, f"{horizon} bars"
        settings = study_for(table, *target).target
        # The other columns of a real file may really leak.
        sets = {
            ready.title: ready.formulas(settings, table) for ready in READY_SETS if ready.formulas is not other_columns
        }
        for title, features in (sets | {"Default": default_features(settings, table)}).items():
            if features and (kind != "future_return" or is_price):
                yield "ready sets", leaks_found(table, *target, features=features), f"{name}, {title}, {target}"
        yield (
            "columns made from the past",
            leaks_found(widened, *target, features=list(lookalikes)),
            f"{name}, {target}",
        )


def honest_signals():
    for share, persistence, horizon, kind in itertools.product((0.02, 0.1, 0.25), (0, 0.95), HORIZONS, KINDS):
        table = table_of(with_honest_signal(share, persistence, seed=horizon))
        found = leaks_found(table, "price", kind, f"{horizon} bars", features=["signal"])
        yield "real signals", found, f"share {share}, persistence {persistence}, {kind}, {horizon} bars"


def unrelated_series():
    for seed in range(200):
        table, target, features = among_unrelated_series(seed)
        yield "short simulated series", leaks_found(table, *target, features=features), f"seed {seed}"


def scenarios(seeds=100):
    for name, (expected, make) in SCENARIOS.items():
        answers = Counter()
        for seed in range(seeds):
            prepared = prepared_scenario(*make(np.random.default_rng(seed)))
            results = audited(prepared, run_study(prepared))
            answers[answer_of(results.findings)] += 1
            answers["won"] += judge(results, score(results)).verdict == "beats_baseline"
        print(f"{name:72} should be {expected:8} {dict(answers)}", flush=True)


def ordinary_studies():
    """Yields each real table's name, and its study with every other column as a feature."""
    for name, frame, column in plain_tables():
        frame = frame.rename(columns={"time": "time_", "symbol": "symbol_"}).dropna(subset=column)
        table = table_of(frame.sample(min(len(frame), 10_000), random_state=0))
        target = default_target(table, column)
        models = [{"kind": "logistic" if classifies(target, table) else "ridge"}]
        options = {"task": target.task, "features": other_columns(target, table), "models": models}
        yield f"{name}, {column}", prepared_for(table, column, **options, preparation={"impute": True})
    for name, column in SERIES.items():
        table = build_table(read(DataSettings(path=str(SHARED / name), duplicates="last"), guess_roles=True))
        target = default_target(table, column)
        features = default_features(target, table) | other_columns(target, table)
        yield (
            f"{name}, {column}",
            prepared_for(table, column, target.kind, features=features, preparation={"impute": True}),
        )


def ordinary_predictors():
    studies, features, asked = Counter(), 0, 0
    for name, prepared in ordinary_studies():
        found = [each for each in audit_of(prepared) if answer_of([each]) != "clean" and each.code != "repeated_rows"]
        studies[answer_of(found)] += 1
        features, asked = features + len(prepared.study.features), asked + len(found)
        for finding in found:
            print(f"  {name}: {finding.message}")
    print(f"Real tables: {dict(studies)}; {asked} of {features} features named")


def main(folder: Path):
    scenarios()
    if SHARED.exists():
        ordinary_predictors()
    planted_and_honest()


def planted_and_honest():
    tables = list(real_tables(SHARED / "data"))
    if not tables:
        print(f"This benchmark needs the real data in {SHARED / 'data'}.")
        return
    answers = defaultdict(Counter)
    for name, table, column in tables:
        if table.time is not None and is_positive(table, column, exceptions=0.01):
            for form, answer, where in planted(name, table, column):
                answers[form][answer] += 1
                answers["All planted leaks"][answer] += 1
                if answer != "leak":
                    print(f"  {answer}: {form} ({where})", flush=True)
    for group, found, where in itertools.chain(
        *(honest(*entry) for entry in tables), honest_signals(), unrelated_series()
    ):
        answers[f"Honest: {group}"][answer_of(found)] += 1
        if found:
            print(f"  {answer_of(found)}: {where}: {found[0].message}", flush=True)
    for name, counts in answers.items():
        print(f"{name:40} {dict(counts)}")
