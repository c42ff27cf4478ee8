import numpy as np
import pytest

from engine.scoring.tables import fold_table
from engine.study.toml import load_study
from engine.workflow.pipeline import evaluate, prepare
from gui.pages.models.catalogue import Catalogue
from tests.gui.driving import click, click_run, find, find_button, open_file, settle
from tests.gui.pages.results.reading_results import open_tab, tab_titles
from tests.gui.pointing import choose, type_into


def assert_shows(window, evaluation):
    shown, metric = open_tab(window, "Overview").folds.shown_frame(), evaluation.results.study.metric
    expected = fold_table(evaluation.scores.shown, metric)
    shown_baseline = None if metric == "skill" else evaluation.verdict.baseline
    expected = expected[~expected["is_baseline"] | (expected["model"] == shown_baseline)]
    assert list(shown["Model"]) == list(expected["model"])
    np.testing.assert_allclose(shown.filter(like="Fold"), expected.filter(like="fold_"), atol=1e-9)


@pytest.mark.parametrize(("name", "folds"), [("mtcars_repeated", 10), ("macro_rolling", 99), ("dow_pooled", 6)])
def test_an_example_study_runs_from_the_window(window, shared, name, folds):
    if name == "mtcars_repeated":
        pytest.importorskip("cubist")
    open_file(window, path := shared / f"studies/{name}.toml")
    click_run(window)
    evaluation = evaluate(prepare(load_study(path)))
    assert len(evaluation.results.plan.scored_folds) == folds and not any(m.failures for m in evaluation.results.models)
    assert_shows(window, evaluation)
    page = window.show_step("results")
    assert evaluation.verdict.headline.startswith(page.header.sentence.text())
    assert ("Tuning" in tab_titles(page)) == (name != "mtcars_repeated")


def test_crypto_blocks_by_clicks_gives_the_numbers_of_its_study_file(window, shared, tmp_path, monkeypatch):
    document = window.document

    def press(page, text):
        click(find_button(page, text))
        settle(document)

    def set_hours(editor, hours):
        choose(editor.unit, "hours")
        editor.spin.setValue(hours)
        settle(document)

    open_file(window, shared / "data/crypto_hourly_2019.csv")
    press(window, "Keep the last of each")

    page = window.show_step("question")
    choose(find(page, "target.kind"), "the later value")
    settle(document)
    set_hours(find(page, "target.horizon"), 24)
    page.features.table.view.selectRow(0)
    page.features.table.view.selectAll()
    press(page, "Remove the selected features")
    for hours in (0, 1, 2, 3, 6, 12, 24):
        press(page, "Add feature")
        if hours:
            set_hours(find(page, "feature.length"), hours)
        else:
            choose(find(page, "feature.function"), "As it is")
        press(page, "Add")

    press(window.show_step("split"), "Five blocks per symbol")

    page = window.show_step("models")
    while page.cards:
        click(page.cards[0].remove)
    for kind in ("linear", "ridge", "tree"):
        click(find_button(page, "Add model"))
        click(find(page.findChildren(Catalogue)[-1], f"add.{kind}"))
    depth = page.cards[-1].form.parameters.rows["max_depth"].single
    click(depth.box)
    type_into(depth.inner.spin, "4")
    click_run(window)

    monkeypatch.setenv("FOLDWISE_HOME", str(tmp_path))
    expected = evaluate(prepare(load_study(shared / "studies/crypto_blocks.toml")))
    assert expected.results.info.reused == 0
    for model in expected.results.models:
        np.testing.assert_array_equal(document.evaluation.results.model(model.name).predicted, model.predicted)
    assert_shows(window, expected)
