from datetime import date

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QDate, QPoint

from engine.core.fields import to_micros
from engine.core.findings import Fix
from engine.core.lengths import DAY
from engine.splits.holdout import pinned
from engine.splits.plan import Role
from engine.splits.presets import PRESETS
from engine.study.strategies import STRATEGIES
from gui.state.guard import KEEP, RELEASE
from tests.building import plain, rows_in, walks
from tests.gui.driving import click, click_run, find, find_button, open_file, settle, visible_text
from tests.gui.pointing import choose, click_at, drag, point_at, type_into

MONTHS = 400


@pytest.fixture
def open_split(window, tmp_path):
    def open_split(frame=None):
        frame = walks(2, MONTHS, "MS", start="1990-01-01") if frame is None else frame
        frame.drop(columns="x", errors="ignore").to_csv(tmp_path / "data.csv", index=False)
        open_file(window, tmp_path / "data.csv")
        page = window.show_step("split")
        window.document.change({"models": [{"kind": "ridge"}]})
        settle(window.document)
        return page

    return open_split


def use_preset(window, page, title):
    if page.picker.presets[title].isVisible():
        click(page.picker.presets[title])
    else:
        next(entry for entry in page.picker.menu.actions() if entry.isVisible() and entry.text() == title).trigger()
    settle(window.document)


def seal(document):
    document.change({"holdout": pinned(document.study, document.labelled).holdout})
    settle(document)
    return set(document.prepared.plan.holdout_rows)


def held(document):
    settle(document)
    return set(document.prepared.plan.holdout_rows)


EXPECTED = {
    "Walk-forward": (5, 60),
    "Cross-validation": (5, 60),
    "Five blocks per symbol": (4, 16),
    "Rolling 300/6": (16, 0),
    "75/25": (1, 0),
    "70/15/15": (1, 60),
    "4-fold": (4, 0),
    "Ten random 70/30": (10, 0),
    "Stress periods": (3, 60),
}


@pytest.mark.parametrize("title", [preset.title for preset in PRESETS])
def test_each_preset_is_set_up_and_run_by_clicks(window, open_split, title):
    page, document = open_split(), window.document
    use_preset(window, page, title)
    folds, holdout = EXPECTED[title]
    assert [name for name, made in page.picker.presets.items() if made.isChecked()] == [title]
    assert f"{folds} scored fold" in page.sentence.text()
    assert ("Leaky." in visible_text(page)) == (title == "Ten random 70/30")
    click_run(window)
    results = document.evaluation.results
    assert results.complete and not document.stale
    assert (len(results.plan.scored_folds), len(results.plan.holdout_rows)) == (folds, 2 * holdout)


def test_every_strategy_starts_with_a_plan_and_its_own_form(window, open_split):
    page = open_split(walks(2, 600))
    for name, kind in reversed(STRATEGIES.items()):
        choose(page.picker.choice, kind.title)
        settle(window.document)
        assert window.document.prepared.study.split.strategy == name
        assert page.panel.plan is window.document.prepared.plan
        assert set(page.form.rows) <= set(kind.model_fields) and "purge" in page.form.rows


def test_a_plain_table_is_offered_only_what_suits_it(window, open_split):
    page = open_split(plain().drop(columns="kind"))
    offered = [title for title, made in page.picker.presets.items() if made.isVisible()]
    assert offered == ["Cross-validation", "70/15/15", "Ten random 70/30"]
    assert [entry.text() for entry in page.picker.menu.actions() if entry.isVisible()] == ["75/25", "4-fold"]
    assert page.picker.choice.combo.count() == 3 and not page.panel.timeline.markers
    click_at(page.panel.timeline, 1, page.panel.plan.test_rows[0] + 1.5)
    settle(window.document)
    assert page.details.table.model.frame["Row"].tolist() == [row + 1 for row in rows_in(page.panel.plan, Role.TEST, 1)]


def test_a_setting_redraws_the_plan_or_is_explained_beside_its_control(window, open_split):
    page = open_split()
    type_into(find(page, "split.folds").inner.spin, "8")
    settle(window.document)
    assert page.panel.timeline.lanes.plan.folds == 8 and "8 scored folds for 2 symbols, 16 fits" in page.sentence.text()
    use_preset(window, page, "Rolling 300/6")
    type_into(find(page, "split.train").inner.spin, "500")
    settle(window.document)
    [message] = page.form.rows["train"].notices.messages
    assert "500 bars" in message and "400 bars" in message


