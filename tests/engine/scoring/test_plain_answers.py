"""Studies whose right verdict is plain."""

import numpy as np
import pandas as pd
import pytest

from engine.results.question import rows_left_out
from engine.scoring.dated_cases import are_separate_cases
from engine.study.study import Study
from engine.workflow.pipeline import evaluate, prepare
from tests.engine.commands.test_minimal_studies import loans


@pytest.fixture
def evaluated(tmp_path):
    def of(frame, time, target, **tables):
        frame.to_csv(tmp_path / "data.csv", index=False)
        data = {"path": str(tmp_path / "data.csv"), "time": time}
        return evaluate(prepare(Study.of({"data": data, "target": target, "models": [{"kind": "logistic"}], **tables})))

    return of


def wins(evaluation):
    return evaluation.verdict.models["logistic"].verdict == "beats_baseline"


def test_no_model_wins_a_barrier_on_white_noise(evaluated):
    frame = pd.DataFrame(
        {"day": pd.bdate_range("2020", periods=900), "price": np.random.default_rng(0).normal(100, 3, 900)}
    )
    target = {"column": "price", "kind": "barrier", "horizon": "5 bars", "take_profit": 0.03, "stop_loss": 0.03}
    assert not wins(evaluated(frame, "day", target))


@pytest.mark.parametrize(("customers", "separate"), [(1500, True), (30, False)])
def test_a_few_returning_customers_leave_dated_cases_their_verdict(evaluated, customers, separate):
    frame = loans(1500).assign(customer_id=np.random.default_rng(1).integers(0, customers, 1500))
    evaluation = evaluated(frame, "issued", {"column": "bad", "horizon": "30d"}, question="cases")
    assert (are_separate_cases(evaluation.results), wins(evaluation)) == (separate, separate)


def test_open_cases_count_as_left_out(evaluated):
    frame = loans().sort_values("issued", ignore_index=True)
    frame.loc[:19, "closed"] = pd.NaT
    evaluation = evaluated(frame, "issued", {"column": "bad", "known_at": "closed"})
    assert rows_left_out(evaluation.results) == "20 of 400 rows were left out."


def test_a_later_class_is_set_against_the_transitions(evaluated):
    steps = np.random.default_rng(0).random(600) < 0.3
    frame = pd.DataFrame({"day": pd.date_range("2020", periods=600), "sky": np.where(steps.cumsum() % 2, "wet", "dry")})
    evaluation = evaluated(frame, "day", {"column": "sky", "kind": "future_value", "horizon": "1 bar"})
    assert (evaluation.verdict.baseline, wins(evaluation)) == ("no_change", False)
