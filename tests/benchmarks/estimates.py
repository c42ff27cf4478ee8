"""The forecast time of each kind of model's fits, against the CPU time that they take."""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from engine.models.baseline_inputs import bare_dataset
from engine.models.build import specs_for
from engine.run.schedule import all_cells, make_jobs
from engine.run.work import work
from engine.scoring.metrics import computed_names
from engine.study.catalogue import KINDS
from tests.building import prepared_of, walks

SIZES = ((1, 900, 4), (4, 1500, 6), (1, 1800, 40))
"""Series, rows in each, and features."""
MODELS = (
    *({"kind": kind} for kind in ("lasso", "logistic", "knn", "tree", "boosting", "svm", "mlp", "lightgbm", "xgboost")),
    {"kind": "cubist"},
    {"kind": "forest", "params": {"n_estimators": 10}},
    {"kind": "extra_trees", "params": {"n_estimators": 20, "max_depth": 8}},
    {"kind": "knn", "name": "tuned knn", "tune": {"n_neighbors": [5, 15, 50]}},
    {"kind": "boosting", "name": "tuned boosting", "params": {"max_depth": 2}, "tune": {"max_iter": [3, 10, 30]}},
)


def compared(series, rows, width, kind):
    """Yields each model's name, forecast and CPU seconds, on lagged moves of random walks."""
    classify = kind == "direction"
    models = [each for each in MODELS if KINDS[each["kind"]].can(classify) and KINDS[each["kind"]].installed]
    prepared = prepared_of(
        walks(series, rows),
        kind=kind,
        features={f"move_{back}": f"price / lag(price, '{back}h')" for back in range(1, width + 1)},
        split={"folds": 2},
        models=[model | {"scope": "pooled"} for model in models],
    )
    data = bare_dataset(prepared.study, prepared.labelled)
    for spec in specs_for(prepared.study, prepared.labelled):
        spec.estimator_class()
        jobs = make_jobs(prepared.plan, data, [spec], all_cells(prepared.plan, data))
        with threadpool_limits(1):
            began = time.process_time()
            work(0, jobs, computed_names(data.classes, True), data)
            taken = time.process_time() - began
        yield spec.name, sum(job.seconds for job in jobs), taken


def main(scratch):
    cases = [(*size, kind) for size in SIZES for kind in ("future_return", "direction")]
    ratios = {}
    list(compared(1, 100, 2, "direction"))  # The first fits would include imports.
    for case in cases:
        for name, forecast, taken in compared(*case):
            ratios.setdefault(name, {})[case] = forecast / taken
    titles = (f"{series * rows:,} × {width}, {kind}" for series, rows, width, kind in cases)
    print("| Forecast ÷ CPU time |", " | ".join(titles), "|\n" + "|---" * (len(cases) + 1) + "|")
    for name, row in ratios.items():
        print(f"| {name} |", " | ".join(f"{row[case]:.2f}" if case in row else "" for case in cases), "|")
    found = np.array([ratio for row in ratios.values() for ratio in row.values()])
    print(f"\n{np.sum((found >= 0.5) & (found <= 2))} of {len(found)} are within a factor of two.")
