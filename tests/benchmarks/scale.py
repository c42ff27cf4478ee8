"""One million and ten million rows of 2,000 symbols and 20 features: time and memory at each step, and UI stalls.

Each measurement is a process of its own, watched from outside.
"""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from tests.benchmarks.tour import through_the_window

SYMBOLS, FEATURES = 2000, 20
_SECONDS_TO_COOL = 12


def write_study(folder, rows):
    from engine.study.study import Study
    from engine.study.toml import save_study

    draws, bars = np.random.default_rng(0), rows // SYMBOLS
    columns = {
        "time": np.repeat(pd.date_range("2020-01-01", periods=bars, freq="h"), SYMBOLS),
        "symbol": pd.Categorical.from_codes(np.tile(np.arange(SYMBOLS), bars), [f"S{n:04}" for n in range(SYMBOLS)]),
        "close": 100 * np.exp(draws.normal(0, 0.01, (bars, SYMBOLS)).cumsum(axis=0)).ravel(),
    }
    # Half the features stand in the file, and half are formulas.
    given = {f"x{n}": draws.normal(size=rows) for n in range(FEATURES // 2)}
    formulas = {f"return_{n}": f"pct_change(close, '{n}h')" for n in range(1, FEATURES // 2 + 1)}
    pd.DataFrame(columns | given).to_parquet(folder / f"{rows}.parquet")
    study = {
        "data": {"path": str(folder / f"{rows}.parquet"), "time": "time", "symbol": "symbol"},
        "target": {"column": "close", "kind": "future_return", "horizon": "1 bar"},
        "features": {name: name for name in given} | formulas,
        "models": [{"kind": "ridge"}],
    }
    save_study(Study.of(study), folder / f"{rows}.toml")
    return folder / f"{rows}.toml"


def through_the_engine(path):
    from engine.audit.audit import audit
    from engine.data.build import build_table
    from engine.data.reader import read
    from engine.export.files import write_results
    from engine.features.build import build_labelled
    from engine.run import pool
    from engine.run.runner import run_study
    from engine.scoring.evaluation import evaluation_of
    from engine.scoring.scores import score
    from engine.scoring.tables import fit_table
    from engine.splits.planner import make_plan
    from engine.splits.prepared import PreparedStudy
    from engine.study.toml import load_study

    seconds, study = {}, load_study(path)
    pool.warm_up(estimators=False)

    def step(name, work, *arguments):
        began = time.perf_counter()
        result = work(*arguments)
        seconds[name] = time.perf_counter() - began
        return result

    table = step("load", lambda: build_table(read(study.data)))
    labelled = step("features", build_labelled, table, study)
    prepared = PreparedStudy(study, labelled, step("plan", make_plan, labelled, study))
    results = step("fit", run_study, prepared)
    step("audit", audit, prepared, results, score(results))
    evaluation = step("verdict", evaluation_of, results)
    step("tables", fit_table, evaluation.scores, evaluation.scores.metrics)
    step("export", write_results, evaluation, path.with_suffix(""), None)
    return seconds


def watched(mode, path):
    """Adds the peak of the memory of all its processes, and of the arrays that they share through the system.

    Resident sizes count shared libraries once for each process. A finer count would itself stall the window.
    """
    # A virtual machine hands idle memory back to its host, and is then ten times slower to use it. Without the pause,
    # a small run would find all that it needs still at hand, and a large one would not.
    time.sleep(_SECONDS_TO_COOL)
    child = psutil.Popen([sys.executable, "-m", __spec__.name, mode, path], stdout=subprocess.PIPE)
    peak, shared_before = 0, getattr(psutil.virtual_memory(), "shared", 0)

    def sample():
        nonlocal peak
        while child.returncode is None:
            with suppress(psutil.Error):
                sizes = [process.memory_info().rss for process in (child, *child.children(recursive=True))]
                shared = getattr(psutil.virtual_memory(), "shared", 0) - shared_before
                peak = max(peak, shared + sum(sizes))
            time.sleep(0.1)

    threading.Thread(target=sample, daemon=True).start()
    return json.loads(child.communicate()[0]) | {"peak memory (GB)": peak / 1e9}


def main(folder, sizes=(1_000_000, 10_000_000)):
    from engine.run.store import Store

    studies = [write_study(folder, rows) for rows in sizes]
    for mode in ("engine", "window"):
        small, large = (Store().clear() or watched(mode, study) for study in studies)
        print(f"\n| Through the {mode} (s) | {sizes[0]:,} rows | {sizes[1]:,} rows | Ratio |\n|---|---|---|---|")
        for name in small:
            print(f"| {name} | {small[name]:.3g} | {large[name]:.3g} | {large[name] / small[name]:.1f} |")
    print(f"\nThe larger feature matrix is {sizes[1] * FEATURES * 8 / 1e9:.2f} GB.")


if __name__ == "__main__":
    measure = {"engine": through_the_engine, "window": through_the_window}[sys.argv[1]]
    print(json.dumps(measure(Path(sys.argv[2]))))
