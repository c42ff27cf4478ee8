"""Rows with clock times, of which a few coincide by chance."""

import numpy as np
import pandas as pd
import pytest

from engine.core.findings import UserError
from engine.study.data import DataSettings
from engine.workflow.pipeline import prepare_file

DRAWS = np.random.default_rng(0)
TIMES = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.sort(DRAWS.integers(0, 100 * 1440, 3000)), unit="min")
AMOUNTS = DRAWS.integers(1, 99, 3000)


@pytest.fixture
def opened(tmp_path):
    def prepare(columns, **answers):
        pd.DataFrame(columns).to_csv(path := tmp_path / "data.csv", index=False)
        return prepare_file(DataSettings(path=str(path)), None, answers)

    return prepare


@pytest.mark.parametrize("others", [{}, {"order_id": np.arange(3000) + 500}])
def test_order_lines_are_summed_by_day(opened, others):
    table = opened({"time": TIMES, "sales": AMOUNTS} | others).table
    expected = pd.Series(AMOUNTS, TIMES).resample("D").sum()
    assert TIMES.has_duplicates and len(table) >= 98
    assert table.frame["sales"].tolist() == expected[table.time.astype("M8[us]")].tolist()


def test_loans_are_all_kept(opened):
    table = opened({"time": TIMES, "income": AMOUNTS, "default": AMOUNTS % 2}, horizon="1d").table
    assert table.dated_cases and len(table) == 3000


def test_ticks_still_ask_unless_they_are_said_to_be_cases(opened):
    ticks = {"time": TIMES, "price": AMOUNTS}
    with pytest.raises(UserError, match="repeated with different values"):
        opened(ticks)
    assert len(opened(ticks, question="cases", horizon="0d").table) == 3000
