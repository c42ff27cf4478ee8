import bz2
import gzip
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from engine.core.lengths import time_text
from engine.core.progress import Progress
from engine.data.base import limits
from engine.data.build import build_table
from engine.data.files.text import ENCODINGS
from engine.data.reader import read
from engine.data.time_axis import column_times
from engine.storage.bundle import load_bundle, save_bundle
from engine.storage.saved import SavedStudy
from engine.study.study import Study
from tests.reading import assert_same, mended, reading_of, refusal_of, rows_of, saved, table_of, times_of

DAYS = pd.DataFrame({"date": [f"2022-01-{day:02}" for day in range(3, 9)], "close": np.arange(6) + 1.125, "n": 7.0})
ROWS = list(DAYS.itertuples(index=False, name=None))
BY_DATE = DAYS.set_index("date")


@pytest.mark.parametrize(
    "text",
    [
        *(DAYS.to_json(orient=orient) for orient in ("records", "columns", "split", "index", "values")),
        *(BY_DATE.to_json(orient=orient) for orient in ("columns", "split", "index", "table")),
        DAYS.to_json(orient="records", lines=True),
        json.dumps(DAYS.to_dict("list")),
        json.dumps({"about": {"symbol": "X"}, "daily": BY_DATE.astype(str).to_dict("index")}),
        "\ufeff" + json.dumps({"ok": True, "result": {"rows": DAYS.assign(tags=[[1]] * 6).to_dict("records")}}),
    ],
)
def test_json_tables(text):
    assert rows_of(reading_of(text)) == ROWS


@pytest.mark.parametrize("version", [114, 118])
def test_stata(tmp_path, version):
    DAYS.astype({"date": "M8[s]"}).to_stata(
        tmp_path / "a.dta", write_index=False, version=version, convert_dates={"date": "td"}
    )
    assert rows_of(reading_of(tmp_path / "a.dta")) == ROWS
    assert "Stata" in str(refusal_of((tmp_path / "a.dta").read_bytes()[:200]))


def test_arff():
    head = "% a, b, c\n\n@RELATION r\n@attribute maker {a,'b c'}\n@attribute speed numeric\n@data\n"
    assert rows_of(reading_of(head + "a,1.5\n% note\n'b c',?\n?,3\n")) == [("a", 1.5), ("b c", None), (None, 3)]
    assert "ARFF" in str(refusal_of(head + "{0 a}\n"))
    assert "ARFF" in str(refusal_of(head.replace("numeric", "string") + "a,x\n"))


@pytest.mark.parametrize("text", ['{"a": 1}', '{"a": [1], "b": [1, 2]}', "[" * 50_000, '[{"a": [1]}]'], ids=len)
def test_json_that_is_no_table_is_refused(text):
    assert "table.csv" in str(refusal_of(text))


@pytest.mark.parametrize(("name", "stride"), [("ds", 1), ("t", 1), ("week", 1), ("step", 50_000)])
def test_a_count_of_steps_is_the_time_of_a_panel(name, stride):
    frame = pd.DataFrame(
        {"unique_id": np.repeat(list("ABC"), 12), name: list(range(1, 13)) * 3, "y": np.arange(36) / 7}
    )
    table = table_of(frame.assign(**{name: frame[name] * stride}).sample(frac=1, random_state=0).to_csv(index=False))
    assert (table.symbols, table.counts_steps, bool(table.calendar.season)) == (("A", "B", "C"), True, False)
    assert time_text(table.time[11], table.time_unit) == f"step {12 * stride:,}"


def test_a_day_that_only_describes_a_row_is_no_time():
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({"id": range(300), "day": draws.integers(1, 31, 300), "job": draws.choice(list("abc"), 300)})
    assert reading_of(frame.to_csv(index=False)).time is None


@pytest.mark.parametrize(("prefix", "at_once"), [("d_", True), ("week ", True), ("V", False)])
def test_one_row_for_each_series(prefix, at_once):
    values = np.arange(36.0).reshape(3, 12)
    frame = pd.DataFrame(values, columns=[f"{prefix}{step}" for step in range(1, 13)])
    content = frame.set_axis(pd.Index(list("ABC"), name="item_id")).to_csv()
    reading = reading_of(content)
    assert (reading.time is not None) == at_once
    reading = reading if at_once else reading_of(content, **mended(reading.findings[0].fixes[0]))
    table = build_table(reading)
    assert (table.symbols, table.counts_steps, list(table.frame.value)) == (("A", "B", "C"), True, list(range(36)))
    assert_same(build_table(read(reading.settings)), table)


def test_numbered_features_beside_an_outcome_stay_a_plain_table():
    frame = pd.DataFrame(np.arange(120).reshape(10, 12) / 7, columns=[f"m{month}" for month in range(1, 13)])
    assert reading_of(frame.assign(churn=["yes", "no"] * 5).to_csv(index=False)).time is None


def test_a_short_header_under_comments_gives_one_monthly_series():
    rows = "".join(f"{1990 + n // 12},{n % 12 + 1},{1990.04 + n / 12:.4f},{350 + n / 7:.2f},0.1\n" for n in range(60))
    content = "# A station\n#\nyear,month,decimal date,average\n" + rows
    reading = reading_of(content, **mended(refusal_of(content).fixes[0]))
    assert (reading.symbol, times_of(reading)[13]) == (None, "1991-02-01")


