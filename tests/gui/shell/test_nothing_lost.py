"""Values that are still being typed, files that change on disk, and exports that are under way."""

import codecs
import os
import threading

import pandas as pd
import pytest
from PySide6.QtTest import QTest

from engine.core.progress import Progress
from engine.storage.bundle import load_bundle
from engine.study.toml import load_study
from gui.shell import exports as export_menu
from gui.tables import view
from gui.tables.view import DataTable
from gui.widgets.dialog_window import Dialog
from gui.widgets.editors import LengthEditor, NumberEditor, TextEditor
from tests.gui.driving import click_run, open_file, settle, visible_text, wait_until


@pytest.fixture
def opened(window, prices_csv):
    open_file(window, prices_csv)
    window.document.change({"models": [{"kind": "ridge"}], "target.horizon": "1 bar"})
    settle(window.document)
    return window


@pytest.fixture
def ran(opened):
    click_run(opened)
    return opened


def type_into(window, editor, key, text):
    """Leaves the text in a field for this key of the study, with no Enter and the focus still there."""
    editor.setParent(window.centralWidget())
    editor.edited.connect(lambda value: window.document.change({key: value}))
    editor.show()
    field = editor.controls[0]
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, text)


def type_horizon(window, text):
    type_into(window, LengthEditor(["bars"]), "target.horizon", text)
    assert window.document.study.target.horizon == "1 bar"


def export(window, name):
    window.menus.export.aboutToShow.emit()
    next(action for action in window.menus.export.actions() if name in action.text()).trigger()
    settle(window.document)


def rewrite(path, column="close"):
    """Changes one digit, and keeps the file's size and its time of modification."""
    stat, lines = path.stat(), path.read_bytes().splitlines(keepends=True)
    cells = lines[5].split(b",")
    at = lines[0].strip().split(b",").index(column.encode())
    cells[at] = (b"2" if cells[at].startswith(b"1") else b"1") + cells[at][1:]
    path.write_bytes(b"".join([*lines[:5], b",".join(cells), *lines[6:]]))
    if os.name != "nt":
        os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


@pytest.mark.parametrize("sealed", [False, True])
def test_run_takes_a_number_that_was_just_typed(opened, sealed):
    if sealed:
        click_run(opened)
    type_horizon(opened, "3")
    click_run(opened)
    assert opened.document.evaluation.results.study.target.horizon == "3 bars"
    assert not opened.document.stale


@pytest.mark.parametrize(("answer", "runs"), [("Release the rows", True), ("Cancel", False)])
def test_run_waits_for_the_answer_about_a_typed_number_that_releases_sealed_rows(ran, answers, answer, runs):
    earlier = ran.document.evaluation
    editor = TextEditor()
    editor.value = lambda: {"size": editor.line.text()}
    type_into(ran, editor, "holdout", "5%")
    answers.give(answer)
    click_run(ran)
    assert len(answers.asked) == 1
    assert (ran.document.evaluation.results.study.holdout != earlier.results.study.holdout) == runs
    assert not ran.document.stale


def test_a_typed_value_that_is_refused_stops_the_run(opened):
    type_into(opened, TextEditor(), "target.horizon", "soon")
    click_run(opened)
    assert opened.document.evaluation is None
    assert "cannot be used" in opened.status.note.text()


def test_save_close_and_export_take_what_was_just_typed(opened, answers, tmp_path):
    type_horizon(opened, "3")
    answers.give(path := tmp_path / "study.toml")
    opened.menus.save.trigger()
    settle(opened.document)
    assert load_study(path).target.horizon == "3 bars"

    type_into(opened, NumberEditor(), "seed", "4321")
    answers.give(tmp_path / "script")
    export(opened, "ython")
    assert opened.document.prepared.study.seed == 4321
    assert (tmp_path / "script" / "reproduce.py").exists()
    opened.menus.save.trigger()
    settle(opened.document)

    type_into(opened, TextEditor(), "report.title", "Typed last")
    answers.give("Save")
    opened.close()
    wait_until(opened.isHidden)
    assert load_study(path).report.title == "Typed last"


def test_run_reads_a_changed_file_again_and_only_a_changed_one(ran, prices_csv):
    document, table, earlier = ran.document, ran.document.table, ran.document.evaluation.results.info.data_hash
    click_run(ran)
    assert document.table is table
    rewrite(prices_csv)
    click_run(ran)
    assert document.evaluation.results.info.data_hash == document.data_hash != earlier
    assert not document.stale
    prices_csv.unlink()
    click_run(ran)
    assert document.run_state.name == "DONE"


def test_a_file_added_to_the_data_folder_is_noticed(window, prices_csv, tmp_path):
    (folder := tmp_path / "coins").mkdir()
    *first, last = pd.read_csv(prices_csv).groupby("symbol")
    for name, rows in first:
        rows.drop(columns="symbol").to_csv(folder / f"{name}.csv", index=False)
    open_file(window, folder)
    last[1].drop(columns="symbol").to_csv(folder / f"{last[0]}.csv", index=False)
    window.document.check_files()
    settle(window.document)
    assert len(window.document.table.symbols) == 3


