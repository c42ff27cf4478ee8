import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.core.findings import UserError
from engine.core.progress import Progress, Stopped
from engine.ledger.database import export_records, import_records, ledger_path
from engine.ledger.history import past_runs, record_run, variant_count
from engine.ledger.openings import SecondLookError, holdout_status, record_opening
from engine.scoring.holdout import holdout_summary
from engine.workflow.holdout import open_holdout
from engine.workflow.pipeline import evaluate, up_to_date
from tests.building import plain, prepared_of, standardised, walks

TWO = [{"kind": "ridge"}, {"kind": "linear"}]
FIXTURE = Path(__file__).with_name("ledger-format-1.sqlite")


def sealed(frame, holdout="15%", **tables):
    return prepared_of(frame, holdout=holdout, **{"models": TWO} | tables)


def known(frame, **tables):
    prepared = sealed(frame, **tables)
    return holdout_status(prepared.table, prepared.study, prepared.plan)


def codes(findings):
    return [finding.code for finding in findings if finding.code.startswith(("holdout", "ledger"))]


def has_label(seed, rows=400):
    return walks(1, rows, seed=seed).assign(price=lambda frame: (frame["x"].shift() > 1) * 1.0, x=np.arange(rows) % 7)


PRICES = walks(3, 400)
SAME_DATA = {
    "reordered": PRICES.sample(frac=1, random_state=0),
    "rounded": PRICES.round({"price": 2}),
    "adjusted for a dividend": PRICES.assign(price=(PRICES["price"] * 0.97).round(4)),
    "a new column": PRICES.assign(more=1.0),
    "later rows": pd.concat([PRICES, walks(3, 30, seed=1, start="2020-01-17 16:00")]),
    "earlier rows": pd.concat([PRICES, walks(3, 300, seed=1, start="2019-01-01")]),
    "a few rows fewer": PRICES.sample(frac=0.95, random_state=0),
    "a new symbol": pd.concat([PRICES, walks(1, 400, seed=5).assign(symbol="A")]),
    "renamed symbols": PRICES.assign(symbol=PRICES["symbol"] + "-USD"),
    "one symbol alone": PRICES.query("symbol == 'S01'").drop(columns="symbol"),
    "another target": PRICES.assign(old=PRICES["price"], price=PRICES["x"] + 10),
}


@pytest.mark.parametrize("change", SAME_DATA)
def test_an_opening_follows_time_data(change):
    record_opening(sealed(PRICES), "ridge", again=False)
    assert known(SAME_DATA[change]).state == "opened"
    with pytest.raises(SecondLookError, match="already opened: for ridge"):
        record_opening(sealed(SAME_DATA[change]), "linear", again=False)


def test_an_opening_follows_a_plain_table():
    table = plain(3000)
    record_opening(sealed(table), "ridge", again=False)
    for same in (table[::-1], table.assign(more=1.0), pd.concat([table, plain(900, 1)]), table.round(7), table[:500]):
        assert known(same).state == "opened"
    assert known(plain(3000, seed=1)).state == "sealed"


def test_unrelated_data_with_the_same_dates_and_names_is_not_confused():
    for seed in range(12):
        for prepared in (sealed(walks(3, 400, seed=seed)), sealed(has_label(seed), kind="as_is")):
            assert holdout_status(prepared.table, prepared.study, prepared.plan).findings == ()
            record_opening(prepared, "ridge", again=False)
    assert known(has_label(3).assign(more=1.0), kind="as_is").state == "opened"


def test_the_same_pick_and_study_is_no_second_look_but_any_change_is():
    record_opening(sealed(PRICES), "ridge", again=False)
    record_opening(sealed(PRICES[::-1], {"start": "2020-01-15T04:00:00"}, metric="rmse"), "ridge", again=False)
    assert codes(known(PRICES).findings) == ["holdout_opened"]
    edited = PRICES.assign(x=PRICES["x"].abs() ** 2)
    for changed in (
        sealed(PRICES, seed=1),
        sealed(PRICES, "10%"),
        sealed(PRICES, features={"x": "-x"}),
        sealed(edited),
    ):
        with pytest.raises(SecondLookError):
            record_opening(changed, "ridge", again=False)
    assert len(known(PRICES).looks) == 1


