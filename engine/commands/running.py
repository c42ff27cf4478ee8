"""What the commands that run a study have in common."""

from __future__ import annotations

import argparse
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from engine.core.progress import Progress

if TYPE_CHECKING:
    from engine.run.runner import RunOptions
    from engine.splits.prepared import PreparedStudy

_MAX_JOBS = 1024


def add_study_arguments(
    parser: argparse.ArgumentParser, fits: bool = True, or_data: bool = False, reports: bool = False
) -> None:
    """Adds the study, `--out`, `--trust`, `--jobs` and `--cluster` if it `fits`, and `--pdf` if it `reports`."""
    about = "a study file (.toml)" + ", or a data file" * or_data
    parser.add_argument("study", type=Path, metavar="FILE" if or_data else "STUDY", help=about)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write to")
    if fits:
        parser.add_argument(
            "--jobs", type=_job_count, metavar="N", help="worker processes (default: one for each core)"
        )
        parser.add_argument(
            "--cluster", metavar="ADDRESS", help="a Dask scheduler to run on, such as tcp://127.0.0.1:8786"
        )
    if reports:
        parser.add_argument("--pdf", action="store_true", help="also write report.pdf")
    parser.add_argument(
        "--trust", action="append", default=[], metavar="CLASS", help="allow a custom model to import this class"
    )


def _job_count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= _MAX_JOBS:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {_MAX_JOBS}")
    return int(text)


def opened_study(
    arguments: argparse.Namespace, early: bool = True
) -> AbstractContextManager[tuple[PreparedStudy, RunOptions, Progress]]:
    """Reads the study and its data while the workers start, and ends them afterwards.

    Unless they are wanted `early`, they start only if there is work for them.
    """
    from engine.study.toml import load_study

    study = load_study(arguments.study)
    needs_estimators = any(model.traits.uses_features and not model.traits.is_least_squares for model in study.models)
    needs_estimators |= "models" not in study.model_fields_set

    def prepared(progress: Progress) -> PreparedStudy:
        from engine.workflow.pipeline import prepare

        return prepare(study, progress)

    return while_workers_start(arguments, prepared, needs_estimators, early)


@contextmanager
def while_workers_start(
    arguments: argparse.Namespace,
    prepare: Callable[[Progress], PreparedStudy],
    needs_estimators: bool = True,
    early: bool = True,
) -> Iterator[tuple[PreparedStudy, RunOptions, Progress]]:
    """Calls `prepare` while the workers start, makes the output folder, and ends the workers afterwards."""
    from engine.core.files import make_folder
    from engine.run import pool

    warming = threading.Thread(target=pool.warm_up, args=(arguments.jobs, needs_estimators), daemon=True)
    if early and not arguments.cluster:
        import joblib  # noqa: F401 (importing it in two threads at once can deadlock)

        warming.start()
    try:
        from engine.run.runner import RunOptions

        progress = Progress(_show_progress if sys.stderr.isatty() else None)
        prepared = prepare(progress)
        make_folder(arguments.out)
        yield prepared, RunOptions(arguments.jobs, arguments.cluster, frozenset(arguments.trust)), progress
    finally:
        pool.shut_down()
        while warming.is_alive():
            warming.join(0.05)
            pool.shut_down()


def _show_progress(share_done: float, doing: str) -> None:
    print(f"\r\x1b[K{share_done:4.0%}  {doing}" if share_done < 1 else "\r\x1b[K", end="", file=sys.stderr, flush=True)
