import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtWidgets import QApplication, QWidget

from engine.study.catalogue import KINDS
from engine.workflow.model_sets import quick_set, thorough_set
from gui.pages.models.catalogue import Catalogue
from gui.pages.models.values import parse_value, parse_values, value_text
from resources.simulated import coin_panel
from tests.gui.driving import click, click_run, find, find_button, open_file, settle, visible_text
from tests.gui.pointing import choose, type_into


@pytest.fixture
def prices(tmp_path):
    coin_panel(coins=3, hours=400).to_parquet(path := tmp_path / "prices.parquet")
    return path


@pytest.fixture
def page(window, prices):
    open_file(window, prices)
    window.document.change({"models": quick_set(classify=False)})
    page = window.show_step("models")
    settle(window.document)
    return page


def catalogue(page):
    click(find_button(page, "Add model"))
    return page.findChildren(Catalogue)[-1]


def offered(page):
    dialog = catalogue(page)
    kinds = {name for name in KINDS if dialog.findChild(QWidget, f"add.{name}")}
    dialog.close()
    return kinds


def add(window, page, kind):
    click(find(catalogue(page), f"add.{kind}"))
    settle(window.document)
    return page.cards[-1].form


def names(window):
    return [model.name for model in window.document.study.models]


def test_it_shows_the_chosen_models_with_an_estimate_and_the_baselines(window, page):
    text = visible_text(page)
    assert not any(kind.good_for in text for kind in KINDS.values()) and "Training mean" not in text
    assert page.baseline_fold.header.text() == "Compared with 4 baselines"
    assert [card.name.text() for card in page.cards] == ["Ridge", "k-NN", "Random forest"]
    assert page.estimate.text().startswith("3 models, 45 fits: about ")
    assert [line.split(":")[0] for line in page.baselines.text().split("\n\n")[1:]] == [
        "No change (naive)",
        "Training mean",
        "Exponential smoothing",
        "Mean reversion",
    ]
    click(page.sets["Thorough set"])
    assert window.document.study.models == thorough_set(classify=False)
    window.document.undo()
    assert window.document.study.models == quick_set(classify=False) and len(page.cards) == 3
    click(page.sets["Quick set"])
    assert page.sets["Quick set"].isChecked() and names(window) == ["ridge", "boosting"]


def test_every_kind_gets_a_form_of_its_parameters_at_their_defaults(window, page):
    window.document.change({"models": []})
    for name, kind in KINDS.items():
        if kind.can(classify=False) and kind.installed:
            click(find(catalogue(page), f"add.{name}"))
            rows = page.cards[-1].form.parameters.rows
            assert {key: row.single.value() for key, row in rows.items()} == {p.name: p.default for p in kind.params}
            assert window.document.study.models[0].params == {}
            click(page.cards[0].remove)


def test_models_are_added_again_renamed_copied_and_removed(window, page):
    add(window, page, "ridge")
    type_into(find(page, "models.3.name").line, "knn")
    assert "2 models are called 'knn'" in visible_text(page) and names(window)[3] == "ridge_2"
    type_into(find(page, "models.3.name").line, "<b>Mine")
    type_into(page.cards[3].form.parameters.rows["alpha"].single.spin, "0,5")
    click(page.cards[3].copy)
    click(page.cards[0].remove)
    assert names(window) == ["knn", "forest", "<b>Mine", "<b>Mine_2"]
    assert window.document.study.models[3].params == {"alpha": 0.5}


def test_a_tuned_pooled_model_with_another_parameter_is_set_up_and_run_by_clicks(window, page):
    window.document.change({"models": []})
    form = add(window, page, "tree")
    parameters = form.parameters
    for name in ("max_depth", "min_samples_leaf"):
        parameters.rows[name].tune.box.click()
    type_into(parameters.rows["max_depth"].tried.line, "2, 3 none")
    parameters.tries.box.click()
    type_into(parameters.tries.inner.spin, "4")
    type_into(parameters.new_name, "max_features")
    type_into(parameters.new_value, "sqrt")
    choose(find(page, "models.0.scope"), "Pooled over all symbols")
    study = window.document.study
    assert study.models[0].model_dump(include={"params", "tune", "tries", "scope"}) == {
        "scope": "pooled",
        "params": {"max_features": "sqrt"},
        "tune": {"max_depth": [2, 3, "none"], "min_samples_leaf": [1, 5, 20, 50]},
        "tries": 4,
    }
    assert "4 of the 12 combinations" in parameters.tuning.text()
    click_run(window)
    assert (
        window.document.evaluation.results.complete and window.document.evaluation.results.study.models == study.models
    )


def test_bad_values_and_names_are_explained_before_a_run(window, page):
    parameters = add(window, page, "knn").parameters
    row = parameters.rows["n_neighbors"]
    row.tune.box.click()
    type_into(row.tried.line, "3, 0")
    assert "0 is not a value for Neighbours, which takes whole numbers from 1" in row.notices.messages[0]
    assert window.document.study.models[3].tune == {"n_neighbors": [3, 5, 10, 15, 25, 50]}
    parameters.new_name.setText("leafsize")
    type_into(parameters.new_value, "5")
    settle(window.document)
    assert "Did you mean ‘leaf_size’?" in parameters.rows["leafsize"].notices.messages[0]
    assert not page.cards[-1].notices.messages and not page.notices.messages
    click(find_button(parameters, "Change to leaf_size"))
    settle(window.document)
    assert window.document.study.models[-1].params == {"leaf_size": 5} and "Did you mean" not in visible_text(page)


