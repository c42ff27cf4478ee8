from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from engine.results.results import Status
from engine.scoring.evaluation import Evaluation
from engine.scoring.scores import score
from engine.splits.plan import Role
from engine.study.catalogue import BASELINE_TITLES
from gui.charts.base import Chart
from gui.charts.figure import FigureChart
from gui.core import theme
from tests.building import plain, walks
from tests.estimators import moody
from tests.gui.driving import click, click_run, find_button, open_file, settle, visible_text
from tests.gui.pages.results.reading_results import LEFT, cell, click_cell, fold_scores, open_tab, tab_titles
from tests.gui.pointing import choose, click_at

MODELS = [{"kind": "ridge", "tune": {"alpha": [1.0, 1e4]}}, {"kind": "tree", "name": "<b>tree"}]


@pytest.fixture
def ran(window, tmp_path):
    def ran(frame=None, **changes):
        (walks(3, 300).drop(columns="x") if frame is None else frame).to_csv(tmp_path / "data.csv", index=False)
        open_file(window, tmp_path / "data.csv")
        assert window.document.change({"models": MODELS} | {key.replace("__", "."): v for key, v in changes.items()})
        settle(window.document)
        click_run(window)
        assert window.step == "results" and window.document.evaluation
        return window.show_step("results")

    return ran


def pick(window, name, text):
    choose(window.show_step("results").pickers.editors[name], text)
    settle(window.document)


def selected(window):
    selection = window.document.selection
    return selection.model, selection.symbol, selection.fold


def figures(view):
    return [chart.figure for chart in view.findChildren(FigureChart) if chart.isVisible()]


def test_before_a_run_it_offers_one_and_then_leads_with_the_verdict(window, prices_csv):
    open_file(window, prices_csv)
    window.document.change({"models": [{"kind": "ridge"}]})
    page = window.show_step("results")
    assert "No results yet" in visible_text(page)
    click(find_button(page, "Run"))
    settle(window.document)
    evaluation = window.document.evaluation
    said = f"{page.header.sentence.text()} {page.header.detail.text()}"
    assert said == f"{evaluation.verdict.headline} {evaluation.verdict.size}"
    assert page.header.question.text().startswith("Predicting the return of close over 1 hour, for 3 symbols.")
    assert page.view.leaderboard.model.rowCount() == 2
    click(page.view.all_baselines)
    settle(window.document)
    shown = page.view.leaderboard.shown_frame().set_index("Model")
    assert list(shown.index) == evaluation.scores.shown.order("skill") and "seasonal" not in shown.index
    assert shown.loc["ridge", "p"] == evaluation.verdict.models["ridge"].deciding_p
    assert (
        cell(page.view.leaderboard, BASELINE_TITLES[evaluation.verdict.baseline], "Verdict").data() == "Best baseline"
    )
    folds = page.view.folds.shown_frame().set_index("Model").filter(like="Fold")
    assert (folds.loc[evaluation.verdict.baseline] == 0).all() and folds.columns[0] == "Fold 1\n2024-01-03"


