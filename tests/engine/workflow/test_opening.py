"""What Open and Run choose for a file, and what happens to the study when its data changes."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import main
from engine.core.findings import UserError
from engine.features.questions import question_of, question_sentence
from engine.study.data import DataSettings
from engine.study.toml import load_study
from engine.workflow.open_study import OpenStudy
from engine.workflow.stages import Draft
from tests import tables
from tests.building import walks


def opened(path, **data):
    return caught_up(OpenStudy(Draft(DataSettings(path=str(path), **data), fresh_data=True, guess_roles=True)))


def caught_up(study, changes=None):
    if changes:
        study.draft = study.draft.changed(changes, guess_roles=False)
    with suppress(UserError):
        study.catch_up()
    return study


def choice(study):
    """The question's sentence, or the column that is offered first where Open asks."""
    error = study.stage_error
    if error and error.key == "target.column":
        return f"asks: {error.fixes[0].changes['target.column']}"
    assert error is None or error.key == "target.horizon"
    return question_sentence(study.study, study.table.symbols, study.table.spacing) + "; asks when" * bool(error)


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (tables.passengers, "Predicting Survived for each row"),
        (tables.stores, "Forecasting Weekly_Sales 1 to 13 weeks ahead, for 12 series"),
        (tables.loans, "Predicting default for each row; asks when"),
        (tables.flights, "asks: dep_delay"),
        (tables.subscribers, "Predicting Churn for each row"),
        (tables.sign_ups, "Predicting churned for each row; asks when"),
        (tables.houses, "Predicting SalePrice for each row"),
        (tables.house_sales, "asks: price"),
        (tables.order_lines, "Forecasting Sales 1 to 7 days ahead"),
        (tables.accounts, "asks: assets"),
        (tables.diamonds, "asks: price"),
        (tables.steps, "Forecasting y 1 to 3 steps ahead, for 6 series"),
    ],
)
def test_common_tables_open_on_what_an_analyst_would_choose(make, expected, tmp_path):
    assert choice(opened(tables.written(make, tmp_path))) == expected


def day(column, of=""):
    return f"Predicting the return of {column} over 1 trading day{of and ', for ' + of}"


REAL_FILES = {
    "data/aapl_daily.csv": day("Adj Close"),
    "data/aapl_prepared.csv": "Predicting signal; asks when",
    "data/crypto_hourly_2019.csv": "Predicting the return of price_usd over 1 hour, for 12 symbols",
    "data/dow_daily.csv.gz": day("Close", "31 symbols"),
    "data/energy_daily.csv": day("Price", "3 symbols"),
    "data/mtcars.csv": "asks: mpg",
    "data/retail_monthly.csv.gz": "Forecasting Turnover 1 to 12 months ahead, for 152 series",
    "data/us_macro_monthly.csv": "Predicting the return of close over 1 month",
    "files/airquality_uci_semicolon.csv": "asks: CO(GT)",
    "files/binance_klines_ms_headerless.csv": "Predicting the return of column_5 over 1 minute",
    "files/cryptodatadownload_btc_daily.csv": day("close", "BTC/USDT"),
    "files/csi300_leading_zero_code.csv": day("close", "000300"),
    "files/ecb_eurofxref_hist.csv": "asks: USD",
    "files/famafrench_monthly_and_annual.CSV": "asks: Mkt-RF",
    "files/fred_dgs10_dot_missing.csv": "Forecasting DGS10 1 to 5 days ahead",
    "files/fredmd_transform_row.csv": "asks: RPI",
    "files/investing_btc_en.csv": day("Price"),
    "files/investing_ibovespa_ptbr.csv": day("Último"),
    "files/metatrader5_eurusd_h1_tab.csv": "Predicting the return of <CLOSE> over 1 hour",
    "files/metatrader_utf16_headerless.csv": day("column_5"),
    "files/montreal_bikes_cp1252.csv": "asks: Berri 1",
    "files/nasdaq_aapl_dollars.csv": day("Close/Last"),
    "files/netease_moutai_gbk.csv": day("收盘价", "600519"),
    "files/seoul_bikes_date_plus_hour_cp1252.csv": "Forecasting y 1 to 24 hours ahead",
    "files/uci_dow_jones_index.data": "Predicting the return of close over 1 week, for 30 symbols",
    "files/wide_one_column_per_symbol.csv": day("value", "20 symbols"),
    "files/worldbank_wide_years.csv": "Forecasting value 1 to 3 years ahead, for 231 series",
    "files/yfinance_multi_ticker.csv": day("Adj Close", "5 symbols"),
    "files/yfinance_single_3row_header.csv": day("Close", "BTC-USD"),
}