def test_switching_the_purge_off_is_marked_leaky_and_mended_in_a_click(window, open_split):
    page = open_split()
    click(find(page, "split.advanced"))
    find(page, "split.purge").box.click()
    settle(window.document)
    assert page.notices.messages[0].startswith("Leaky.")
    click(find_button(page, "Switch the purge on"))
    settle(window.document)
    assert window.document.study.split.purge and not page.notices.messages


def test_skipped_symbols_are_listed_with_their_reasons(window, open_split):
    frame = walks(3, 300)
    page = open_split(frame[(frame.symbol != "S01") | (frame.index % 300 < 10)])
    assert page.skipped.text() == "Of 3 symbols, 1 is never scored."
    click(page.skipped)
    settle(window.document)
    [(symbol, reason)] = page.details.table.model.frame.to_numpy()
    assert symbol == "S01" and "no usable test rows" in reason


def test_a_click_lists_a_regions_rows_but_no_value_of_the_holdout(window, open_split):
    page, document = open_split(), window.document
    table, plan, timeline = document.table, document.prepared.plan, page.panel.timeline

    def listed(time):
        click_at(timeline, 1, time)
        settle(document)
        return page.details.table.model.frame

    rows = rows_in(plan, Role.TEST, 2, 1)
    frame = listed(table.times[rows[20]])
    assert frame["price"].tolist() == table.frame["price"][rows].tolist()
    assert page.details.caption.text().startswith("S01 · Test · fold 3")
    frame = listed(table.times[-20])
    assert list(frame.columns) == ["Time"] and len(frame) == 60
    frame = listed(table.times[-61] + 15 * DAY)
    assert "Purged" in page.details.caption.text() and frame["Target"].isna().all()


def test_dragging_the_holdouts_edge_moves_it(window, open_split):
    page, document = open_split(), window.document
    timeline, clock = page.panel.timeline, document.table.clock
    for end in (300, 370):
        drag(timeline, point_at(timeline, 0, timeline.markers[0].start), point_at(timeline, 0, clock[end]))
        ticks = len(held(document)) // 2
        assert ticks == pytest.approx(MONTHS - end, abs=2)
        assert page.holdout.length.value() == f"{ticks} bars" and "stays put" not in page.holdout.note.text()
        assert to_micros(page.holdout.start.value()) == timeline.markers[0].start == clock[-ticks]


def test_dragging_into_a_sealed_holdout_asks_first(window, open_split, answers):
    page, document = open_split(), window.document
    sealed, timeline = seal(document), page.panel.timeline
    [marker] = timeline.markers
    answers.give("Cancel")
    drag(timeline, point_at(timeline, 0, marker.start), point_at(timeline, 0, document.table.clock[380]))
    assert held(document) == sealed and timeline.markers == [marker]
    assert answers.asked[0].startswith("Shrink the sealed holdout?")


def test_periods_are_added_dragged_edited_and_removed(window, open_split):
    page, document = open_split(), window.document
    use_preset(window, page, "Stress periods")
    timeline, before = page.panel.timeline, document.study.split.periods

    start, end = before[0].micros
    drag(timeline, point_at(timeline, 0, end), point_at(timeline, 0, to_micros(date(2005, 1, 1))))
    settle(document)
    period = document.study.split.periods[0]
    assert period.start == before[0].start and abs((period.end - date(2005, 1, 1)).days) < 40
    tab = QPoint(point_at(timeline, 0, start).x() + 20, int(timeline.marker_frame.area.top()) - 10)
    drag(timeline, tab, tab - QPoint(40, 0))
    settle(document)
    moved = document.study.split.periods[0]
    assert moved.start < period.start and abs((moved.end - moved.start) - (period.end - period.start)).days <= 1
    document.undo()
    assert document.study.split.periods[0] == period

    click(page.periods.cards[1].remove)
    page.periods.menu.aboutToShow.emit()
    offered = [action for action in page.periods.menu.actions() if action.isEnabled() and action.text()]
    assert [action.text().split(" (")[0] for action in offered] == ["My own period", "Dot-com crash", before[1].name]
    offered[0].trigger()
    type_into(page.periods.cards[2].editors["name"].line, "<b>Mine")
    settle(document)
    assert document.prepared.plan.fold_labels == ("Dot-com crash", before[2].name, "<b>Mine")
    page.periods.cards[2].editors["end"].field.setDate(QDate(1991, 1, 1))
    assert "before its start" in page.periods.notices.messages[0]


