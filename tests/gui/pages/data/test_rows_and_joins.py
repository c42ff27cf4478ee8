import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from tests.gui.driving import find, open_file, settle, visible_text
from tests.gui.mouse import Mouse
from tests.reading import saved

DAYS = pd.date_range("2021-01-04", periods=280)
PRICES = pd.DataFrame({"Date": DAYS, "Close": 100 * np.exp(np.random.default_rng(0).normal(0, 0.01, 280).cumsum())})
MONTHS = pd.DataFrame({"month": pd.date_range("2021-01-01", periods=12, freq="MS"), "cpi": range(12), "jobs": 7.5})


@pytest.fixture
def mouse_on(window):
    def open_page(frame):
        open_file(window, saved(frame.to_csv(index=False)))
        window.show_step("data")
        settle(window.document)
        return Mouse(window)

    return open_page


def test_a_file_is_added_previewed_edited_and_removed(window, mouse_on, answers):
    mouse, document = mouse_on(PRICES), window.document
    answers.give(saved(MONTHS.to_csv(index=False), "economy.csv"))
    mouse.press("Add columns from another file…")
    assert "252 of 280 rows have a match" in visible_text(mouse.page)
    first = find(mouse.page, "Match").shown_frame().iloc[2].tolist()
    assert first == ["2021-02-01", "2021-01-01", "2021-02-01", 0, 7.5]
    mouse.click(find(mouse.page, "join.delay").box)
    assert document.table.frame.cpi[0] == 0
    find(mouse.page, "join.columns").item(1).setCheckState(Qt.CheckState.Unchecked)
    settle(document)
    assert list(document.table.frame) == ["Close", "cpi"]
    mouse.press("Use as features")
    assert "cpi" in document.prepared.study.features
    mouse.press("Remove")
    assert list(document.prepared.table.frame) == ["Close"]


def test_a_file_that_matches_nothing_says_so_and_can_be_removed(window, mouse_on, answers):
    mouse = mouse_on(PRICES)
    answers.give(saved(MONTHS.assign(month=MONTHS.month + pd.DateOffset(years=5)).to_csv(index=False), "late.csv"))
    mouse.press("Add columns from another file…")
    assert "0 of 280 rows" in visible_text(mouse.page)
    mouse.press("Remove this file")
    assert window.document.prepared is not None


def test_order_lines_are_summed_by_any_period_and_column(window, mouse_on):
    draws = np.random.default_rng(0)
    orders = pd.DataFrame(
        {"Date": draws.choice(DAYS, 3000), "Region": draws.choice(["N", "S"], 3000), "Sales": draws.random(3000)}
    )
    mouse, document = mouse_on(orders), window.document
    mouse.choose("data.duplicates", "Add them up")
    mouse.choose("data.every", "Weeks")
    mouse.choose("data.symbol", "Region")
    assert (len(document.table), document.table.symbols) == (80, ("N", "S"))
    assert document.table.frame.Sales.sum() == pytest.approx(orders.Sales.sum())


def test_a_spike_is_named_and_blanked(window, mouse_on):
    mouse = mouse_on(PRICES.assign(Close=PRICES.Close * np.where(PRICES.index == 100, 10, 1)))
    assert "line 102" in visible_text(mouse.page)
    mouse.press("Treat it as missing")
    assert list(np.flatnonzero(window.document.table.frame.Close.isna())) == [100]
    mouse.press("Undo", mouse.page)
    assert window.document.table.frame.Close.notna().all()


def test_steps_are_never_shown_as_dates(mouse_on):
    mouse = mouse_on(pd.DataFrame({"ds": range(1, 281), "y": PRICES.Close}))
    assert "step 1 to step 280" in visible_text(mouse.page)
    for name in ("Preview", "Health"):
        model = find(mouse.page, name).view.model()
        assert not any(
            "1970" in str(model.data(model.index(0, column), Qt.ItemDataRole.DisplayRole))
            for column in range(model.columnCount())
        )