def test_real_files_open_on_what_an_analyst_would_choose(shared):
    assert {name: choice(opened(shared / name, duplicates="last")) for name in REAL_FILES} == REAL_FILES


def test_a_decimal_date_is_not_offered(tmp_path):
    months, draws = np.arange(360), np.random.default_rng(0)
    columns = [1990 + months // 12, months % 12 + 1, 1990 + (months + 0.5) / 12, 350 + draws.random(360).cumsum()]
    pd.DataFrame(dict(enumerate(columns))).round(4).to_csv(tmp_path / "a.csv", header=False, index=False)
    assert choice(opened(tmp_path / "a.csv")) == "Forecasting column_4 1 to 12 months ahead"


def test_a_forward_return_called_y_waits_for_its_horizon(tmp_path):
    frame = walks().drop(columns="symbol")
    frame.assign(y=frame["price"].shift(-5) / frame["price"] - 1).to_csv(tmp_path / "a.csv", index=False)
    study = opened(tmp_path / "a.csv")
    assert choice(study) == "Predicting y; asks when"
    assert caught_up(study, {"target.horizon": "5 bars"}).prepared.study.features["value"] == "delayed(y, '5 bars')"


def test_no_row_of_loans_or_order_lines_is_discarded(tmp_path):
    loans = opened(tables.written(tables.loans, tmp_path))
    assert (len(loans.table), list(loans.study.features)) == (
        3000,
        ["day_of_week", "amount", "grade", "zip_code", "income"],
    )
    path = tables.written(tables.order_lines, tmp_path)
    assert opened(path).table.frame["Sales"].sum() == pytest.approx(pd.read_csv(path)["Sales"].sum())


def test_many_or_short_series_are_pooled_and_seasons_line_up_with_the_forecast(tmp_path):
    assert {model.scope for model in opened(tables.written(tables.stores, tmp_path)).study.models} == {"pooled"}
    frame = pd.DataFrame(
        {"date": pd.date_range("2020-01-01", periods=210), "orders": np.tile(np.arange(1, 8) ** 2, 30)}
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    labelled = opened(tmp_path / "a.csv").labelled
    season = labelled.features[:, labelled.feature_names.index("season_7")]
    np.testing.assert_array_equal(season[labelled.usable], labelled.labels[labelled.usable])


def test_another_file_changes_neither_the_target_nor_the_models(tmp_path):
    for name in ("price", "close"):
        walks().rename(columns={"price": name}).to_csv(tmp_path / f"{name}.csv", index=False)
    study = caught_up(opened(tmp_path / "price.csv"), {"models": [{"kind": "tree"}], "target.horizon": "3h"})
    before = study.study
    caught_up(study, {"data.path": str(tmp_path / "close.csv")})
    assert (study.study.target, study.study.models, choice(study)) == (before.target, before.models, "asks: close")
    after = caught_up(study, study.stage_error.fixes[0].changes).prepared.study
    assert (after.target.column, after.target.horizon, after.models) == ("close", "3h", before.models)


def test_the_question_follows_the_time_column_and_keeps_the_users_models(tmp_path):
    walks().drop(columns="symbol").to_csv(tmp_path / "a.csv", index=False)
    study = caught_up(opened(tmp_path / "a.csv"), {"models": [{"kind": "tree"}]})
    for time, question in ((None, "cases"), ("time", "price")):
        now = caught_up(study, {"data.time": time, "data.time_parts": None}).prepared.study
        assert (question_of(now), now.target.column, now.models[0].kind) == (question, "price", "tree")


def test_the_command_asks_with_its_options_and_writes_a_study_that_repeats_the_run(tmp_path, capsys, monkeypatch):
    # Starting the workers anew for each command would take most of the time.
    monkeypatch.setattr("engine.run.pool.shut_down", lambda: None)
    monkeypatch.setattr("engine.run.pool.warm_up", lambda *_: None)

    def run(path, out, *options):
        return main.main(["run", str(path), "--out", str(tmp_path / out), "--jobs", "1", *options])

    houses = tables.written(tables.house_sales, tmp_path)
    assert run(houses, "first") == 2
    assert '--target "price"' in capsys.readouterr().err
    assert run(houses, "first", "--target", "price") == 2
    assert "--horizon" in capsys.readouterr().err
    assert not (tmp_path / "first").exists()
    assert run(houses, "first", "--target", "price", "--horizon", "0d") == 0
    assert load_study(tmp_path / "first/study.toml").question == "cases"
    assert run(tmp_path / "first/study.toml", "again") == 0
    first, again = ((tmp_path / out / "predictions.csv").read_bytes() for out in ("first", "again"))
    assert first == again
