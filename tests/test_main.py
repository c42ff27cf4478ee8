"""The commands, as real processes where that matters."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
import tomli_w

from engine.run.store import Store
from main import main
from tests.building import walks
from tests.estimators import MOODY, moody, wait_until

ROOT = Path(__file__).parents[1]


def write_study(folder, models=({"kind": "ridge"},)):
    walks(2).to_csv(folder / "prices.csv", index=False)
    study = {
        "data": {"path": "prices.csv", "time": "time", "symbol": "symbol"},
        "target": {"column": "price", "kind": "future_return", "horizon": "1h"},
        "models": list(models),
    }
    (folder / "study.toml").write_text(tomli_w.dumps(study))
    return str(folder / "study.toml")


def start(*arguments, **options):
    command = [sys.executable, ROOT / "main.py", *arguments]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (None, "prices.csv"),
        (b"", "empty"),
        (bytes(range(256)) * 20, "binary|not a t"),
        (b"time,symbol,price\n2020-01-01,A,x\n2020-01-02,A,y\n", "numbers"),
        (b"time,symbol,price\n" + b"".join(b"2020-01-13 %02d:00,A,%d\n" % (n, n + 1) for n in range(9)), "rows|bars"),
    ],
    ids=["missing", "empty", "binary", "no numbers", "too few rows"],
)
def test_bad_data_gets_a_sentence_and_status_2(tmp_path, capsys, contents, words):
    study = write_study(tmp_path)
    (tmp_path / "prices.csv").unlink()
    if contents is not None:
        (tmp_path / "prices.csv").write_bytes(contents)
    assert main(["run", study, "--out", str(tmp_path / "out")]) == 2
    said = capsys.readouterr().err
    assert any(word in said for word in words.split("|")), said


def test_a_model_that_fails_widely_is_called_failed_with_its_reason(tmp_path, capsys):
    study = write_study(tmp_path, [{"kind": "ridge"}, moody("raise")])
    assert main(["run", study, "--out", str(tmp_path / "out"), "--trust", MOODY]) == 0
    said = capsys.readouterr().out
    assert next(line for line in said.splitlines() if line.startswith("moody")).split()[1] == "Failed"
    assert "moody failed too often to be ranked" in said and "no luck today" in said


@pytest.mark.skipif(os.name == "nt", reason="signals")
@pytest.mark.parametrize("sent", ["SIGINT", "SIGKILL"])
def test_an_interrupted_command_leaves_no_worker_and_keeps_its_fits(tmp_path, sent):
    (busy := tmp_path / "busy").mkdir()
    study = write_study(tmp_path, [{"kind": "ridge"}, moody("600", marker=busy)])
    command = start("run", study, "--out", tmp_path / "out", "--trust", MOODY, start_new_session=True)
    wait_until(lambda: any(busy.iterdir()) and Store().size)
    children = command.children(recursive=True)
    if sent == "SIGINT":
        os.killpg(command.pid, signal.SIGINT)
        said = command.communicate(timeout=60)[1]
        assert (command.returncode, "resumes" in said, "Traceback" in said) == (130, True, False)
    else:
        command.kill()
        command.communicate(timeout=60)
    wait_until(lambda: all(map(is_gone, children)))
    assert Store().size


def test_two_commands_at_once_both_finish_alike(tmp_path):
    study = write_study(tmp_path)
    commands = [start("run", study, "--out", tmp_path / name) for name in "ab"]
    assert [(command.communicate()[1], command.returncode) for command in commands] == [("", 0)] * 2
    pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / name / "predictions.csv") for name in "ab"))


def test_the_main_job_opens_no_network_connection(tmp_path):
    """Every Python process of the job, workers included, notes each use of a socket."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        f"log = open({str(tmp_path / 'log')!r}, 'a', buffering=1)\n"
        "print('started', file=log)\n"
        "uses = ('socket.connect', 'socket.sendto', 'socket.getaddrinfo', 'socket.gethostbyname')\n"
        "sys.addaudithook(lambda event, _: event in uses and print(event, file=log))\n"
    )
    job = (
        "import os, sys\n"
        "from gui import app\n"
        "from main import main\n"
        "from tests.gui.driving import click_run, open_file\n"
        "window = app.start()\n"
        "open_file(window, 'prices.csv')\n"
        "click_run(window)\n"
        "assert window.document.evaluation.verdict\n"
        "status = main(['run', 'study.toml', '--out', 'out', '--pdf'])\n"
        "assert 'PySide6.QtNetwork' not in sys.modules\n"
        "os._exit(status)\n"
    )
    write_study(tmp_path)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    subprocess.run([sys.executable, "-c", job], cwd=tmp_path, env=environment, check=True, capture_output=True)
    events = (tmp_path / "log").read_text().split()
    assert len(events) >= 3
    assert set(events) == {"started"}


@pytest.mark.skipif("UV" not in os.environ, reason="needs uv, which names itself when it runs the tests")
def test_the_wheel_adds_one_name_and_runs_outside_the_checkout(tmp_path):
    uv, site = os.environ["UV"], tmp_path / "site"
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([uv, "pip", "install", "--quiet", "--no-deps", "--target", site, wheel], check=True)
    names = {path.name.split("-")[0] for path in site.iterdir()}
    assert names - {"bin", ".lock"} == {"foldwise"}
    job = (
        f"import sys; sys.path[:] = [{str(site)!r}, *(folder for folder in sys.path if folder != {str(ROOT)!r})]\n"
        "import foldwise; sys.exit(foldwise.launch())"
    )
    arguments = ["run", write_study(tmp_path), "--out", "out", "--pdf"]
    subprocess.run([sys.executable, "-c", job, *arguments], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "out/report.pdf").stat().st_size
    assert (site / "foldwise/docs/splits.md").exists()
