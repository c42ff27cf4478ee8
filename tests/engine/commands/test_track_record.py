import shutil

import numpy as np
import pandas as pd
import pytest

from engine.ledger.database import ledger_path
from engine.run import pool
from engine.scoring.track_record import Losses, sequential_test, track_record
from engine.storage.saved import SavedStudy, load_work, save_work
from engine.workflow.holdout import open_holdout
from engine.workflow.pipeline import evaluate
from main import main
from tests.building import plain, walks
from tests.engine.export.studies import read
from tests.engine.ledger.test_ledger import FIXTURE, fixture_frames, sealed

SERIES = """
data = { path = "data.csv", time = "time", symbol = "symbol" }
target = { column = "price", kind = "future_return", horizon = "2 bars" }
features = { x = "x" }
trading = { cost_bps = 5 }
models = [{ kind = "ridge" }]
"""
PLAIN = """
data = { path = "data.csv" }
target = { column = "y", kind = "as_is" }
features = { a = "a", b = "b" }
models = [{ kind = "ridge" }]
"""
CASES = PLAIN.replace('" }', '", time = "day" }', 1).replace('is" }', 'is", known_at = "closed" }')


@pytest.fixture
def foldwise(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "shut_down", lambda: None)

    def command(name, study, frame, *arguments, pick="ridge"):
        frame.to_csv(tmp_path / "data.csv", index=False)
        (tmp_path / "study.toml").write_text(study)
        assert (
            main([name, str(tmp_path / "study.toml"), "--pick", pick, "--out", str(tmp_path / "out"), *arguments]) == 0
        )
        return read(tmp_path / "out" / ("forecast.csv" if name == "predict" else "predictions.csv"))

    return command


def part(predictions, name, model="ridge"):
    return predictions[(predictions["part"] == name) & (predictions["model"] == model)].reset_index(drop=True)


def test_later_rows_are_live_and_leave_the_holdout_as_it_was(foldwise, tmp_path, capsys):
    prices = walks(3, 400).sort_values("time", kind="stable", ignore_index=True)
    prices = prices[(prices["symbol"] != "S02") | (prices.index >= 1000)].reset_index(drop=True)
    prices.to_csv(tmp_path / "longest.csv", index=False)
    first, trades = foldwise("holdout", SERIES, prices[:500]), read(tmp_path / "out/trading_summary.csv")
    final = foldwise("predict", SERIES, prices[:500], "--data", str(tmp_path / "longest.csv"))
    assert "Track record" not in capsys.readouterr().out
    for rows in (560, len(prices)):
        later = foldwise("holdout", SERIES, prices[:rows])
        pd.testing.assert_frame_equal(later[later["part"] != "live"].reset_index(drop=True), first)
        live = part(later, "live")
        assert sorted(live["row"]) == list(prices[500:rows].query("symbol != 'S02'").index[:-4] + 1)
        np.testing.assert_allclose(live["predicted"], final["predicted"][live["row"] - 1])
        assert "holdout_reused" not in set(read(tmp_path / "out/findings.csv")["code"])
        assert f"On {len(live)} live rows" in capsys.readouterr().out
        again = read(tmp_path / "out/trading_summary.csv")
        pd.testing.assert_frame_equal(*(each[each["part"] == "holdout"] for each in (again, trades)))


@pytest.mark.parametrize(("sign", "standing"), [(1, "In line with validation"), (-1, "Worse than in validation")])
def test_a_plain_table_has_a_track_record(foldwise, capsys, sign, standing):
    rows = plain(600)
    rows.loc[400:, "y"] *= sign
    first, later = foldwise("holdout", PLAIN, rows[:400]), foldwise("holdout", PLAIN, rows)
    pd.testing.assert_frame_equal(part(later, "holdout"), part(first, "holdout"))
    assert list(part(later, "live")["row"]) == list(range(401, 601))
    assert f"Track record: {standing}" in capsys.readouterr().out


