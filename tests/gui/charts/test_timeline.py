from dataclasses import replace
from threading import current_thread, main_thread

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.core.lengths import DAY, HOUR
from engine.splits.plan import NO_FOLD, Role
from gui.charts.timeline.backdrop import Backdrop
from gui.charts.timeline.bars import Bars
from gui.charts.timeline.chart import Timeline
from gui.charts.timeline.frame import LEAST_LANE_HEIGHT, Frame
from gui.charts.timeline.gathering import GatheredPlan, as_drawn
from gui.charts.timeline.lanes import Lanes
from gui.charts.timeline.painting import CellScores
from gui.charts.timeline.panel import TimelinePanel
from gui.core import theme
from gui.core.selection import Selection
from tests.building import plain, prepared_of, rows_in, walks
from tests.gui.driving import click, wait_until
from tests.gui.pointing import choose, click_at, drag, point_at


@pytest.fixture
def selection():
    return Selection()


@pytest.fixture
def show(qtbot, selection):
    def show(prepared, enriched=True):
        qtbot.addWidget(panel := TimelinePanel(selection))
        panel.set_plan(prepared.plan, prepared.labelled if enriched else None)
        panel.resize(800, 420)
        panel.show()
        QApplication.processEvents()
        return panel

    return show


def middle_time(prepared, role, fold, symbol):
    rows = rows_in(prepared.plan, role, fold, symbol)
    return prepared.table.times[rows[len(rows) // 2]]


def colour_at(timeline, lane, time):
    return timeline.view.grab().toImage().pixelColor(point_at(timeline, lane, time)).name()


def bars_of(lanes, first=None, last=None, width=600):
    first, last = lanes.extent if first is None else (first, last)
    frame = Frame(QRectF(0, 0, width, 16 * len(lanes)), first, last, 0, 16)
    return Bars.of(lanes, frame, range(len(lanes)))


def test_a_plan_alone_is_drawn_on_its_dates_even_before_1970(show):
    prepared = prepared_of(walks(rows=600, freq="MS", start="1930-01-01"), holdout="15%")
    timeline = show(prepared, enriched=False).timeline
    assert len(timeline.lanes) == 5
    first, last = (
        prepared.table.times[rows_in(prepared.plan, Role.TEST, 0, 0)][[0, -1]].astype("M8[us]").astype("M8[M]")
    )
    assert timeline.lanes.names[0] == f"1 · {first} to {last}"
    for role in (Role.TRAIN, Role.TEST):
        assert colour_at(timeline, 2, middle_time(prepared, role, 2, 0)) == theme.LIGHT.roles[role]
    assert colour_at(timeline, 0, middle_time(prepared, Role.TEST, 4, 0)) == theme.LIGHT.surface
    assert [key.label for key in timeline.keys] == ["Train", "Purged", "Test", "Holdout"]


def test_roles_differ_by_more_than_colour(show):
    keys = show(prepared_of(walks(), holdout="15%", split={"strategy": "kfold"}), enriched=False).timeline.keys
    assert (
        len({(key.shape, key.hatch and key.hatch.style()) for key in keys})
        == len(keys)
        == len(set(Role) - {Role.HISTORY})
    )


def test_one_purged_row_in_twenty_thousand_is_seen_and_covers_no_test():
    bars = bars_of(Lanes.of_symbol(prepared_of(walks(rows=20_000), split={"strategy": "kfold"}).plan, 0)[2:3])
    assert bars.role.tolist() == [Role.TRAIN, Role.PURGED, Role.TEST, Role.PURGED, Role.EMBARGO, Role.TRAIN]
    assert (bars.right - bars.left >= 3).all()
    assert (bars.right[1:4] <= bars.left[2:5]).all()


@given(st.sampled_from(["walk_forward", "kfold", "combinatorial", "blocks"]), st.floats(0, 0.8), st.floats(0.05, 1))
def test_at_any_zoom_every_row_in_view_lies_under_a_bar_of_its_role(strategy, start, share):
    prepared = prepared_of(walks(2, 300), "3 bars", holdout="15%", split={"strategy": strategy})
    lanes, times = Lanes.of_symbol(prepared.plan, 1), prepared.table.times
    first = times[0] + start * 300 * HOUR
    length = share * 300 * HOUR
    bars = bars_of(lanes, first, first + length)
    for fold in range(prepared.plan.folds):
        for role in Role:
            rows = rows_in(prepared.plan, role, NO_FOLD if role == Role.HOLDOUT else fold, 1)
            x = (times[rows] + HOUR / 2 - first) / length * 600
            x = x[(x > 1) & (x < 599)][:, None]
            own = bars[(bars.lane == fold) & (bars.role == role)]
            assert ((own.left - 1 <= x) & (x <= own.right + 1)).any(axis=1).all()


def test_shuffled_times_are_sampled_fairly_at_a_cost_set_by_the_screen():
    plan = prepared_of(walks(rows=50_000), split={"strategy": "kfold", "shuffle": True}).plan
    bars = bars_of(Lanes.of_symbol(plan, 0))
    assert len(bars) <= 5 * 600
    assert (bars.right - bars.left)[bars.role == Role.TEST].sum() / 3000 == pytest.approx(0.2, abs=0.03)


def test_a_shuffled_table_is_a_staircase_of_the_true_sizes_and_a_click_finds_the_real_rows(show, qtbot):
    plan = (prepared := prepared_of(plain(5000), holdout="20%", split={"strategy": "kfold", "folds": 5})).plan
    panel = show(prepared)
    drawn = panel.timeline.lanes.plan.regions
    tests = drawn.role == Role.TEST
    assert (drawn.start[tests].tolist(), drawn.stop[-1], len(drawn)) == ([0, 800, 1600, 2400, 3200], 4000, 14)
    assert panel.timeline.tip_at(100, 2) == "Train · fold 3\n3,200 rows"
    with qtbot.waitSignal(panel.region_clicked) as clicked:
        click_at(panel.timeline, 2, 2000)
    assert (plan.regions.role[clicked.args[0]], plan.regions.fold[clicked.args[0]]) == (Role.TEST, 2)


@pytest.mark.parametrize("bars", [6, 1])
def test_hundreds_of_folds_fit_at_once_below_the_series(show, bars):
    split = {"strategy": "walk_forward", "train": "300 bars", "test": f"{bars} bars"}
    prepared = prepared_of(walks(rows=900), split=split)
    timeline, last = show(prepared).timeline, prepared.plan.folds - 1
    assert last > 95 and not timeline.scroll_bar.isVisible() and timeline.frame.lanes_in_view(last + 1)[-1] == last
    for fold in (5, last - 5):
        assert colour_at(timeline, fold, middle_time(prepared, Role.TRAIN, fold, 0)) == theme.LIGHT.roles[Role.TRAIN]
    assert timeline.strip_frame.area.bottom() < timeline.frame.area.top()


def test_identical_lanes_are_grouped_under_the_staircase_of_folds(show, selection):
    frame = walks(10, 600)
    prepared = prepared_of(frame[~(frame.symbol.isin(["S00", "S04"]) & (frame.groupby("symbol").cumcount() < 290))])
    timeline = show(prepared).timeline
    assert timeline.lanes.names == ["S01 and 7 more", "S00 and 1 more"]
    assert (timeline.lanes.members(1), timeline.lanes.find(4, None)) == ("The same for S00, S04", 1)
    strip, picture = timeline.strip_frame, timeline.view.grab().toImage()
    x = int(strip.x(middle_time(prepared, Role.TEST, 2, 1)))
    seen = [picture.pixelColor(x, int(strip.middle(fold)) - 4).name() for fold in (1, 2, 3)]
    assert seen == [theme.LIGHT.surface, theme.LIGHT.roles[Role.TEST], theme.LIGHT.roles[Role.TRAIN]]
    QTest.mouseClick(timeline.view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(x, int(strip.middle(2))))
    assert (selection.symbol, selection.fold) == (None, 2)


def test_a_plain_table_is_drawn_by_row(show):
    timeline = show(prepared_of(plain(100), split={"strategy": "kfold", "shuffle": False})).timeline
    assert timeline.tip_at(30.5, 1) == "Test · fold 2\nrow 21 to row 40\n20 rows"


def test_late_listings_gaps_and_skipped_folds_show(show):
    frame = walks(3, 600)
    hour = frame.groupby("symbol").cumcount()
    frame = frame[~((frame.symbol == "S01") & (hour < 290)) & ~((frame.symbol == "S02") & hour.between(20, 70))]
    prepared = prepared_of(frame)
    panel = show(prepared)
    timeline, start = panel.timeline, prepared.table.times[0]
    assert {"Starts late", "Gap", "Skipped"} <= {key.label for key in timeline.keys}
    assert [(ends - start).tolist() for ends in Backdrop(prepared.labelled).gaps(2)] == [[20 * HOUR], [71 * HOUR]]
    picture = timeline.view.grab().toImage()
    above_the_line = [point_at(timeline, lane, start + 45 * HOUR) - QPoint(0, 5) for lane in range(3)]
    train, blank = theme.LIGHT.roles[Role.TRAIN], theme.LIGHT.surface
    assert [picture.pixelColor(point).name() for point in above_the_line] == [train, blank, blank]
    panel.chooser.combo.setCurrentIndex(3)
    assert timeline.lanes.skip_reason(1) == "9 usable training rows, fewer than 20"


@pytest.mark.parametrize("kind", ["future_return", "as_is"])
def test_one_symbols_picture_owes_nothing_to_the_holdout(show, kind):
    def picture(changed_from):
        frame = walks(rows=400)
        frame.loc[changed_from:, "price"] *= 50
        return show(prepared_of(frame, "5 bars", kind, "100 bars")).timeline.view.grab().toImage()

    # A ready-made label looks five bars ahead, so its last five values before the holdout lie inside it.
    first_hidden = 295 if kind == "as_is" else 300
    assert picture(first_hidden) == picture(400) != picture(first_hidden - 1)


def test_scores_colour_the_tests_and_show_on_hover(show):
    prepared = prepared_of(walks(2, 600))
    panel = show(prepared)
    gains = np.array([0.25, -0.25, 0, 0, 0, np.nan, 0, 0, 0, 0])
    panel.set_plan(prepared.plan, prepared.labelled, CellScores("Skill", gains))
    good, bad = (middle_time(prepared, Role.TEST, fold, 0) - 35 * HOUR for fold in (0, 1))
    assert colour_at(panel.timeline, 0, good) == theme.LIGHT.good
    assert QColor(colour_at(panel.timeline, 0, bad)).red() > 190
    assert panel.timeline.tip_at(bad / DAY, 0).splitlines()[::3] == ["S00 · Test · fold 2", "Skill -25.0%"]
    assert [key.label for key in panel.timeline.keys][3:7] == [
        "Skill",
        "-25.0% or worse",
        "+25.0% or better",
        "No score",
    ]


def test_the_selection_is_linked_both_ways(show, selection):
    prepared = prepared_of(walks(80))
    panel = show(prepared)
    panel.set_plan(prepared.plan, prepared.labelled, CellScores("Skill", np.zeros(400)))
    click_at(panel.timeline, 3, middle_time(prepared, Role.TEST, 2, 3))
    assert (selection.symbol, selection.fold) == ("S03", 2)
    selection.set(symbol="S70")
    assert 70 in panel.timeline.frame.lanes_in_view(80)
    choose(panel.mode, "One symbol")
    assert panel.timeline.lanes.symbols.tolist() == [70] * 5
    click(panel.forward)
    assert selection.symbol == "S71"
    selection.set(symbol="S05")
    assert panel.chooser.combo.currentText() == "S05"


def test_search_step_and_play(show, monkeypatch):
    monkeypatch.setattr("gui.charts.timeline.panel._PLAY_MILLISECONDS", 20)
    panel = show(prepared_of(walks(12)))
    panel.search.setText(" s1")
    assert panel.timeline.lanes.names == ["S10", "S11"]
    click(panel.back)
    assert panel.timeline.lanes.folds.tolist() == [4, 4]
    click(panel.play)
    wait_until(lambda: panel.timeline.lanes.folds[0] == 1, 20)
    click(panel.play)
    panel.search.setText("nothing")
    assert panel.timeline.message == "No name matches the search."
    assert not panel.grab().isNull()


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(show):
    prepared = prepared_of(walks(2, 1000))
    panel = show(prepared)
    timeline = panel.timeline
    whole, point = timeline.frame, QPointF(300, 100)
    nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(timeline.view.viewport(), QWheelEvent(point, point, QPoint(), QPoint(0, 600), *nothing))
    zoomed = timeline.frame
    assert zoomed.time_per_pixel < whole.time_per_pixel / 2
    assert zoomed.time_at(300) == pytest.approx(whole.time_at(300), abs=HOUR)
    drag(timeline, QPoint(300, 100), QPoint(200, 100))
    assert timeline.frame.time_at(200) == pytest.approx(zoomed.time_at(300), abs=HOUR)
    panel.set_plan(replace(prepared.plan), prepared.labelled)
    assert timeline.frame.time_per_pixel == pytest.approx(zoomed.time_per_pixel)
    timeline.reset_view()
    assert timeline.frame.first == pytest.approx(whole.first, abs=1000)


@pytest.mark.parametrize("count", [1, 45])
def test_a_range_of_lanes_paints_whole_onto_a_page(qtbot, count):
    prepared = prepared_of(walks(60))
    qtbot.addWidget(timeline := Timeline("Timeline", light=True))
    timeline.show_lanes(Lanes.of_fold(prepared.plan, 0)[10 : 10 + count])
    page = QImage(700, 112 + LEAST_LANE_HEIGHT * count, QImage.Format.Format_RGB32)
    with QPainter(page) as painter:
        timeline.paint_onto(painter, QRectF(page.rect()))
    in_a_train = np.array(
        [page.pixelColor(80, y).name() == theme.LIGHT.roles[Role.TRAIN] for y in range(page.height())]
    )
    assert np.count_nonzero(np.diff(in_a_train.astype(int)) == 1) == count
    assert timeline.lanes.names[0] == "S10"


def test_a_large_shuffled_table_is_gathered_in_the_background(show, monkeypatch):
    monkeypatch.setattr("gui.charts.timeline.panel._REGIONS_GATHERED_AT_ONCE", 0)
    threads = []
    monkeypatch.setattr(
        "gui.charts.timeline.panel.as_drawn", lambda plan: threads.append(current_thread()) or as_drawn(plan)
    )
    panel = show(prepared_of(plain(), split={"strategy": "kfold", "shuffle": True}))
    wait_until(lambda: panel.timeline.lanes is not None)
    assert isinstance(panel.timeline.lanes.plan, GatheredPlan) and main_thread() not in threads