def test_a_second_look_is_in_every_later_run_and_report():
    prepared = sealed(PRICES)
    before = evaluate(prepared)
    record_opening(prepared, "ridge", again=False)
    record_opening(prepared, "linear", again=True)
    assert codes(up_to_date(before, prepared.table).results.findings) == ["holdout_reused"]
    for later in (prepared, sealed(PRICES, seed=3), sealed(PRICES, "none")):
        [finding] = [each for each in evaluate(later).results.findings if each.code == "holdout_reused"]
        assert "for ridge" in finding.message
        assert "then for linear" in finding.message


def test_later_rows_can_be_a_fresh_holdout():
    longer = walks(1, 500)
    record_run(first := sealed(longer[:400]))
    record_opening(first, "ridge", again=False)
    [fix] = known(longer, holdout="30%").findings[0].fixes
    fresh = known(longer, holdout={"start": fix.changes["holdout.start"]})
    assert (fix.label, fresh.state, codes(fresh.findings)) == (
        "Seal the 100 newer bars instead",
        "sealed",
        ["holdout_opened"],
    )


@pytest.mark.parametrize("frame", [PRICES, plain(3000), plain(400).round()], ids=["time", "plain", "many alike"])
def test_a_run_over_a_sealed_holdout_has_seen_it(frame):
    record_run(sealed(frame))
    assert known(frame).findings == ()
    record_run(sealed(frame, "none"))
    [finding] = known(frame).findings
    assert (known(frame).state, finding.code) == ("sealed", "holdout_reused")
    assert "earlier runs already scored" in finding.message


@pytest.mark.parametrize(("frame", "columns"), [(PRICES, ["price", "x"]), (plain(300), ["y"])], ids=["time", "plain"])
def test_values_in_a_sealed_holdout_change_no_score_verdict_or_finding(frame, columns):
    prepared = sealed(frame, trading={})
    altered = frame.copy()
    altered.loc[prepared.table.row_numbers[prepared.plan.holdout_rows] - 1, columns] *= -1000
    first, second = evaluate(prepared), evaluate(sealed(altered, trading={}))
    assert first.results.findings == second.results.findings
    assert first.verdict == second.verdict
    assert first.results.info.data_hash != second.results.info.data_hash


def test_the_history_counts_distinct_variants_over_all_runs():
    assert evaluate(sealed(PRICES)).verdict.variants == 2
    renamed = [{"kind": "ridge", "name": "mine"}]
    assert evaluate(sealed(PRICES[::-1].assign(more=1.0), models=renamed, metric="rmse")).verdict.variants == 2
    latest = evaluate(prepared := sealed(PRICES, horizon="2 bars"))
    assert latest.verdict.variants == 4
    runs = past_runs(prepared.table)
    assert [len(run.leaderboard) for run in runs] == [2, 1, 2]
    assert (runs[0].study, runs[0].headline) == (prepared.study, latest.verdict.headline)
    assert runs[0].leaderboard[0].skill == latest.verdict.models[latest.verdict.best].skill
    assert variant_count(sealed(walks(3, 400, seed=1)).table) == 0


def test_the_final_score_is_a_refit_on_everything_before_the_holdout():
    from sklearn.linear_model import Ridge

    prepared = sealed(walks(1, 400))
    evaluation = evaluate(prepared)
    holdout = open_holdout(prepared, evaluation, "ridge")
    x, y = prepared.labelled.features, prepared.labelled.labels
    predicted = standardised(Ridge()).fit(x[:339], y[:339]).predict(x[340:399])
    guesses = [model.predicted[-59:] for model in holdout.models if model.is_baseline]
    np.testing.assert_allclose(holdout.model("train_mean").predicted[-59:], y[:339].mean())
    best = min(np.mean((y[340:399] - guess) ** 2) for guess in guesses)
    summary = holdout_summary(evaluation, holdout)
    assert summary.final.skill == pytest.approx(1 - np.mean((y[340:399] - predicted) ** 2) / best)
    # The two seasonal baselines mean nothing for a return, and are not listed.
    assert summary.table["role"].value_counts().to_dict() == {"pick": 1, "hindsight": 1, "baseline": len(guesses) - 2}
    assert list(summary.ageing.columns) == ["1", "2", "3", "4", "5", "final"]
    assert summary.ageing.loc["ridge", "final"] == pytest.approx(summary.final.skill)


