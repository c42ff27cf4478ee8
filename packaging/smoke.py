"""Tests a built bundle from outside: its commands and its window everywhere, and on Linux Stop, by keyboard."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from pathlib import Path
from typing import TypeVar

import psutil

from engine.study.catalogue import KINDS

T = TypeVar("T")
_PATIENCE_SECONDS = 900
_STUDY = """
[data]
path = "prices.csv"
time = "date"
symbol = "symbol"
[target]
column = "close"
kind = "direction"
horizon = "1 bar"
[trading]
cost_bps = 5
"""
_QUICK = ("logistic", "knn", "tree", "boosting", "svm", "lightgbm", "xgboost")
_FORECAST = _STUDY.partition("kind")[0] + 'horizon = "1 bar"\n[split]\nstrategy = "walk_forward"\nfolds = 2\n'
_REGRESSORS = [kind for kind in KINDS if kind not in ("logistic", "cubist", "custom", "column")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the built folder, such as dist/foldwise")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the PDFs and the window's pictures")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    window = folder / {"win32": "foldwise.exe", "darwin": "Foldwise.app/Contents/MacOS/foldwise"}.get(
        sys.platform, "foldwise"
    )
    commands = window.with_stem("foldwise-cli") if sys.platform == "win32" else window
    notices = (folder / "THIRD-PARTY-NOTICES.txt").read_text(encoding="utf-8")
    assert "PySide6" in notices and "GNU LESSER GENERAL PUBLIC LICENSE" in notices
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = (arguments.keep or Path(name)).resolve()
        scratch.mkdir(exist_ok=True)
        _write_sample(scratch)
        os.environ["FOLDWISE_HOME"] = str(scratch / "home")
        _check_commands(commands, scratch)
        _check_opening(window, scratch)
        _check_window(window, scratch / "window")
        if sys.platform == "linux":
            with _running(Path("openbox")):
                _check_stop(window, scratch)
    print("The bundle works.")


def _write_sample(scratch: Path) -> None:
    draws, lines = random.Random(0), ["date,symbol,close"]
    for symbol in ("AAA", "東京"):
        price = 100.0
        for day in range(500):
            price *= 1 + draws.gauss(0, 0.01)
            lines.append(f"{date(2020, 1, 1) + timedelta(day)},{symbol},{price:.4f}")
    (scratch / "prices.csv").write_text("\n".join(lines), encoding="utf-8")
    for name, study, kinds in (("quick", _STUDY, _QUICK), ("forecast", _FORECAST, _REGRESSORS)):
        (scratch / f"{name}.toml").write_text(study + "".join(f'[[models]]\nkind = "{kind}"\n' for kind in kinds))
    (scratch / "slow.toml").write_text(_STUDY + '[[models]]\nkind = "forest"\nparams = { n_estimators = 100000 }\n')
    (scratch / "cubist.toml").write_text(_STUDY + '[[models]]\nkind = "cubist"\n')
    (scratch / "home").mkdir()
    (scratch / "home" / "preferences.ini").write_text("[General]\nworkers=2\n")


def _check_commands(program: Path, scratch: Path) -> None:
    def run(*arguments: str, status: int = 0) -> str:
        done = subprocess.run([program, *arguments], cwd=scratch, capture_output=True, timeout=_PATIENCE_SECONDS)
        printed = (done.stdout + done.stderr).decode(errors="replace")
        assert done.returncode == status and "Traceback" not in printed, f"{arguments}: {printed}"
        return printed

    assert "AAA" in run("read", "prices.csv")
    assert "Verdict" in run("run", "quick.toml", "--out", "run", "--jobs", "2", "--pdf")
    run("run", "forecast.toml", "--out", "forecast", "--jobs", "2")
    for folder in ("run", "forecast"):
        assert ",failed," not in (scratch / folder / "scores.csv").read_text(encoding="utf-8").replace('"', "")
    _check_pdf(scratch / "run" / "report.pdf")
    run("script", "quick.toml", "--out", "script")
    run("holdout", "quick.toml", "--pick", "tree", "--out", "holdout", "--jobs", "2")
    run("predict", "quick.toml", "--pick", "tree", "--out", "final", "--jobs", "2")
    assert "Cubist" in run("run", "cubist.toml", "--out", "cubist", status=2)
    print("The commands work.")


def _check_opening(program: Path, scratch: Path) -> None:
    """The window starts its workers once it has read a file, so they show that it got so far."""
    with _running(program, scratch / "prices.csv") as window:
        _wait("two workers", lambda: len(_workers(window)) >= 2)
    print("The window opens a file, and no process outlives it.")


def _check_window(program: Path, folder: Path) -> None:
    folder.mkdir()
    # Started like this, as from the Start menu, it inherits no standard streams.
    detached = getattr(subprocess, "DETACHED_PROCESS", 0)
    status = subprocess.run([program, "--self-test", folder], creationflags=detached, check=False).returncode
    print(report := (folder / "self-test.txt").read_text(encoding="utf-8"), end="")
    assert status == 0 and (not detached or "without standard streams" in report)
    _check_pdf(folder / "window.pdf")


def _check_stop(program: Path, scratch: Path) -> None:
    with _running(program, scratch / "slow.toml") as window:
        _focus("slow")
        _wait("two workers", lambda: len(_workers(window)) == 2)
        workers = _workers(window)
        _wait("the workers to be ready", lambda: not any(worker.cpu_percent(1) for worker in workers))
        _xdotool("key", "ctrl+r")
        _wait("both workers to fit", lambda: all(worker.cpu_percent(1) for worker in workers))
        _xdotool("key", "ctrl+period")
        _wait("Stop to end them", lambda: not any(map(_is_alive, workers)))
        assert _is_alive(window)
    print("It runs on two workers, and stops.")


def _check_pdf(path: Path) -> None:
    content = path.read_bytes()
    assert content.startswith(b"%PDF") and content.rstrip().endswith(b"%%EOF") and b"SourceSans" in content


@contextmanager
def _running(program: Path, *arguments: Path) -> Iterator[psutil.Process]:
    process = psutil.Popen([program, *arguments])
    try:
        yield process
    finally:
        children = process.children(recursive=True)
        process.kill()
        process.wait()
    _wait("its processes to end with it", lambda: not any(map(_is_alive, children)))


def _workers(window: psutil.Process) -> list[psutil.Process]:
    assert _is_alive(window), "The window has closed."
    with suppress(psutil.Error):
        return [child for child in window.children() if {"--pipe", "--multiprocessing-fork"} & set(child.cmdline())]
    return []


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    return False


def _focus(title: str) -> None:
    found = _wait(f"a window called {title}", lambda: _xdotool("search", "--onlyvisible", "--name", title))
    _xdotool("windowactivate", "--sync", found.split()[0], "sleep", "1")


def _xdotool(*arguments: str) -> str:
    return subprocess.run(["xdotool", *arguments], capture_output=True, text=True, timeout=_PATIENCE_SECONDS).stdout


def _wait(what: str, found: Callable[[], T]) -> T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (result := found()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.3)
    return result


if __name__ == "__main__":
    main()
