"""The time of a run, before and during it, and what a cluster must have."""

from types import SimpleNamespace

import pytest

from engine.core.findings import UserError
from engine.models.build import specs_for
from engine.run.cluster import check_worker
from engine.run.completion import Completion
from engine.run.estimate import LONG_RUN_SECONDS, estimate_run
from engine.run.keys import installed_version
from main import main
from tests.building import plain, prepared_of, run, walks


def test_a_large_pooled_svm_is_known_to_be_long_and_the_offered_fixes_shorten_it():
    frame, models = walks(100, 2400), [{"kind": "ridge"}, {"kind": "svm", "scope": "pooled"}]
    prepared = prepared_of(frame, models=models)
    estimate = estimate_run(prepared, 2)
    assert 15 * 60 < estimate.seconds < 60 * 60 and "model is support vector machine" in estimate.advice
    assert [fix.label.split()[0] for fix in estimate.fixes] == ["Fit", "Remove"]
    for fix in estimate.fixes:
        shorter = estimate_run(prepared_of(frame, models=prepared.study.changed(fix.changes).models), 2)
        assert shorter.seconds < LONG_RUN_SECONDS and not shorter.advice


def test_a_split_that_tests_each_row_thousands_of_times_is_refused_before_any_fit():
    prepared = prepared_of(walks(rows=5000), split={"strategy": "combinatorial", "groups": 16, "test_groups": 6})
    for start in (estimate_run, run):
        with pytest.raises(UserError, match="8,008 folds would keep"):
            start(prepared)


def test_the_command_says_that_a_run_is_long_and_goes_on(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("engine.run.estimate.LONG_RUN_SECONDS", 0)
    plain(60).drop(columns="kind").to_csv(tmp_path / "t.csv", index=False)
    monkeypatch.setattr(
        "sys.argv", ["foldwise", "run", str(tmp_path / "t.csv"), "--target", "y", "--out", str(tmp_path)]
    )
    assert main() == 0 and (tmp_path / "leaderboard.csv").exists()
    assert "This run will take about" in capsys.readouterr().err


@pytest.mark.parametrize("forecast", [0.5, 4.0, 400.0])
def test_the_time_left_is_true_once_the_first_fits_have_finished(forecast):
    """Twenty fits of four seconds each, on two workers, whatever was forecast."""
    job = SimpleNamespace(spec=SimpleNamespace(name="net", traits=None), seconds=forecast, fits=1)
    now = 0.0
    completion = Completion([job] * 20, 0.0, lambda: now)
    with completion.working(2, lambda: None):
        for now in range(1, 39):
            for _ in range(2 * (now % 4 == 0)):
                completion.add(job, 4.0)
            share = completion.share_done
            if now >= 4:
                assert 0.5 < now * (1 - share) / share / (40 - now) < 2


def test_the_time_left_falls_while_one_long_fit_runs():
    job, now = SimpleNamespace(spec=SimpleNamespace(name="svm", traits=None), seconds=100.0, fits=1), 0.0
    completion = Completion([job], 0.0, lambda: now)
    with completion.working(4, lambda: None):
        now = 70.0
        assert completion.seconds_left == pytest.approx(30)


def test_an_encrypted_cluster_without_certificates_gets_a_sentence_before_any_connection(monkeypatch):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("it tried to connect"))
    with pytest.raises(UserError, match="no certificates"):
        run(prepared_of(walks()), cluster="tls://cluster.invalid:8786")


def test_a_worker_needs_each_models_library_at_the_same_version():
    prepared = prepared_of(plain(), models=[{"kind": "lightgbm", "name": "trees"}])
    specs = specs_for(prepared.study, prepared.labelled)
    same = {name: installed_version(name) for name in ("numpy", "scipy", "scikit-learn", "joblib", "lightgbm")}
    check_worker("w", same, ["lightgbm"], specs)
    with pytest.raises(UserError, match="lacks lightgbm, which the model 'trees' needs"):
        check_worker("w", same, [], specs)
    with pytest.raises(UserError, match=f"has lightgbm 1.0, and this machine has {same['lightgbm']}"):
        check_worker("w", same | {"lightgbm": "1.0"}, ["lightgbm"], specs)
