"""Every other feature, timed once on a small and a large panel."""

import os
import time
from functools import partial

from engine.audit.experiments import no_signal_control, price_of_the_leak
from engine.data.health.checks import health_findings
from engine.explain.importance import importance
from engine.explain.learning import learning_curve
from engine.export.files import write_results
from engine.export.final import final_recipe, write_final
from engine.export.script import write_script
from engine.export.workbook import write_workbook
from engine.opening import open_holdout
from engine.pipeline import evaluate, prepare
from engine.run import pool
from engine.run.runner import RunOptions
from engine.scoring import verdict_details
from engine.storage.bundle import load_bundle, save_bundle
from engine.storage.saved import Work, load_work, save_work
from engine.study import Study
from engine.trading.view import trading_view
from engine.watch import Watch
from resources.simulated import coin_panel

SIZES = ((12, 1470), (500, 2000))


def steps(folder, coins, hours):
    """Yields each step's name after doing it."""
    from gui.report.headless import write_pdf

    coin_panel(coins, hours).to_csv(folder / "prices.csv", index=False)
    study = Study.of(
        {
            "data": {"path": str(folder / "prices.csv"), "time": "time", "symbol": "symbol"},
            "target": {"column": "close", "kind": "future_return", "horizon": "1 bar"},
            "models": [{"kind": "ridge"}, {"kind": "linear"}],
            "trading": {},
        }
    )
    options, watch = RunOptions(), Watch()
    pool.warm_up()
    yield None
    setup = prepare(study)
    yield "Read, build features and plan"
    health_findings(setup.table, setup.plan.visible(len(setup.table)), study.data, ["close", "volume"])
    yield "Data health"
    outcome = evaluate(setup)
    results, scores = outcome.results, outcome.scores
    yield "Run, audit, record and judge"
    view = trading_view(results)
    view.table()
    yield "Trading"
    work = Work(study, results)
    for name, step in {
        "Models tied for best": partial(verdict_details.tied_for_best, scores),
        "Pairs of models": partial(verdict_details.pairwise, scores),
        "Verdicts by symbol": partial(verdict_details.symbol_verdicts, scores),
        "Permutation importance": partial(importance, setup, scores, "ridge", None, options, watch),
        "Learning curve": partial(learning_curve, setup, scores, "ridge", None, options, watch),
        "The price of the leak": partial(price_of_the_leak, setup),
        "No-signal control": partial(no_signal_control, setup),
        "Save with results": partial(save_work, work, folder / "saved.toml"),
        "Reopen": partial(load_work, folder / "saved.toml"),
        "Save a bundle": partial(save_bundle, work, setup.table, folder / "bundle.foldwise", watch),
        "Open a bundle": partial(load_bundle, folder / "bundle.foldwise", watch),
        "CSV files": partial(write_results, outcome, folder / "csv"),
        "PDF": partial(write_pdf, setup, outcome, None, watch, folder / "report.pdf"),
        "Excel workbook": partial(write_workbook, outcome, folder / "book.xlsx"),
        "Python script": partial(write_script, setup, folder / "script"),
        "Open the holdout": partial(open_holdout, setup, outcome, "ridge", False, options, watch),
    }.items():
        step()
        yield name
    write_final(setup, results, final_recipe(setup, "ridge", options), folder / "final", options, watch)
    yield "Fit the final model"


def main(folder):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    seconds = {}
    for coins, hours in SIZES:
        began = time.perf_counter()
        for name in steps(folder, coins, hours):
            seconds.setdefault(name, []).append(time.perf_counter() - began)
            began = time.perf_counter()
    del seconds[None]
    print("| Seconds |", *(f"{coins} symbols, {coins * hours:,} rows |" for coins, hours in SIZES))
    print("|---|---|---|")
    for name, times in seconds.items():
        print(f"| {name} |", *(f"{taken:.2f} |" for taken in times))
