"""Every other feature, timed once on a small and a large panel."""

import os
import time
from functools import partial

from engine.audit.experiments import compare_with_leaky_splits, no_signal_control
from engine.core.progress import Progress
from engine.data.health.checks import health_findings
from engine.explain.importance import importance
from engine.explain.learning import learning_curve
from engine.export.files import write_results
from engine.export.final import write_final
from engine.export.script import write_script
from engine.export.workbook import write_workbook
from engine.run import pool
from engine.run.runner import RunOptions
from engine.scoring import verdict_details
from engine.storage.bundle import load_bundle, save_bundle
from engine.storage.saved import SavedStudy, load_work, save_work
from engine.study.study import Study
from engine.workflow.final import FinalModel, final_spec
from engine.workflow.holdout import open_holdout
from engine.workflow.pipeline import evaluate, prepare
from engine.workflow.trading import record_backtest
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
    options, progress = RunOptions(), Progress()
    pool.warm_up()
    yield None
    prepared = prepare(study)
    yield "Read, build features and plan"
    health_findings(prepared.table, prepared.plan.visible(len(prepared.table)), study.data, ["close", "volume"])
    yield "Data health"
    evaluation = evaluate(prepared)
    results, scores = evaluation.results, evaluation.scores
    yield "Run, audit, record and judge"
    view = record_backtest(results)
    view.table()
    yield "Trading"
    work = SavedStudy(study, results)
    for name, step in {
        "Models tied for best": partial(verdict_details.tied_for_best, scores),
        "Pairs of models": partial(verdict_details.pairwise, evaluation),
        "Verdicts by symbol": partial(verdict_details.symbol_verdicts, scores),
        "Permutation importance": partial(importance, prepared, scores, "ridge", None, options, progress),
        "Learning curve": partial(learning_curve, prepared, scores, "ridge", None, options, progress),
        "Compare with leaky splits": partial(compare_with_leaky_splits, prepared),
        "No-signal control": partial(no_signal_control, prepared),
        "Save with results": partial(save_work, work, folder / "saved.toml"),
        "Reopen": partial(load_work, folder / "saved.toml"),
        "Save a bundle": partial(save_bundle, work, prepared.table, folder / "bundle.foldwise", progress),
        "Open a bundle": partial(load_bundle, folder / "bundle.foldwise", progress),
        "CSV files": partial(write_results, evaluation, folder / "csv"),
        "PDF": partial(write_pdf, prepared, evaluation, None, progress, folder / "report.pdf"),
        "Excel workbook": partial(write_workbook, evaluation, folder / "book.xlsx"),
        "Python script": partial(write_script, prepared, folder / "script"),
        "Open the holdout": partial(open_holdout, prepared, evaluation, "ridge", False, options, progress),
    }.items():
        step()
        yield name
    final = FinalModel(prepared, evaluation, final_spec(prepared, "ridge", options), options, progress)
    write_final(final, final.latest(progress), folder / "final", progress)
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