def test_several_horizons_have_a_holdout_and_live_rows(foldwise, capsys):
    study = SERIES.replace(
        '"future_return", horizon = "2 bars"', '"future_value", horizon = ["1 bar", "3 bars", "40 bars"]'
    )
    study, prices = study.replace("trading = { cost_bps = 5 }", ""), walks(2, 260).sort_values("time")
    first, later = foldwise("holdout", study, prices[:480]), foldwise("holdout", study, prices)
    assert set(part(first, "holdout")["horizon"]) == {"1 bar", "3 bars"}
    pd.testing.assert_frame_equal(part(later, "holdout"), part(first, "holdout"))
    assert part(later, "live")["horizon"].value_counts().to_dict() == {"1 bar": 38, "3 bars": 34}
    assert "On 38 live rows" in capsys.readouterr().out


def test_the_threshold_is_recorded_with_the_pick(foldwise, tmp_path):
    study = PLAIN.replace('"y"', '"kind", positive = "high"') + "decision = { threshold = 0.3 }"
    foldwise("holdout", study, plain())
    foldwise("holdout", study.replace("0.3", "0.6"), plain())
    findings = read(tmp_path / "out/findings.csv").set_index("code")["message"]
    assert "flag high above a probability of 0.3." in findings["holdout_opened"]


def test_cases_that_closed_later_do_not_join_the_holdout(foldwise):
    days = pd.Series(pd.date_range("2020-01-01", periods=200).repeat(3))
    loans = plain(600).assign(day=days, closed=days + pd.Timedelta(days=10))
    then = loans[:450].copy()
    then.loc[then["closed"] > then["day"].max(), ["y", "closed"]] = None
    first, later = foldwise("holdout", CASES, then), foldwise("holdout", CASES, loans)
    pd.testing.assert_frame_equal(part(later, "holdout"), part(first, "holdout"))
    assert list(part(later, "live")["row"]) == list(range(451, 601))


@pytest.mark.parametrize(
    ("study", "frame", "pick"), [(SERIES, walks(2, 300), "no_change"), (PLAIN, plain(300), "train_mean")], ids=range(2)
)
def test_a_baseline_can_be_the_pick(foldwise, capsys, study, frame, pick):
    frame = frame.sort_values("time") if "time" in frame else frame
    foldwise("holdout", study, frame[:-60], pick=pick)
    words = {"no_change": "‘no change’", "train_mean": "‘training mean’"}[pick]
    assert f"On the holdout, {words}" in capsys.readouterr().out
    assert len(part(foldwise("holdout", study, frame, pick=pick), "live", pick)) >= 56
    assert "Track record" in capsys.readouterr().out


def test_a_holdout_in_a_ledger_of_format_1_gets_a_track_record_that_can_be_saved(tmp_path):
    shutil.copy(FIXTURE, ledger_path())
    for frame in fixture_frames():
        more = frame[:20].assign(time=walks(1, 220)["time"][200:].to_numpy()) if "time" in frame else frame[:20]
        prepared = sealed(pd.concat([frame, more.assign(a=0.1) if "a" in frame else more]))
        evaluation = evaluate(prepared)
        holdout = open_holdout(prepared, evaluation, "ridge")
        assert holdout.live.tested.row_number.min() == 201
        save_work(SavedStudy(prepared.study, evaluation.results, holdout), tmp_path / "saved.toml")
        reopened = load_work(tmp_path / "saved.toml").holdout
        assert track_record(evaluation, reopened).detail == track_record(evaluation, holdout).detail


def standings(seed, keeps_working):
    draws = np.random.default_rng(seed)
    signal, other, noise = draws.normal(size=1220), draws.normal(size=1220), draws.standard_t(4, 1220)
    outcome = np.where((np.arange(1220) < 500) | keeps_working, signal, other) + noise
    pick, baseline = np.square(outcome - signal), np.square(outcome)
    before = Losses(pick[:500], baseline[:500])
    return [sequential_test(before, Losses(pick[500:end], baseline[500:end]))[0] for end in range(520, 1221, 20)]


def test_three_years_of_monthly_looks_raise_few_false_alarms_and_find_a_broken_model():
    sound, broken = ([standings(seed, works) for seed in range(100)] for works in (True, False))
    assert sum("worse" in looks for looks in sound) <= 5
    assert sum(looks[-1] == "in_line" for looks in sound) >= 50
    assert sum(looks[11] == "worse" for looks in broken) >= 90
    assert sum("in_line" in looks for looks in broken) <= 5
