import pytest

from engine.ledger.database import ledger_path
from tests.gui.driving import click, click_run, find_button, open_file, settle, visible_text


@pytest.fixture
def page(window, prices_csv):
    open_file(window, prices_csv)
    window.document.change({"models": [{"kind": "ridge"}, {"kind": "linear"}]})
    page = window.show_step("holdout")
    settle(window.document)
    return page


def run_and_return(window):
    click_run(window)
    window.show_step("holdout")
    settle(window.document)


def choose(page, pick):
    page.pick.set_value(pick)
    page.pick.edited.emit(pick)


def open_as(window, page, answers, answer):
    answers.give(answer)
    click(page.open_button)
    settle(window.document)


def test_opening_takes_a_run_a_pick_and_a_confirmation(window, page, answers):
    assert not page.open_button.isVisible()
    assert "Run the study first" in visible_text(page)
    run_and_return(window)
    choose(page, "linear")
    open_as(window, page, answers, "Cancel")
    assert (page.state.text(), window.document.holdout) == ("Sealed", None)

    open_as(window, page, answers, "Open the holdout")
    assert "with linear as your pick" in answers.asked[-1]
    assert page.state.text() == "Opened"
    assert "On the holdout, linear" in visible_text(page)
    assert page.opened.table.shown_frame().iloc[0, :2].tolist() == ["linear", "pick"]
    assert not page.open_button.isVisible()

    window.document.set_holdout(None)
    settle(window.document)
    click(find_button(page, "Show the holdout"))
    settle(window.document)
    assert page.state.text() == "Opened"

    choose(page, "ridge")
    open_as(window, page, answers, "Take another look")
    assert page.state.text() == "Opened 2 times"
    assert "Only the first look was a clean test" in page.notices.messages[0]


def test_another_study_does_not_show_the_earlier_opening(window, page, answers):
    run_and_return(window)
    open_as(window, page, answers, "Open the holdout")
    window.document.change({"seed": 1})
    settle(window.document)
    assert not page.open_button.isVisible()
    run_and_return(window)
    assert not page.opened.isVisible()
    assert page.open_button.text() == "Take another look…"


def test_a_damaged_ledger_is_said_before_opening(window, page, answers):
    ledger_path().write_bytes(b"")
    run_and_return(window)
    assert page.state.text() == "Unknown"
    open_as(window, page, answers, "Open the holdout")
    assert "is damaged" in answers.asked[-1]
    assert "Looks before then are unknown" in page.notices.messages[0]


def test_without_a_holdout_it_points_to_the_split(window, page):
    window.document.change({"holdout.size": "none"})
    settle(window.document)
    assert "This study has no holdout" in visible_text(page)


def test_an_opened_holdout_is_no_longer_called_sealed_when_it_is_dropped(window, page, answers):
    def question():
        answers.give("Cancel")
        window.document.change({"holdout": {"size": "none"}})
        settle(window.document)
        return answers.asked[-1]

    run_and_return(window)
    assert question().startswith("Drop the sealed holdout?")
    open_as(window, page, answers, "Open the holdout")
    assert question().startswith("Drop the opened holdout?")
    assert "sealed" not in visible_text(window.show_step("split"))
