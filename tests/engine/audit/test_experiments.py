import numpy as np
import pytest

from engine.audit.experiments import compare_with_leaky_splits, no_signal_control, without_signal
from engine.run.runner import run_study
from engine.scoring.scores import score
from tests.building import plain, table_of, walks
from tests.leaks import planted_leaks, with_honest_signal
from tests.targets import prepared_for, with_columns

TABLE = table_of(walks(2, 800))
LAGS = {f"lag_{bars}": f"lag(price, {bars})" for bars in (0, 3, 6, 12, 24)}
SHUFFLED = {"strategy": "kfold", "shuffle": True}


def neighbours(table=TABLE, **options):
    return prepared_for(table, "price", "direction", "24h", LAGS, models=[{"kind": "knn"}], **options)


@pytest.mark.parametrize("split", [{}, SHUFFLED, {"strategy": "blocks", "blocks": 2, "train": "70%"}])
def test_shuffling_flatters_neighbours_on_a_random_walk(split):
    experiment = compare_with_leaky_splits(neighbours(split=split))
    assert list(experiment.skills) == ["Shuffled", "Unpurged", "Honest"]
    assert experiment.skills["Shuffled"]["knn"] > 0.1 > 0 > experiment.skills["Honest"]["knn"]


def test_the_honest_skill_is_the_studys_own():
    prepared = neighbours()
    assert compare_with_leaky_splits(prepared).skills["Honest"]["knn"] == score(run_study(prepared)).skill("knn")


def test_the_control_destroys_a_real_signal():
    table = table_of(with_honest_signal(0.2, 0, rows=500))
    has_label = with_columns(table, y=planted_leaks(table, "price", 1)["the later return"])
    for prepared in (
        prepared_for(table, features=["signal"]),
        prepared_for(has_label, "y", "as_is", features=["signal"]),
        prepared_for(table_of(plain(500)), "kind", features=["a", "b"]),
    ):
        experiment = no_signal_control(prepared)
        assert experiment.skills["Your data"]["ridge"] > 0.1 > 0.01 > experiment.skills["No signal"]["ridge"]
        assert "no model beats" in experiment.conclusion


def test_the_control_keeps_the_overlap_that_fools_a_shuffled_split():
    assert no_signal_control(neighbours(split=SHUFFLED)).skills["No signal"]["knn"] > 0.1
    labels = without_signal(prepared_for(TABLE, "price", "future_return", "24h")).labelled.labels[:600]
    assert np.corrcoef(labels[1:], labels[:-1])[0, 1] > 0.9


@pytest.mark.parametrize("experiment", [compare_with_leaky_splits, no_signal_control])
def test_the_holdouts_values_change_no_experiment(experiment):
    prepared = neighbours()
    changed = with_columns(TABLE, price=TABLE.frame["price"].where(prepared.plan.visible(len(TABLE)), -5.0))
    assert experiment(neighbours(changed)) == experiment(prepared)