def test_a_refusal_moves_to_the_folded_card_and_its_button_mends_it(window, page):
    window.document.change({"models": [{"kind": "ridge", "params": {"fit_intercept": False}}]})
    settle(window.document)
    assert "centring puts an intercept back" in page.cards[0].notices.messages[0]
    click(page.cards[0].unfold)
    settle(window.document)
    assert page.cards[0].form.parameters.rows["fit_intercept"].notices.messages and not page.cards[0].notices.messages
    click(find_button(page, "Do not standardise"))
    settle(window.document)
    assert not window.document.study.models[0].scale and "about" in page.estimate.text()


def test_a_long_run_asks_first_and_offers_a_shorter_one(window, page, answers):
    slow = {"kind": "forest", "params": {"n_estimators": 100_000_000}}
    window.document.change({"models": [{"kind": "ridge"}, slow]})
    settle(window.document)
    assert "The slowest model is random forest" in page.notices.messages[0]
    (shorter,) = page._outlook.long_run.fixes
    answers.give("Cancel", shorter.label)
    click_run(window)
    assert answers.asked[0].startswith("This run will take about") and window.document.evaluation is None
    click_run(window)
    assert names(window) == ["ridge"] and window.document.evaluation.results.complete


def test_a_studys_unusual_values_survive_an_edit(window, page):
    model = {"kind": "mlp", "params": {"hidden_layer_sizes": [50, 20], "activation": "tanh"}, "tune": {"tol": [0.1]}}
    window.document.change({"models": [model]})
    click(page.cards[0].unfold)
    rows = page.cards[0].form.parameters.rows
    assert rows["hidden_layer_sizes"].single.line.text() == "[50, 20]"
    type_into(rows["max_iter"].single.spin, "30")
    assert window.document.study.models[0].params == model["params"] | {"max_iter": 30}
    assert window.document.study.models[0].tune == model["tune"]


def test_the_picker_suits_the_target(window, page):
    form = add(window, page, "forest")
    assert "logistic" not in offered(page) and not find(form, "models.3.balance").isVisible()
    window.document.change({"target.kind": "direction"})
    settle(window.document)
    assert offered(page) & {"logistic", "cubist"} == {"logistic"}
    find(form, "models.3.balance").box.click()
    assert window.document.study.models[3].balance and "Commonest class" in page.baselines.text()


def test_a_missing_extra_says_how_to_add_it(window, prices, monkeypatch):
    monkeypatch.setattr("engine.study.catalogue.find_spec", lambda name: None)
    open_file(window, prices)
    page = window.show_step("models")
    assert "lightgbm" not in offered(page) and KINDS["lightgbm"].how_to_install in visible_text(catalogue(page))


def test_custom_and_column_ask_for_what_they_need_and_import_nothing(window, page, tmp_path, monkeypatch):
    (tmp_path / "my_models.py").write_text("class Mine: ...")
    monkeypatch.syspath_prepend(tmp_path)
    parameters = add(window, page, "custom").parameters
    assert page.cards[3].notices.messages
    type_into(find(page, "models.3.estimator").line, "my_models.Mine")
    parameters.new_name.setText("depth")
    type_into(parameters.new_value, "3")
    add(window, page, "column")
    assert page.cards[4].notices.messages
    choose(find(page, "models.4.column"), "volume")
    settle(window.document)
    assert "about" in page.estimate.text() and "my_models" not in sys.modules


def test_pooling_on_the_per_symbol_clock_is_refused_with_its_remedy(window, page):
    window.document.change({"split.clock": "per_symbol", "models.0.scope": "pooled"})
    settle(window.document)
    click(find_button(page, "Split all on the same dates"))
    settle(window.document)
    assert window.document.prepared.study.split.clock == "shared"


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.1, 1,10", [0.1, 1, 10]),
        ("0,1; 0,5; 1e3", [0.1, 0.5, 1000]),
        ("None, True, sqrt, 'a b',", ["none", True, "sqrt", "a b"]),
        ("(50, 20), [10]", [[50, 20], [10]]),
    ],
)
def test_lists_are_read_as_people_type_them(text, values):
    assert parse_values(text, None) == values


@given(
    st.recursive(
        st.one_of(st.booleans(), st.integers(), st.floats(allow_nan=False, allow_infinity=False), st.text("ab1 ")),
        lambda inner: st.lists(inner, max_size=3),
        max_leaves=4,
    )
)
def test_a_value_reads_back_as_it_is_shown(value):
    assert repr(parse_value(value_text(value))) == repr(value)


def test_a_column_is_dated_and_ticked_as_one_that_must_be_beaten(window, tmp_path):
    frame = coin_panel(coins=1, hours=400)
    frame.assign(plan=frame["close"] * 1.0001).to_parquet(path := tmp_path / "planned.parquet")
    open_file(window, path)
    window.document.change({"models": quick_set(classify=False)})
    page = window.show_step("models")
    add(window, page, "column")
    choose(find(page, "models.3.column"), "plan")
    settle(window.document)
    QApplication.processEvents()
    click(find_button(page, "For their own row's date"))
    find_button(page, "Must be beaten").click()
    settle(window.document)
    model = window.document.study.models[3]
    assert model.must_beat and model.predicts == "own_row" and not page.cards[3].notices.messages
    assert page.baselines.text().splitlines()[-1].startswith("column: ")
    click_run(window)
    assert "column" in window.document.evaluation.scores.baselines