def test_data_without_a_known_crisis_is_offered_a_period_of_its_own(window, open_split):
    page = open_split(walks(1, 300, start="2024-01-01"))
    use_preset(window, page, "Stress periods")
    assert "None of the ready stress periods" in page.picker.refusal.messages[0]
    click(find_button(page, "Add my own period"))
    settle(window.document)
    assert window.document.prepared.plan.fold_labels == ("Period 1",)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("answer", [KEEP, RELEASE, "Cancel"])
def test_a_preset_asks_before_it_drops_a_sealed_holdout(window, open_split, answers, answer, timed):
    page, document = open_split(None if timed else plain().drop(columns="kind")), window.document
    sealed, split = seal(document), document.study.split
    answers.give(answer)
    use_preset(window, page, "75/25")
    assert f"releases {len(sealed)} of its {len(sealed)} rows" in answers.asked[0]
    assert held(document) == (set() if answer == RELEASE else sealed)
    assert (document.study.split == split) == (answer == "Cancel")


def test_more_blocks_cannot_shrink_a_sealed_holdout_unasked(window, open_split, answers):
    page, document = open_split(), window.document
    use_preset(window, page, "Five blocks per symbol")
    sealed = seal(document)
    for answer, blocks in (("Cancel", 5), (KEEP, 8)):
        answers.give(answer)
        type_into(find(page, "split.blocks").spin, "8")
        assert held(document) == sealed
        assert find(page, "split.blocks").value() == document.study.split.blocks == blocks


@pytest.mark.parametrize("timed", [True, False])
def test_only_a_new_size_unpins_the_holdout(window, open_split, answers, timed):
    page, document = open_split(None if timed else plain().drop(columns="kind")), window.document
    sealed, pins = seal(document), document.study.holdout
    choose(page.picker.choice, "Single split")
    assert held(document) == sealed and document.study.holdout == pins
    type_into(page.holdout.length.inner.spin, "20")
    assert held(document) > sealed
    assert document.study.holdout.model_dump(exclude_none=True) == {"size": "20%"}
    answers.give("Cancel")
    type_into(page.holdout.length.inner.spin, "10")
    assert held(document) > sealed and page.holdout.length.value() == "20%"


def test_another_file_replaces_the_plan_and_the_controls(window, open_split, answers, tmp_path):
    page = open_split()
    pd.DataFrame({"a": np.arange(60) % 7, "y": np.arange(60) % 11 / 3}).to_csv(tmp_path / "plain.csv", index=False)
    window.document.open_data(tmp_path / "plain.csv")
    settle(window.document)
    assert not page.panel.plan.timed and not page.panel.timeline.markers
    assert page.holdout.length.inner.unit.combo.count() == 2


@pytest.mark.parametrize(("answer", "kept"), [("Cancel", True), (RELEASE, False)])
def test_a_fix_asks_before_it_releases_sealed_rows(window, open_split, answers, answer, kept):
    open_split()
    sealed = seal(document := window.document)
    answers.give(answer)
    document.apply(Fix("Do without", {"holdout.size": "none", "holdout.start": None}))
    assert held(document) == (sealed if kept else set())


def test_undo_neither_releases_sealed_rows_nor_unseals_them_unasked(window, open_split, answers):
    open_split()
    document = window.document
    document.change({"holdout": {"size": "30%"}})
    document.change({"split.folds": 3})
    click_run(window)
    sealed = held(document)
    document.undo()
    assert held(document) == sealed and document.study.holdout.start is None
    for release in (document.undo, lambda: document.change({"holdout.size": "5%"})):
        answers.give("Cancel")
        release()
        assert held(document) == sealed
    assert len(answers.asked) == 2