def test_the_tables_and_the_timeline_follow_each_other(window, ran):
    view, results = ran().view, window.document.evaluation.results
    click_cell(window, view.folds, "<b>tree", "Fold 3")
    assert selected(window) == ("<b>tree", None, 2)
    assert view.leaderboard.view.currentIndex().data() == "<b>tree"
    assert any(key.label.startswith("<b>tree: Skill") for key in view.timeline.timeline.keys)
    regions = results.plan.regions
    test = np.flatnonzero((regions.role == Role.TEST) & (regions.symbol == 1) & (regions.fold == 3))[0]
    click_at(view.timeline.timeline, 1, (regions.first[test] + regions.last[test]) // 2)
    settle(window.document)
    assert selected(window) == ("<b>tree", "S01", 3)
    assert view.folds.view.currentIndex() == cell(view.folds, "<b>tree", "Fold 4")
    shown = fold_scores(view.folds).set_index("Model").loc["<b>tree", "Fold 4"]
    assert shown == window.document.evaluation.scores.shown.cells("<b>tree", "skill")[1 * 5 + 3]
    assert figures(open_tab(window, "Predictions"))[0].title == "<b>tree: predicted and actual · S01 · fold 4"


def test_the_fold_table_pivots_and_a_click_in_any_pivot_selects(window, ran):
    view = ran().view
    click(view.all_baselines)
    choose(view.pivot, "By symbol")
    settle(window.document)
    click_cell(window, view.folds, "S02", "Ridge")
    assert selected(window) == ("ridge", "S02", None)
    choose(view.pivot, "By symbol and fold")
    settle(window.document)
    click_cell(window, view.folds, ["S00", BASELINE_TITLES["no_change"]], "Fold 2")
    assert selected(window) == ("no_change", "S00", 1)
    assert view.folds.model.rowCount() == 3 * len(window.document.evaluation.scores.shown.names)
    heat_map = open_tab(window, "By series").heat_map
    QTest.mouseClick(heat_map.view.viewport(), LEFT, pos=heat_map.box(0.5, 1.5, 2).center().toPoint())
    assert selected(window)[:2] == (heat_map.figure.models[1], heat_map.figure.rows[2])


def test_every_metric_shows_without_a_new_fit(window, ran):
    page, before = ran(), window.document.evaluation.scores
    editor = page.pickers.editors["metric"]
    click(page.view.all_baselines)
    for at, metric in enumerate(before.shown.metrics):
        pick(window, "metric", editor.combo.itemText(at))
        assert list(page.view.folds.shown_frame()["Model"]) == before.shown.order(metric)
    assert window.document.evaluation.scores is before and not window.document.stale


def test_stale_results_are_marked_and_run_again(window, ran):
    page = ran()
    window.document.change({"split.folds": 3})
    settle(window.document)
    assert "Stale" in visible_text(page.header)
    assert "needs results that match" in visible_text(open_tab(window, "Explain"))
    click(find_button(page.header, "Run again"))
    settle(window.document)
    assert "Stale" not in visible_text(page)
    assert list(fold_scores(open_tab(window, "Overview").folds).filter(like="Fold")) == ["Fold 1", "Fold 2", "Fold 3"]


def test_a_leaky_run_is_marked_on_every_tab_and_leads_to_the_audit(window, ran):
    page = ran(split={"strategy": "kfold", "purge": False})
    assert cell(page.view.leaderboard, "Ridge", "Verdict").data() == "Leaky"
    assert list(fold_scores(page.view.folds).filter(like="Fold"))[-2:] == ["Fold 4*", "Fold 5"]
    assert page.view.folds.shown_frame().columns[0] == "Model (leaky run)"
    assert "* trains on later rows" in visible_text(page)
    for title in tab_titles(page):
        shown = figures(open_tab(window, title))
        assert title == "Audit" or all(figure.title.startswith("Leaky run") for figure in shown)
        assert "Leaky run. " in visible_text(page) and visible_text(page).count("The purge is off") == 1
    assert not page.header.next.isVisible(), "it would lead to the audit, which is on show"
    open_tab(window, "Overview")
    click(find_button(page, "Next: Fix the leak"))
    assert page.view.title == "Audit"


def test_failed_and_skipped_fits_say_why_on_every_tab(window, ran):
    frame = walks(2, 300).drop(columns="x")
    page = ran(frame.drop(range(300, 440)), models=[{"kind": "ridge"}, moody("raise")])
    failed = cell(page.view.folds, "moody", "Fold 1")
    assert failed.data() == "failed" and "no luck today" in failed.data(Qt.ItemDataRole.ToolTipRole)
    assert "moody failed too often to be ranked" in visible_text(page)
    assert cell(page.view.leaderboard, "moody", "Verdict").data() == "Failed"
    window.document.selection.set(model="moody")
    assert all("no luck today" in figure.message for figure in figures(open_tab(window, "Predictions")))
    for title in tab_titles(page):
        open_tab(window, title)
    view = open_tab(window, "Fits")
    view.only_trouble.click()
    settle(window.document)
    shown = view.table.shown_frame()
    assert set(shown["Status"]) == {"failed", "skipped"} and shown["Reason"].str.len().all()


@pytest.mark.parametrize("waiting", [{"<b>tree"}, {"ridge", "<b>tree", "no_change", "train_mean", "seasonal"}])
def test_every_tab_shows_an_unfinished_run(window, ran, waiting):
    page, results = ran(), window.document.evaluation.results

    def unfitted(model):
        return replace(model, status=np.full_like(model.status, Status.PENDING), predicted=model.predicted * np.nan)

    partial = replace(results, models=tuple(unfitted(m) if m.name in waiting else m for m in results.models))
    window.document.set_evaluation(Evaluation(partial, score(partial)))
    settle(window.document)
    assert "no verdict" in page.header.sentence.text()
    assert cell(page.view.folds, "<b>tree", "Fold 1").data() == "waiting"
    for title in tab_titles(page):
        open_tab(window, title)
    click(find_button(page, "Finish the run"))
    settle(window.document)
    assert window.document.evaluation.verdict.headline.startswith(page.header.sentence.text())


def test_evidence_overfitting_and_tuning_are_put_in_words(window, ran):
    ran()
    verdict, view = window.document.evaluation.verdict, open_tab(window, "Evidence")
    assert all(words in visible_text(view) for words in ("Tied for best", verdict.method, verdict.variants_note))
    assert view.pairs.model.rowCount() == 3
    np.testing.assert_array_equal(
        view.chart.figure.spans[0], (verdict.models["ridge"].low, verdict.models["ridge"].high)
    )
    assert "0 of 3 symbols" in visible_text(open_tab(window, "By series"))
    assert "much of what it learns is noise" in visible_text(open_tab(window, "Spread"))
    view = open_tab(window, "Tuning")
    assert "of 15 fits chose Penalty = 10000" in view.words.text() and view.table.model.rowCount() == 15


def test_classes_get_a_confusion_matrix_for_each_fold_and_summed(window, ran):
    page = ran(plain().drop(columns="y").rename(columns={"kind": "outcome"}))
    assert not {"Trading", "Ranking", "By series"} & set(tab_titles(page))
    view = open_tab(window, "Predictions")
    assert page.navigation.tabs.width() >= page.navigation.tabs.sizeHint().width()

    def counts():
        return np.array([[int(view.confusion.figure.text(row, column)) for column in (0, 1)] for row in (0, 1)])

    summed, by_fold = counts(), []
    assert view.confusion.figure.rows == ("high", "low") and "When it said “high”" in view.words.text()
    for at in range(1, page.pickers.editors["fold"].combo.count()):
        pick(window, "fold", page.pickers.editors["fold"].combo.itemText(at))
        by_fold.append(counts())
    assert (sum(by_fold) == summed).all() and summed.sum() == len(window.document.evaluation.results.tested.row)


def test_each_stress_period_has_a_card(window, ran):
    periods = [{"name": "<i>Spring", "start": "2020-04-01", "end": "2020-04-30"}]
    ran(walks(1, 300, "D"), split={"strategy": "periods", "periods": periods, "train_on": "all_other"})
    text = visible_text(open_tab(window, "Periods"))
    assert all(words in text for words in ("<i>Spring", "2020-04-01 to 2020-04-30 · 30 test rows", "later rows"))


def test_explanations_come_on_request_and_belong_to_their_model(window, ran):
    ran(plain().drop(columns="kind"))
    view = open_tab(window, "Explain")
    assert not figures(view)
    for text in ("Measure importance", "Draw the learning curve"):
        click(find_button(view, text))
    settle(window.document)
    importance, learning = figures(view)
    assert importance.rows == ("a", "b")
    assert learning.series[0].y[-1] == pytest.approx(window.document.evaluation.scores.skill("ridge"))
    pick(window, "model", "<b>tree")
    assert not figures(view)
    pick(window, "model", "Ridge")
    assert figures(view) == [importance, learning]


def test_every_chart_saves_and_explains_what_is_pointed_at(window, ran, tmp_path):
    page = ran()
    for title in tab_titles(page):
        for chart in filter(Chart.isVisible, open_tab(window, title).findChildren(FigureChart)):
            chart.save(tmp_path / "chart.png")
            chart.save(tmp_path / "chart.svg")
            assert QImage(str(tmp_path / "chart.png")).width() == 2 * chart.view.width()
            assert "<text" in (tmp_path / "chart.svg").read_text(encoding="utf-8")
            series = getattr(chart.figure, "series", None)
            at = np.isfinite(series[0].y).argmax() if series else 0
            point = (series[0].x[at], series[0].y[at] * (100 if chart.figure.percent else 1)) if series else (0, 0)
            assert len(chart.tip_at(*point).splitlines()) > 1


def test_another_file_starts_afresh(window, ran):
    page = ran()
    open_tab(window, "By series")
    window.document.selection.set(symbol="S02", fold=4)
    window.document.clear()
    ran(plain().drop(columns="kind"), split={"strategy": "single"})
    assert page.view.title == "Overview" and "By series" not in tab_titles(page)
    assert list(page.view.folds.shown_frame().filter(like="Fold")) == ["Fold 1"]


def test_five_folds_fit_a_small_window_and_series_go_by_their_readable_names(window, ran):
    window.showNormal()
    window.resize(1280, 720)
    frame = walks(3, 300).drop(columns="x")
    shops = dict(zip(frame["symbol"].unique(), ("North", "South", "West"), strict=True))
    page = ran(frame.assign(shop=frame["symbol"].map(shops)), question="forecast", target__kind="future_value")
    folds, timeline = page.view.folds, page.view.timeline
    assert folds.view.viewport().rect().contains(folds.view.visualRect(cell(folds, "Ridge", "Fold 5")))
    assert timeline.timeline.lanes.names == list(shops.values())
    timeline.search.setText("west")
    assert timeline.timeline.lanes.names == ["West"]
    view = open_tab(window, "By series")
    view.heat_map.clicked.emit(view.heat_map.figure.rows.index("South"), 0.0)
    assert shops[window.document.selection.symbol] == "South"
    assert cell(view.verdicts, "South", "Model").isValid()


def test_a_hidden_chart_takes_a_new_theme_when_it_is_shown(window, ran):
    ran()
    chart = open_tab(window, "Spread").spread
    open_tab(window, "Overview")
    theme.apply("dark")
    try:
        open_tab(window, "Spread")
        assert chart.view.backgroundBrush().color().name() == theme.DARK.surface
    finally:
        theme.apply("light")


def test_the_pickers_are_side_by_side_as_soon_as_they_change(window, ran):
    page = ran()
    apart = []

    def check():
        boxes = [editor.geometry() for editor in page.pickers.editors.values() if editor.isVisible()]
        apart.append(all(left.right() < right.left() for left, right in pairwise(boxes)) and len(boxes))

    open_tab(window, "Predictions")
    page._stack.currentWidget().displayed.connect(check)
    open_tab(window, "Overview")
    open_tab(window, "Predictions")
    assert apart and set(apart) == {3}
