"""Small studies built in memory, for tests of the engine."""

import numpy as np
import pandas as pd

from engine.data.table import Table
from engine.features.build import build_labelled
from engine.run.runner import RunOptions, run_study
from engine.splits.plan import Role
from engine.splits.planner import make_plan
from engine.splits.prepared import PreparedStudy
from engine.study.study import Study


def walks(symbols=1, rows=200, freq="h", seed=0, start="2020-01-01"):
    """Random walks in `price`, with noise in `x`."""
    draws = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "symbol": np.repeat([f"S{number:02}" for number in range(symbols)], rows),
            "time": np.tile(pd.date_range(start, periods=rows, freq=freq), symbols),
            "price": 100 * np.exp(draws.normal(0, 0.01, (symbols, rows)).cumsum(axis=1)).ravel(),
            "x": draws.normal(size=symbols * rows),
        }
    )


def plain(rows=200, seed=0):
    """`y` follows `a` and `b`, and `kind` is its sign."""
    draws = np.random.default_rng(seed)
    a, b = draws.normal(size=(2, rows))
    y = 2 * a - b + draws.normal(size=rows)
    return pd.DataFrame({"a": a, "b": b, "y": y, "kind": np.where(y > 0, "high", "low")})


def table_of(frame):
    keys = [name for name in ("symbol", "time") if name in frame]
    frame = frame.reset_index(drop=True).sort_values(keys, kind="stable")
    sizes = frame.groupby("symbol").size() if "symbol" in frame else pd.Series({"": len(frame)})
    values = frame.drop(columns=keys).reset_index(drop=True)
    return Table(
        frame=values.astype({name: float if values[name].dtype.kind in "iuf" else "category" for name in values}),
        time=frame["time"].to_numpy("M8[us]").astype(np.int64) if "time" in frame else None,
        symbols=tuple(sizes.index),
        bounds=np.r_[0, sizes.cumsum()],
        row_numbers=frame.index.to_numpy() + 1,
        dated_cases="time" in frame and bool(frame.duplicated(keys).any()),
    )


def prepared_of(frame, horizon="1 bar", kind="future_return", holdout="none", **tables):
    timed = "time" in frame
    study = Study.of(
        {
            "data": {"path": "unused.csv", "time": "time" if timed else None},
            "target": {"column": "price", "kind": kind, "horizon": horizon}
            if timed
            else {"column": "y", "kind": "as_is"},
            "features": {"x": "x"} if timed else {"a": "a", "b": "b"},
            "holdout": {"size": holdout} if isinstance(holdout, str) else holdout,
            "models": [{"kind": "ridge"}],
            **tables,
        }
    )
    labelled = build_labelled(table_of(frame), study)
    return PreparedStudy(study, labelled, make_plan(labelled, study))


def run(prepared, **options):
    return run_study(prepared, RunOptions(**options))


def rows_in(plan, role, fold=None, symbol=None):
    regions = plan.regions
    chosen = (
        (regions.role == role) & (fold is None or regions.fold == fold) & (symbol is None or regions.symbol == symbol)
    )
    return [
        row
        for start, stop in zip(regions.start[chosen], regions.stop[chosen], strict=True)
        for row in range(start, stop)
    ]


def plain_predictions(prepared, make_estimator, pooled=False):
    """An oracle: the predictions of a plain scikit-learn loop over the plan, in the order of `Results.tested`."""
    labelled, plan, predictions = prepared.labelled, prepared.plan, []
    for symbol in range(len(plan.symbols)):
        for fold in range(plan.folds):
            train, test = (
                [row for row in rows if labelled.usable[row]]
                for rows in (
                    rows_in(plan, Role.TRAIN, fold, None if pooled else symbol),
                    rows_in(plan, Role.TEST, fold, symbol),
                )
            )
            if plan.skip[symbol * plan.folds + fold]:
                predictions.append(np.full(len(test), np.nan))
            else:
                estimator = make_estimator().fit(labelled.features[train], labelled.labels[train])
                predictions.append(estimator.predict(labelled.features[test]))
    return np.concatenate(predictions)


def standardised(estimator, classify=False):
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(StandardScaler(), estimator)
    return (
        pipeline
        if classify
        else TransformedTargetRegressor(pipeline, transformer=StandardScaler(), check_inverse=False)
    )
