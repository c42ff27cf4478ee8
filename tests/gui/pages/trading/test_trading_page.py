import numpy as np
import pytest

from gui.charts.axes import growth_ticks
from tests.gui.driving import click, click_run, find, find_button, open_file, settle, visible_text


def ran(window, path, **changes):
    open_file(window, path)
    window.document.change({"models": [{"kind": "ridge"}, {"kind": "linear"}], **changes})
    click_run(window)
    page = window.show_step("results/Trading").view.panel
    settle(window.document)
    return page


def net_returns(page):
    return page.table.model.frame["net_return"].tolist()


def test_a_higher_cost_lowers_returns_without_a_refit_and_counts_as_trials(window, prices_csv):
    page, document = ran(window, prices_csv), window.document
    click(find_button(page, "Show trading"))
    settle(document)
    before, models = net_returns(page), document.evaluation.results.models
    assert "allows for 2 trials" in page.luck.text()

    find(page, "trading.cost_bps").edited.emit(20.0)
    settle(document)
    assert all(now < then for now, then in zip(net_returns(page), before, strict=True))
    assert document.evaluation.results.models is models
    assert not document.stale
    assert "allows for 4 trials" in page.luck.text()

    click(find_button(page, "Switch trading off"))
    assert document.study.trading is None
    assert not page.equity.isVisible()


def test_choosing_a_symbol_in_the_table_draws_it(window, prices_csv):
    page = ran(window, prices_csv, trading={})
    assert page.equity.title.endswith("portfolio")
    page.tabs.setCurrentIndex(2)
    settle(window.document)
    page.table.view.selectRow(1)
    settle(window.document)
    symbol = window.document.table.symbols[1]
    assert page.equity.title.endswith(symbol)
    assert page.symbol.value() == symbol


def test_the_fill_is_chosen_by_mouse_and_the_years_add_up(window, prices_csv):
    page, document = ran(window, prices_csv, trading={}), window.document
    fill, before = find(page, "trading.fill").combo, net_returns(page)
    assert [fill.itemText(at) for at in range(fill.count())][-2:] == ["A bar later", "Same bar"]
    fill.setCurrentIndex(fill.count() - 1)
    settle(document)
    assert document.study.trading.fill == "same_bar"
    assert not document.stale
    assert net_returns(page)[:-1] != before[:-1]
    fill.setCurrentIndex(0)
    settle(document)
    assert (document.study.trading.fill, net_returns(page)) == (None, before)

    page.tabs.setCurrentIndex(1)
    settle(document)
    assert (1 + page.table.model.frame["holding"]).prod() - 1 == pytest.approx(before[-1])


@pytest.mark.parametrize(("low", "high"), [(-0.001, 0.002), (-0.2, 0.3), (-0.4, 2.2), (-4, 0.1), (0, 40)])
def test_the_log_axis_has_a_few_spaced_ticks_at_any_range(low, high):
    ticks = np.sort(growth_ticks(low, high, 8))
    assert 3 <= len(ticks) <= 9
    assert low <= ticks[0] <= ticks[-1] <= high
    assert np.diff(ticks).min() >= 0.99 * (high - low) / 8


def test_an_opened_holdout_shows_its_trading_while_trading_is_on(window, prices_csv, answers):
    ran(window, prices_csv, trading={})
    page, document = window.show_step("holdout"), window.document
    settle(document)
    answers.give("Open the holdout")
    click(page.open_button)
    settle(document)
    page.opened.tabs.setCurrentIndex(1)
    assert "After costs" in visible_text(page)
    assert page.opened.trading.table.shown_frame()["Model"].iloc[[0, -1]].tolist() == [
        page.pick.value(),
        "Buy and hold",
    ]
    document.change({"trading": None})
    settle(document)
    assert not page.opened.tabs.isVisible()
    assert "After costs" not in visible_text(page)


def test_it_says_why_it_is_unavailable_and_is_otherwise_absent(window, prices_csv):
    assert "ready-made outcome" in visible_text(ran(window, prices_csv, trading={}, **{"target.kind": "as_is"}))
    window.document.change({"trading": None})
    settle(window.document)
    assert window.show_step("results/Trading").view.title == "Overview"


def test_the_sentence_and_the_chart_are_of_the_selected_model(window, prices_csv):
    page = ran(window, prices_csv, trading={})
    for name in ("linear", "ridge"):
        window.document.selection.set(model=name)
        settle(window.document)
        assert page.detail.text().startswith(f"After costs, {name} ") and name.capitalize() in page.equity.title
    page.tabs.setCurrentIndex(3)
    settle(window.document)
    assert "allows for 2 trials" in visible_text(page) and not page.table.view.isVisible()


def test_the_stress_study_shows_its_two_crises(window, shared):
    open_file(window, shared / "studies/aapl_stress.toml")
    click_run(window)
    page = window.show_step("results/Trading").view.panel
    settle(window.document)
    assert "Dot-com crash" in page.equity.tip_at(11500, 0)
    assert "Financial crisis" in page.equity.tip_at(14100, 0)
    assert page.equity.tip_at(13000, 0) == "Nothing was tested here."