def test_an_index_beside_equities_is_one_more_symbol():
    frame = DAYS[["date"]].assign(**dict.fromkeys(("SPX Index", "AI FP Equity", "CL1 Comdty"), 100 + DAYS.close))
    assert len(table_of(frame.to_csv(index=False)).symbols) == 3


def test_a_column_of_dates_can_be_read_as_times():
    table = table_of("opened,closed,y\n2020-01-01,2020-03-01,1\n2020-01-02,,0\n")
    assert list(column_times(table, "closed").astype("M8[us]").astype(str)) == ["2020-03-01T00:00:00.000000", "NaT"]


def test_an_index_of_periods_is_the_time_even_in_a_fresh_process(tmp_path):
    path = tmp_path / "a.parquet"
    DAYS[["close"]].set_axis(pd.period_range("2010-01", periods=6, freq="M")).to_parquet(path)
    assert times_of(reading_of(path))[1] == "2010-02-01"
    command = [sys.executable, Path(__file__).parents[3] / "main.py", "read", path]
    assert "2010-02-01" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("name", ["year", None])
def test_an_index_of_years_is_the_time(tmp_path, name):
    DAYS[["close"]].set_axis(pd.RangeIndex(2001, 2007, name=name)).to_parquet(tmp_path / "a.parquet")
    assert times_of(reading_of(tmp_path / "a.parquet"))[-1] == "2006-01-01"


@pytest.mark.parametrize(("zone", "warned"), [("dateutil/Europe/London", False), ("Mars/Olympus", True)])
def test_an_unusual_time_zone(tmp_path, zone, warned):
    times = pa.array(np.arange(6) * 86_400 + 1_609_459_200).view(pa.timestamp("s", zone))
    parquet.write_table(pa.table({"t": times, "close": DAYS.close}), tmp_path / "a.parquet")
    reading = reading_of(tmp_path / "a.parquet")
    assert (times_of(reading)[0], any(each.code == "unknown_zone" for each in reading.findings)) == (
        "2021-01-01",
        warned,
    )


def bundled(path, home, **data):
    study = Study.of({"data": {"path": str(path), **data}, "target": {"column": "close"}})
    save_bundle(SavedStudy(study), build_table(read(study.data)), home / "a.foldwise", Progress())
    return load_bundle(home / "a.foldwise", Progress()).study.data


def test_a_partitioned_parquet_folder(tmp_path, home):
    whole = pd.concat([DAYS.assign(symbol="A/B"), DAYS.assign(symbol="C")]).assign(half=[1, 1, 1, 2, 2, 2] * 2)
    whole.to_parquet(tmp_path / "set", partition_cols=["symbol", "half"], index=False)
    table = table_of(tmp_path / "set")
    assert (table.symbols, list(table.frame.half)) == (("A/B", "C"), list(whole.half))
    assert_same(build_table(read(bundled(tmp_path / "set", home, time="date", symbol="symbol"))), table)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot make the files that are bundled")
def test_a_bundle_unpacks_to_names_that_windows_allows_and_keeps_its_symbols(tmp_path, home):
    (folder := tmp_path / "set").mkdir()
    for name in ("what?", "PRN", "a:b"):
        DAYS.to_csv(folder / f"{name}.csv", index=False)
    data = bundled(folder, home, time="date", symbol="symbol")
    assert not any(set(file.name) & set("?:") or file.stem == "PRN" for file in Path(data.path).iterdir())
    assert build_table(read(data)).symbols == ("PRN", "a:b", "what?")


def test_hours_that_drifted_in_a_spreadsheet_are_whole_but_real_fractions_stay():
    hours = pd.date_range("2021-03-01", periods=50, freq="h")
    for drift, expected in ((np.arange(50) // 20, hours), (1, hours - pd.Timedelta(1, "ms"))):
        frame = pd.DataFrame({"time": hours - pd.to_timedelta(drift, "ms"), "y": range(50)})
        assert list(table_of(frame.to_csv(index=False)).time) == list(expected.as_unit("us").asi8)


@pytest.mark.parametrize("level", [1, 5])
def test_bz2_at_any_level(level):
    assert rows_of(reading_of(bz2.compress(DAYS.to_csv(index=False).encode(), level))) == ROWS


def test_names_in_a_zip_from_a_mac(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("NestleXX.csv", "B.csv"):
            archive.writestr(name, DAYS.to_csv(index=False))
    content = (tmp_path / "a.zip").read_bytes().replace(b"NestleXX", "Nestle\u0301".encode())
    assert table_of(saved(content, "mac.zip")).symbols == ("B", "Nestlé")


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1253", "τιμή"), ("cp1255", "מחיר"), ("cp1256", "سعر"), ("cp874", "ราคา")]
)
def test_more_encodings_can_be_chosen(encoding, name):
    assert encoding in ENCODINGS
    assert list(reading_of(f"{name},y\n1,2\n3,5\n".encode(encoding), encoding=encoding).frame) == [name, "y"]


def test_a_small_file_of_too_many_rows_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 10**6)
    monkeypatch.setattr("engine.data.files.load.read_delimited", None)
    assert "1,000,000 rows" in str(refusal_of(gzip.compress(b"1\n" * 3 * 10**6)))
