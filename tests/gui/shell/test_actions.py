import pytest

from engine.study.toml import save_study
from gui.report.dialog import ReportDialog
from tests.engine.export.studies import panel, read, timed_study
from tests.gui.driving import click, click_run, find_button, open_file, settle, visible_text, wait_until


@pytest.fixture
def opened(window, tmp_path):
    save_study(timed_study(panel(tmp_path)), tmp_path / "study.toml")
    open_file(window, tmp_path / "study.toml")
    return window


@pytest.fixture
def ran(opened):
    click_run(opened)
    return opened


def exports(window):
    window.menus.export.aboutToShow.emit()
    return {action.text().replace("&", "").rstrip("…"): action for action in window.menus.export.actions()}


def choose(window, name):
    assert exports(window)[name].isEnabled()
    exports(window)[name].trigger()
    settle(window.document)


def test_before_a_run_only_the_script_can_be_exported(opened, answers, tmp_path):
    assert [name for name, action in exports(opened).items() if action.isEnabled()] == ["Export as Python"]
    answers.give(tmp_path / "out")
    choose(opened, "Export as Python")
    assert "Ridge(" in (tmp_path / "out" / "reproduce.py").read_text()


def test_csv_files_replace_nothing_unasked(ran, answers, tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    answers.give(tmp_path, "Cancel")
    choose(ran, "CSV files")
    assert (tmp_path / "scores.csv").read_text() == "mine"
    answers.give(tmp_path, "Replace")
    choose(ran, "CSV files")
    assert set(read(tmp_path / "scores.csv")["symbol"]) == {"AAA", "BBB", "CCC"}
    assert str(tmp_path) in ran.banners.messages["export"]


def test_stale_results_are_exported_only_after_asking_and_a_failure_is_shown(ran, answers, tmp_path):
    ran.document.change({"split.folds": 3})
    settle(ran.document)
    answers.give("Export", tmp_path / "missing" / "book.xlsx")
    choose(ran, "Excel workbook")
    assert "Cannot write" in ran.banners.messages["export"]
    answers.give("Export", tmp_path / "book.xlsx")
    choose(ran, "Excel workbook")
    assert (tmp_path / "book.xlsx").read_bytes().startswith(b"PK")


def test_the_report_is_previewed_and_saved_with_its_options_which_the_study_keeps(ran, answers, tmp_path, qtbot):
    choose(ran, "PDF report")
    dialog = ran.findChild(ReportDialog)
    whole = len(dialog.preview.report.pages)
    qtbot.keyClicks(dialog.options.title, "For the board")
    for name in ("charts", "folds", "timeline"):
        dialog.options.sections[name].click()
    wait_until(lambda: dialog.preview.report.title == "For the board")
    assert len(dialog.preview.report.pages) < whole
    answers.give(tmp_path / "missing" / "board.pdf")
    click(find_button(dialog, "Save PDF…"))
    wait_until(lambda: dialog.task.error)
    assert "Cannot write" in visible_text(dialog)
    answers.give(tmp_path / "board.pdf")
    click(find_button(dialog, "Save PDF…"))
    wait_until(lambda: "export" in ran.banners.messages)
    settle(ran.document)
    assert "For the board".encode("utf-16-be") in (tmp_path / "board.pdf").read_bytes()
    assert ran.document.study.report.omit == ("timeline", "folds", "charts")
    assert not ran.document.stale


def test_closing_the_dialog_while_it_draws_asks_and_leaves_the_earlier_file(ran, answers, tmp_path):
    (path := tmp_path / "report.pdf").write_text("earlier")
    choose(ran, "PDF report")
    dialog = ran.findChild(ReportDialog)
    answers.give(path)
    click(find_button(dialog, "Save PDF…"))
    wait_until(lambda: dialog.drawing.busy)
    answers.give("Cancel", "Close now")
    assert not dialog.close()
    assert dialog.close()
    settle(ran.document)
    assert path.read_text() == "earlier"
