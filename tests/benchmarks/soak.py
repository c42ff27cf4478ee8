"""Kills runs, saves and openings of the holdout at random moments, and checks that nothing finished is lost.

Run with `python -m tests.benchmarks.soak [--kills N]`.
"""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from engine.ledger.history import past_runs
from engine.ledger.openings import holdout_status
from engine.run import pool
from engine.run.runner import RunOptions
from engine.storage.saved import SavedStudy, load_work, save_work
from engine.workflow.holdout import open_holdout
from engine.workflow.pipeline import evaluate
from tests.building import prepared_of, walks

ACTS = ("run", "save", "open")
ONE_WORKER = RunOptions(jobs=1)
ROOT = Path(__file__).parents[2]


def variant(number):
    """Each has fits of its own to store, and is a new look at the same holdout."""
    return prepared_of(walks(3, 300), holdout="15%", models=[{"kind": "ridge", "params": {"alpha": number + 1}}])


def keep_doing(act, first, folder):
    """In the child: prints each number once its work is finished, until killed."""
    evaluation = evaluate(variant(0), ONE_WORKER)
    for number in itertools.count(first):
        if act == "run":
            evaluate(variant(number), ONE_WORKER)
        elif act == "save":
            save_work(SavedStudy(variant(number).study, evaluation.results), folder / "study.toml")
        else:
            open_holdout(variant(number), evaluation, "ridge", again=True, options=ONE_WORKER)
        print(number, flush=True)


def start(act, first, folder):
    command = [sys.executable, "-m", "tests.benchmarks.soak", "--child", act, str(first), str(folder)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def kill_at_work(children, delay):
    """The numbers that each child had finished."""
    firsts = [child.stdout.readline() for child in children]
    time.sleep(delay)
    were_alive = [child.poll() is None for child in children]
    for child in children:
        child.kill()
    printed = [first + child.communicate()[0] for first, child in zip(firsts, children, strict=True)]
    assert all(were_alive), "a child failed before it was killed"
    return [[int(number) for number in text.split()] for text in printed]


def check(finished, folder):
    prepared = variant(0)
    status = holdout_status(prepared.table, prepared.study, prepared.plan)
    assert status.state != "damaged", status.detail
    recorded = {run.study.models[0].params["alpha"] - 1 for run in past_runs(prepared.table) if run.leaderboard}
    assert recorded >= set(finished["run"]), "a finished run is missing from the history"
    for number in finished["open"][-3:]:
        assert holdout_status(prepared.table, variant(number).study, prepared.plan).free_picks, "an opening is missing"
    assert len(status.looks) >= len(finished["open"])
    if finished["save"]:
        work = load_work(folder / "study.toml")
        assert work.results is not None, work.trouble
        assert work.study.models[0].params["alpha"] - 1 - finished["save"][-1] in (0, 1), "a save was lost"


def resumes_rightly(number):
    """The run that was cut short gives the same predictions from the store as from nothing."""
    resumed = evaluate(variant(number), ONE_WORKER).results
    home = os.environ["FOLDWISE_HOME"]
    with tempfile.TemporaryDirectory() as os.environ["FOLDWISE_HOME"]:
        fresh = evaluate(variant(number), ONE_WORKER).results
    os.environ["FOLDWISE_HOME"] = home
    return np.array_equal(resumed.models[0].predicted, fresh.models[0].predicted)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        act, first, folder = arguments.child
        keep_doing(act, int(first), Path(folder))
    draws, finished = random.Random(0), {act: [] for act in ACTS}
    with tempfile.TemporaryDirectory() as os.environ["FOLDWISE_HOME"]:
        folder = Path(os.environ["FOLDWISE_HOME"])
        for kill in range(0, arguments.kills, 2):
            acts = draws.sample(ACTS, 2)
            children = [start(act, 1000 * (kill + at + 1), folder) for at, act in enumerate(acts)]
            for act, numbers in zip(acts, kill_at_work(children, draws.uniform(0, 0.3)), strict=True):
                finished[act] += numbers
            check(finished, folder)
            assert "run" not in acts or resumes_rightly(finished["run"][-1] + 1)
    pool.shut_down()
    counts = ", ".join(f"{len(numbers):,} × {act}" for act, numbers in finished.items())
    print(f"{arguments.kills} kills, two processes at a time. Nothing was lost of {counts}.")


if __name__ == "__main__":
    main()