def test_a_stopped_opening_counts_and_resumes():
    prepared = sealed(PRICES)
    evaluation = evaluate(prepared)
    progress = Progress(lambda *_: progress.stop())
    with pytest.raises(Stopped):
        open_holdout(prepared, evaluation, "ridge", progress=progress)
    assert known(PRICES).state == "opened"
    assert codes(open_holdout(prepared, evaluation, "ridge").findings) == ["holdout_opened"]


def flip_a_bit_of_the_pick(content):
    with closing(sqlite3.connect(ledger_path())) as connection:
        [(body,)] = connection.execute("select body from entries where kind = 'opening'")
    return content.replace(body, body[:40] + bytes([body[40] ^ 1]) + body[41:])


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: b"not a database" * 100,
        lambda content: content[: len(content) // 2],
        lambda content: content[:4096] + bytes(len(content) - 4096),
        lambda content: content.replace(b"opening", b"openinG"),
        flip_a_bit_of_the_pick,
    ],
)
def test_a_damaged_ledger_is_never_read_as_sealed(damage, home):
    record_opening(prepared := sealed(PRICES), "ridge", again=False)
    ledger_path().write_bytes(damaged := damage(ledger_path().read_bytes()))
    assert known(PRICES).state == "damaged"
    assert codes(evaluate(prepared).results.findings) == ["ledger_damaged"]
    with pytest.raises(SecondLookError, match="damaged"):
        record_opening(prepared, "linear", again=False)
    assert ledger_path().read_bytes() == damaged
    record_opening(prepared, "linear", again=True)
    assert sorted(codes(known(PRICES).findings)) == ["holdout_opened", "ledger_damaged"]
    assert [kept.read_bytes() for kept in home.glob("ledger-damaged-*")] == [damaged]


def test_a_newer_ledger_is_refused_and_left_alone():
    record_run(prepared := sealed(PRICES))
    with closing(sqlite3.connect(ledger_path())) as connection:
        connection.execute("pragma user_version = 99")
    assert known(PRICES).state == "damaged"
    with pytest.raises(UserError, match="newer Foldwise"):
        record_opening(prepared, "ridge", again=True)


def test_records_travel_with_their_data_alone(tmp_path, monkeypatch):
    other = walks(1, 300, seed=9)
    for frame in (PRICES, other):
        record_run(sealed(frame))
        record_opening(sealed(frame), "ridge", again=False)
    text = export_records(sealed(PRICES).table)
    monkeypatch.setenv("FOLDWISE_HOME", str(tmp_path))
    import_records(text)
    import_records(text)
    assert (len(known(PRICES).looks), variant_count(sealed(PRICES).table), known(other).state) == (1, 2, "sealed")
    with pytest.raises(UserError, match="damaged"):
        import_records(text[:-5])


def fixture_frames():
    """Made by arithmetic alone, so that no library release can change them."""
    steps = np.arange(200)
    prices = walks(1, 200).assign(price=100.0 + steps * steps % 83, x=steps * 7.0 % 13)
    return prices, pd.DataFrame({"a": steps * 1.5, "b": steps % 11, "y": steps * steps % 83, "c": ["u", "v"] * 100})


def test_a_ledger_of_format_1_still_opens():
    shutil.copy(FIXTURE, ledger_path())
    for frame in fixture_frames():
        prepared = sealed(frame.assign(more=1.0))
        record = holdout_status(prepared.table, prepared.study, prepared.plan)
        assert (record.state, record.free_picks) == ("opened", ("ridge",))
        assert [len(run.leaderboard) for run in past_runs(prepared.table)] == [2]
        record_run(replace(prepared, study=prepared.study.changed({"models.1": None})))
        assert variant_count(prepared.table) == 2
