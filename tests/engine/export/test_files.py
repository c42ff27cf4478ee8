import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, log_loss, mean_squared_error

import main
from engine.core.findings import UserError
from engine.core.number_text import share_text
from engine.core.progress import Progress, Stopped
from engine.export import tables, workbook
from engine.export.cells import inert, numbers, texts
from engine.export.csv_writer import write_pieces
from engine.export.files import write_results
from engine.study.toml import save_study
from engine.workflow.holdout import open_holdout
from tests.engine.export.studies import OPTIONS, panel, plain, plain_study, read, run, timed_study


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def sheets(path):
    return pd.read_excel(path, sheet_name=None, engine="calamine", dtype={"symbol": str})


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def evaluation(tmp_path):
    return run(timed_study(panel(tmp_path)))[1]


def test_the_command_writes_the_named_columns_and_prints_the_verdict(tmp_path, capsys):
    save_study(timed_study(panel(tmp_path), trading={}), tmp_path / "study.toml")
    assert main.main(["run", str(tmp_path / "study.toml"), "--out", str(tmp_path / "out"), "--jobs", "2"]) == 0
    headers = {path.stem: path.read_text().partition("\n")[0] for path in (tmp_path / "out").iterdir()}
    assert headers.pop("scores").startswith("model,symbol,fold,part,rows,status,reason,skill,mse,")
    assert headers == {
        "segments": "model,column,segment,rows,actual,predicted,error_ratio,skill,low,high,p_value,worse",
        "regions": "symbol,fold,role,start,end,rows,usable",
        "predictions": "model,symbol,fold,part,time,row,actual,predicted,horizon,target_time",
        "leaderboard": "model,is_baseline,metric,mean,sd,skill,p_value,verdict,signal_p,rank_ic",
        "findings": "code,severity,symbol,column,message",
        "trading": "model,symbol,time,position,gross,cost,net",
        "trading_summary": "model,net_return,sharpe,alpha,beta,p_value,verdict",
    }
    printed, line = (
        capsys.readouterr().out,
        read(tmp_path / "out" / "leaderboard.csv").query("model == 'ridge'").iloc[0],
    )
    assert all(text in printed for text in ("Verdict: ", line["verdict"], share_text(line["skill"])))


def test_scores_can_be_recomputed_from_the_predictions(evaluation, tmp_path):
    write_results(evaluation, tmp_path)
    scores = read(tmp_path / "scores.csv").set_index(["part", "model", "symbol", "fold"])
    groups = read(tmp_path / "predictions.csv").groupby(["part", "model", "symbol", "fold"])
    assert 2 * len(groups) == len(scores)
    for key, own in groups:
        assert scores.loc[key, "rows"] == len(own)
        assert scores.loc[key, "mse"] == pytest.approx(mean_squared_error(own["actual"], own["predicted"]), rel=1e-9)


def test_classes_go_by_name_and_a_plain_table_has_no_time_or_symbol(tmp_path):
    write_results(run(plain_study(plain(tmp_path), "grade"))[1], tmp_path)
    own = read(tmp_path / "predictions.csv").query("model == 'ridge' and fold == '1'")
    score = read(tmp_path / "scores.csv").query("model == 'ridge' and fold == '1' and part == 'test'").iloc[0]
    assert set(own["actual"]) == {"-1", "'=top", "mid"}
    assert own[["symbol", "time"]].isna().all(axis=None)
    assert score["accuracy"] == pytest.approx(accuracy_score(own["actual"], own["predicted"]))
    codes = own["actual"].map(["-1", "'=top", "mid"].index)
    assert score["log_loss"] == pytest.approx(log_loss(codes, own[["p_-1", "p_'=top", "p_mid"]]))


def test_the_holdout_adds_its_rows_and_changes_none(tmp_path):
    prepared, evaluation = run(timed_study(panel(tmp_path)))
    write_results(evaluation, tmp_path / "sealed")
    write_results(
        evaluation, tmp_path / "opened", open_holdout(prepared, evaluation, "ridge", False, OPTIONS, Progress())
    )
    sealed, both = (read(tmp_path / name / "predictions.csv") for name in ("sealed", "opened"))
    start = read(tmp_path / "sealed" / "regions.csv").query("role == 'holdout'")["start"].min()
    assert both.query("part == 'test'").reset_index(drop=True).equals(sealed)
    assert sealed["time"].max() < start == both.query("part == 'holdout'")["time"].min()
    lines = read(tmp_path / "opened" / "scores.csv").query("model == 'ridge' and symbol == 'AAA'")
    assert sorted(lines.query("part == 'train'")["fold"]) == ["1", "2", "final"]
    assert sorted(lines.query("part == 'holdout'")["fold"]) == ["1", "2", "final"]


def test_small_pieces_give_the_same_files(evaluation, tmp_path, monkeypatch):
    write_results(evaluation, tmp_path / "whole")
    monkeypatch.setattr(tables, "PIECE_ROWS", 7)
    write_results(evaluation, tmp_path / "pieces")
    assert contents(tmp_path / "whole") == contents(tmp_path / "pieces")


