import subprocess
import sys

from engine.ledger.openings import holdout_status
from tests.benchmarks import soak
from tests.building import prepared_of, walks

RACE = """
import sys
from engine.ledger.openings import SecondLookError, record_opening
from tests.building import prepared_of, walks

prepared = prepared_of(walks(), holdout="15%", models=[{"kind": "ridge"}, {"kind": "linear"}])
print("ready", flush=True)
input()
try:
    record_opening(prepared, sys.argv[1], again=False)
except SecondLookError:
    sys.exit(2)
"""


def test_of_two_openings_at_once_exactly_one_is_let_through():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": soak.ROOT}
    racers = {pick: subprocess.Popen([sys.executable, "-c", RACE, pick], **pipes) for pick in ("ridge", "linear")}
    for racer in racers.values():
        racer.stdout.readline()
    for racer in racers.values():
        print(file=racer.stdin, flush=True)
    for racer in racers.values():
        racer.communicate()
    by_status = {racer.returncode: pick for pick, racer in racers.items()}
    prepared = prepared_of(walks(), holdout="15%")
    assert set(by_status) == {0, 2}
    assert [look.pick for look in holdout_status(prepared.table, prepared.study, prepared.plan).looks] == [by_status[0]]


def test_killing_a_run_and_an_opening_loses_nothing_that_had_finished(home):
    runs, openings = soak.kill_at_work([soak.start("run", 1000, home), soak.start("open", 2000, home)], delay=0.2)
    assert runs
    assert openings
    soak.check({"run": runs, "open": openings, "save": []}, home)
