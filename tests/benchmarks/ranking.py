"""Rank IC and returns by quantile, against alphalens-reloaded, which runs in an environment of its own."""

import json
import os
import subprocess
import sys
from time import perf_counter

import numpy as np
import pandas as pd

from engine.run import pool
from engine.scoring.ranking import CrossSections
from engine.scoring.scores import score
from tests.building import prepared_of, run, walks

PEER = """
import json, sys, time
import pandas as pd
from alphalens import performance, utils

rows = pd.read_csv(sys.argv[1], parse_dates=["date"], float_precision="round_trip").set_index(["date", "asset"])
began = time.perf_counter()
rows["factor_quantile"] = utils.quantize_factor(rows)
ic = performance.factor_information_coefficient(rows)["1D"].mean()
quantiles = performance.mean_return_by_quantile(rows)[0]["1D"].tolist()
print(json.dumps([time.perf_counter() - began, [ic, *quantiles]]))
"""


def main(folder):
    uv, python = os.environ.get("UV", "uv"), folder / "peer" / ("Scripts" if os.name == "nt" else "bin") / "python"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder / "peer"], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, "alphalens-reloaded"], check=True)
    print("| Symbols × days | alphalens-reloaded | Foldwise | Ratio | Largest difference |\n|---|---|---|---|---|")
    for symbols in (30, 500):
        scores = score(run(prepared_of(walks(symbols, 2520, "D"))))
        tested, predicted = scores.results.tested, scores.results.model("ridge").predicted
        keys = {"date": tested.time.astype("M8[us]"), "asset": scores.results.symbol_of_cell[tested.cell]}
        rows = pd.DataFrame(keys | {"factor": predicted, "1D": tested.actual}).sort_values(["date", "asset"])
        rows.to_csv(folder / "rows.csv", index=False)
        printed = subprocess.run([python, "-c", PEER, folder / "rows.csv"], check=True, capture_output=True).stdout
        theirs, expected = json.loads(printed.splitlines()[-1])
        began = perf_counter()
        ranking = CrossSections(scores).of_model("ridge")
        found = [ranking.ic.mean(), *ranking.by_quantile.mean(axis=0)]
        ours, gap = perf_counter() - began, np.abs(np.subtract(found, expected)).max()
        print(f"| {symbols} × 2,520 | {theirs:.2f} s | {ours:.3f} s | {theirs / ours:.0f}× | {gap:.0e} |")
    pool.shut_down()