@given(st.lists(st.tuples(st.text(), st.floats()), min_size=1, max_size=5))
def test_any_text_and_number_come_back(tmp_path_factory, pairs):
    path, (names, values) = tmp_path_factory.mktemp("csv") / "table.csv", zip(*pairs, strict=True)
    write_pieces([pa.table({"name": texts(names), "value": numbers(np.array(values))})], path)
    found = [(row["name"], row["value"] and float(row["value"])) for row in rows_of(path)]
    assert found == [(inert(name), value if np.isfinite(value) else "") for name, value in pairs]


def test_formulas_stay_text_and_numbers_stay_numbers():
    assert [inert(text) for text in ("=A1", "+x", "-2+3", "@a", " =1")] == ["'=A1", "'+x", "'-2+3", "'@a", "' =1"]
    assert [inert(text) for text in ("-1", "-2.5e-3", "a=b", "")] == ["-1", "-2.5e-3", "a=b", ""]


def test_an_earlier_runs_extra_files_go_and_other_peoples_stay(evaluation, tmp_path):
    out = tmp_path / "out"
    write_results(run(timed_study(panel(tmp_path), trading={}))[1], out)
    (out / "report.pdf").write_bytes(b"%PDF somebody else's")
    written = write_results(evaluation, out)
    assert set(contents(out)) == {*written, "report.pdf"}
    assert "trading.csv" not in written


@pytest.mark.parametrize("fault", ["disk", "locked", "folder", "stop"])
def test_a_failed_write_changes_nothing(evaluation, tmp_path, monkeypatch, fault):
    out, progress, rename = tmp_path / "out", Progress(), Path.rename
    for name in write_results(evaluation, out):
        (out / name).write_text("earlier")

    def fail(path, target=None):
        if target is None or path == out / "scores.csv":
            raise OSError(28, "No room")
        return rename(path, target)

    if fault == "locked":
        monkeypatch.setattr(Path, "rename", fail)
    elif fault == "folder":
        (out / "scores.csv").unlink()
        (out / "scores.csv").mkdir()
    elif fault == "stop":
        progress.stop()
    before = contents(out)
    with pytest.raises(Stopped if fault == "stop" else UserError):
        write_results(evaluation, out, None, progress, fail if fault == "disk" else None)
    assert contents(out) == before


def test_the_studys_own_data_is_never_replaced(tmp_path):
    data = panel(tmp_path)
    source = Path(data["path"]).rename(tmp_path / "predictions.csv")
    with pytest.raises(UserError, match="the study’s data"):
        write_results(run(timed_study(data | {"path": str(source)}))[1], tmp_path)
    assert source.read_text().startswith("date,ticker")


def test_nothing_is_written_into_a_folder_that_is_the_studys_data(tmp_path):
    (folder := tmp_path / "prices").mkdir()
    data = panel(folder)
    Path(data["path"]).rename(folder / "scores.csv")
    evaluation, before = run(timed_study(data | {"path": str(folder)}))[1], contents(folder)
    with pytest.raises(UserError, match="the study’s data"):
        write_results(evaluation, folder)
    with pytest.raises(UserError, match="the study’s data"):
        workbook.write_workbook(evaluation, folder / "book.xlsx")
    assert contents(folder) == before
    assert "scores.csv" in write_results(evaluation, folder / "results")


def test_the_workbook_never_replaces_the_studys_data(evaluation):
    source = Path(evaluation.results.study.data.path)
    with pytest.raises(UserError, match="the study’s data"):
        workbook.write_workbook(evaluation, source)
    assert source.read_text().startswith("date,ticker")


def test_the_workbook_has_real_dates_and_numbers_and_no_formulas(tmp_path):
    symbols = ["0700", "<r><t>x</t></r>", "=1+1", "東京"]
    evaluation = run(timed_study(panel(tmp_path, symbols)))[1]
    assert workbook.write_workbook(evaluation, tmp_path / "book.xlsx") == []
    write_results(evaluation, tmp_path)
    columns, expected = sheets(tmp_path / "book.xlsx")["Predictions"], read(tmp_path / "predictions.csv")
    assert sorted(set(columns["symbol"])) == symbols
    assert list(columns["time"].dt.strftime("%Y-%m-%d")) == list(expected["time"])
    assert set(columns["fold"]) == {1, 2}
    np.testing.assert_allclose(columns["predicted"], expected["predicted"], rtol=1e-12)


def test_a_table_past_the_row_limit_is_left_out_and_named(evaluation, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 200)
    (caveat,) = workbook.write_workbook(evaluation, tmp_path / "book.xlsx")
    book = sheets(tmp_path / "book.xlsx")
    assert "Predictions" in caveat
    assert "Predictions" not in book
    assert ["Left out", caveat] in book["Summary"].to_numpy().tolist()
