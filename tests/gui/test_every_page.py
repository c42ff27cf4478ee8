"""What must hold of every page, once each has something to show."""

import gc
import weakref

import pytest
from PySide6.QtWidgets import QAbstractButton

from gui.shell.steps import STEPS
from gui.widgets.frame import PageFrame
from tests.gui.driving import click, click_run, find_button, open_file, settle


@pytest.fixture
def visited(window, prices_csv, answers):
    document = window.document
    open_file(window, prices_csv)
    document.change({"models": [{"kind": "ridge"}], "trading": {}})
    click_run(window)
    answers.give("Open the holdout")
    page = window.show_step("holdout")
    settle(document)
    click(find_button(page, "Open the holdout…"))
    settle(document)
    for step in STEPS:
        window.show_step(step)
        settle(document)
    return window


def test_every_page_fits_into_the_smallest_window(visited):
    visited.resize(1, 1)
    for step in STEPS:
        page = visited.show_step(step)
        settle(visited.document)
        assert page.size().expandedTo(page.minimumSizeHint()) == page.size(), step


def test_the_settings_column_is_as_wide_on_every_page_but_the_list_of_models(visited):
    widths = {}
    for step in STEPS:
        if isinstance(page := visited.show_step(step), PageFrame):
            settle(visited.document)
            widths[step] = page.scroll_area.width()
    assert widths.pop("models") == 600
    assert set(widths.values()) == {360}


def test_a_button_that_goes_hands_the_focus_to_no_other_button(visited):
    page = visited.show_step("results/Trading").view.panel
    visited.activateWindow()
    settle(visited.document)
    (button := find_button(page, "Switch trading off")).setFocus()
    click(button)
    settle(visited.document)
    assert not isinstance(visited.focusWidget(), QAbstractButton)


def test_no_page_holds_on_to_the_earlier_file(visited, answers, tmp_path):
    document = visited.document
    names = ("reading", "table", "labelled", "prepared", "evaluation", "holdout")
    earlier = {name: weakref.ref(getattr(document, name)) for name in names}
    earlier |= {"plan": weakref.ref(document.prepared.plan), "results": weakref.ref(document.evaluation.results)}

    (other := tmp_path / "other.csv").write_text("x,y\n" + "".join(f"{x},{x * x % 7}\n" for x in range(60)))
    answers.give("Discard")
    open_file(visited, other)
    gc.collect()
    assert len(document.table) == 60
    assert [name for name, reference in earlier.items() if reference() is not None] == []