def test_coming_back_to_the_window_marks_the_results_of_a_changed_file(ran, prices_csv, new_window):
    other = new_window()
    other.activateWindow()
    wait_until(other.isActiveWindow)
    rewrite(prices_csv)
    ran.activateWindow()
    wait_until(lambda: ran.document.stale, 20)
    wait_until(lambda: "data has changed" in visible_text(ran.show_step("results").header), 20)


def test_a_bundle_never_holds_the_results_of_other_data(ran, prices_csv, answers, tmp_path):
    rewrite(prices_csv)
    answers.give("Bundle without results", path := tmp_path / "coins.foldwise")
    ran.menus.save_bundle.trigger()
    settle(ran.document)
    assert load_bundle(path, Progress()).results is None


def test_a_file_that_changes_while_the_bundle_is_being_named_is_not_packed(ran, prices_csv, answers, monkeypatch):
    path = prices_csv.with_suffix(".foldwise")
    monkeypatch.setattr(answers, "next", lambda _: rewrite(prices_csv) or path)
    ran.menus.save_bundle.trigger()
    settle(ran.document)
    assert "changed on disk" in ran.banners.messages["save"]
    assert not path.exists()


def table_in(parent):
    table = DataTable()
    table.setParent(parent)
    table.set_frame(pd.DataFrame({"city": ["Zürich"]}))
    return table


def test_no_table_is_exported_over_the_data_under_any_of_its_names(opened, prices_csv, answers, tmp_path):
    before, table = prices_csv.read_bytes(), table_in(Dialog(opened, "A dialog"))
    os.link(prices_csv, link := tmp_path / "link.csv")
    again = "Choose another place…"
    answers.give(prices_csv, again, prices_csv.with_suffix(""), again, link, again, tmp_path / "table.csv")
    table.export()
    settle(opened.document)
    assert prices_csv.read_bytes() == link.read_bytes() == before
    assert "the study’s data" in answers.asked[1]
    assert (tmp_path / "table.csv").read_text("utf-8-sig").split() == ["city", "Zürich"]


@pytest.fixture
def release(monkeypatch):
    """Holds a table's export back until it is set."""
    release, write = threading.Event(), view.write_table
    monkeypatch.setattr(view, "write_table", lambda *arguments: release.wait(60) and write(*arguments))
    yield release
    release.set()


@pytest.mark.parametrize("in_dialog", [False, True])
def test_closing_asks_about_an_export_and_can_wait_for_it(window, answers, release, tmp_path, in_dialog):
    closing = Dialog(window, "A dialog") if in_dialog else window
    closing.show()
    answers.give(path := tmp_path / "table.csv", "Cancel", "Finish, then close")
    table_in(closing).export()
    assert not closing.close()
    assert not closing.close()
    release.set()
    wait_until(lambda: not window.findChild(Dialog) if in_dialog else window.isHidden(), 20)
    assert path.exists()


def test_a_failed_export_keeps_the_window_open(window, answers, release, tmp_path):
    answers.give(tmp_path / "missing" / "table.csv", "Finish, then close", tmp_path / "table.csv", "Close now")
    (table := table_in(window)).export()
    window.close()
    release.set()
    settle(window.document)
    assert window.isVisible()
    release.clear()
    table.export()
    assert window.close()


def test_the_windows_csv_files_tell_excel_their_encoding(ran, answers, tmp_path):
    answers.give(tmp_path / "out")
    export(ran, "CSV")
    assert {path.read_bytes()[:3] for path in (tmp_path / "out").iterdir()} == {codecs.BOM_UTF8}
    assert pd.read_csv(tmp_path / "out" / "scores.csv").columns[0] == "model"


@pytest.mark.parametrize("answer", ["Include them", "Leave them out"])
def test_a_large_runs_workbook_has_its_predictions_only_on_request(ran, answers, tmp_path, monkeypatch, answer):
    monkeypatch.setattr(export_menu, "_PREDICTIONS_WRITTEN_UNASKED", 100)
    answers.give(answer, tmp_path / "book.xlsx")
    export(ran, "Excel")
    sheets = pd.ExcelFile(tmp_path / "book.xlsx", engine="calamine").sheet_names
    assert "Scores" in sheets
    assert ("Predictions" in sheets) == (answer == "Include them")


def test_a_joined_file_is_watched_and_spared_like_the_main_one(opened, prices_csv, answers, tmp_path):
    sizes = pd.DataFrame({"symbol": opened.document.table.symbols, "size": [1.5, 2.5, 3.5]})
    sizes.to_csv(joined := tmp_path / "sizes.csv", index=False)
    opened.document.change({"data.joins": [{"path": str(joined), "symbol": "symbol"}]})
    click_run(opened)
    earlier = opened.document.evaluation.results.info.data_hash
    sizes.assign(size=[10.5, 20.5, 30.5]).to_csv(joined, index=False)
    click_run(opened)
    assert set(opened.document.table.frame["size"]) == {10.5, 20.5, 30.5}
    assert opened.document.evaluation.results.info.data_hash != earlier
    answers.give(joined, "Cancel")
    table_in(opened).export()
    assert "the study’s data" in answers.asked[-1]
