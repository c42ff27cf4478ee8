import numpy as np
import pandas as pd

from engine.splits.plan import Role
from tests.building import rows_in, walks
from tests.gui.driving import click, find, find_button, open_file, settle, visible_text


def split_page(window, frame, path):
    frame.to_csv(path, index=False)
    open_file(window, path)
    page = window.show_step("split")
    settle(window.document)
    return page


def test_an_identifier_is_kept_together_until_the_user_says_otherwise(window, tmp_path):
    draws = np.random.default_rng(0)
    frame = pd.DataFrame({"customer_id": np.repeat(np.arange(80), 5), "a": draws.normal(size=400)})
    page = split_page(window, frame.assign(y=draws.normal(size=400)), tmp_path / "data.csv")
    assert "keeping each customer_id together" in page.sentence.text()
    assert list(window.document.study.features) == ["a"]
    click(find_button(page, "The same ones will be predicted again"))
    settle(window.document)
    assert find(page, "split.group").combo.currentText() == "Nothing"
    assert "same values of customer_id" in visible_text(page)


def test_choosing_the_symbol_tests_on_unseen_series(window, tmp_path):
    page = split_page(window, walks(6, 400, "D").drop(columns="x"), tmp_path / "data.csv")
    window.document.change({"models": [{"kind": "ridge"}]})
    find(page, "split.group").combo.setCurrentText("symbol")
    settle(window.document)
    click(find_button(page, "Learn from all series together"))
    settle(window.document)
    assert rows_in(window.document.prepared.plan, Role.HISTORY)
    assert "keeping each symbol on one side" in page.sentence.text()
