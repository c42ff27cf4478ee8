import shutil
import subprocess
import time
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter, QPdfWriter

from engine.core.findings import UserError
from engine.core.lengths import DAY, YEAR
from gui.charts.axes import date_labels, date_ticks, days
from gui.charts.base import Chart
from gui.core import theme


def micros(text):
    return pd.Timestamp(text).value // 1000


class Prices(Chart):
    def draw(self):
        times = np.arange("1950", "1969", dtype="M8[Y]").astype("M8[us]").astype(np.int64)
        self.x_axis.show_dates()
        self.label_axes(y="<i>price")
        self.add_line(days(times), np.arange(19.0), self.colours.series(0), "S&P <b>500")
        self.add_points(days(times), np.arange(19.0), self.colours.series(1))


def prices(qtbot, light=False):
    qtbot.addWidget(chart := Prices("<h1>Title", light))
    chart.redraw()
    chart.resize(600, 300)
    chart.show()
    return chart


@pytest.mark.parametrize(
    ("first", "last", "labels"),
    [
        ("1928-03", "1961-01", ["1930", "1940", "1950", "1960"]),
        ("1969-08-15", "1970-07-20", ["1969-10", "1970-01", "1970-04", "1970-07"]),
        ("2024-03-01", "2024-03-24", ["2024-03-04", "2024-03-11", "2024-03-18"]),
        ("1969-12-31 11:00", "1970-01-01 08:00", ["12:00", "18:00", "1970-01-01", "06:00"]),
        ("2024-03-10 01:10", "2024-03-10 04:10", ["02:00", "2024-03-10 03:00", "04:00"]),
    ],
)
def test_dates_are_round_and_ignore_the_local_zone(monkeypatch, first, last, labels):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        getattr(time, "tzset", int)()
        found = date_labels(date_ticks(micros(first), micros(last), 4))
    getattr(time, "tzset", int)()
    assert found == labels


@given(st.integers(-300 * YEAR, 100 * YEAR), st.floats(2, 16), st.integers(4, 20))
def test_any_range_gets_a_few_distinct_ticks_inside_it(first, digits, most):
    last = first + int(10**digits)
    ticks = date_ticks(first, last, most)
    assert 1 <= len(ticks) <= most + 2
    assert first <= ticks[0] and ticks[-1] <= last and (np.diff(ticks) > 0).all()


def test_the_axis_labels_whole_hours_despite_floating_point(qtbot):
    axis, start = prices(qtbot).x_axis, micros("2024-05-05") / DAY
    [(_, ticks)] = axis.tickValues(start, start + 0.2, 600)
    assert axis.tickStrings(ticks, 1, 1) == ["2024-05-05", "01:00", "02:00", "03:00", "04:00"]


def test_a_chart_follows_the_theme_unless_it_is_light(qtbot):
    charts = prices(qtbot), prices(qtbot, light=True)
    theme.signals.colours = theme.DARK
    try:
        theme.signals.changed.emit()
        assert [chart.image().pixelColor(2, 2).name() for chart in charts] == [theme.DARK.surface, theme.LIGHT.surface]
        assert [chart.keys[0].colour for chart in charts] == [theme.DARK.series(0), theme.LIGHT.series(0)]
    finally:
        theme.signals.colours = theme.LIGHT
        theme.signals.changed.emit()


def test_the_menu_saves_pictures_with_text_kept_as_text(qtbot, answers, tmp_path):
    chart = prices(qtbot)
    answers.give(tmp_path / "chart", tmp_path / "chart")
    for action in chart.menu().actions()[:2]:
        action.trigger()
    assert QImage(str(tmp_path / "chart.png")).size() == chart.size() * 2
    drawing = ElementTree.parse(tmp_path / "chart.svg").getroot()
    assert {"<h1>Title", "S&P <b>500", "<i>price", "1960"} <= {text.strip() for text in drawing.itertext()}
    assert not drawing.findall(".//{*}image")


def test_a_failed_save_names_the_file(qtbot, tmp_path):
    with pytest.raises(UserError, match=r"Cannot write .*chart\.png"):
        prices(qtbot).save(tmp_path / "missing" / "chart.png")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_a_chart_that_was_never_shown_paints_vectors_onto_a_page(qtbot, tmp_path):
    qtbot.addWidget(chart := Prices("Prices", light=True))
    chart.redraw()
    page = QPdfWriter(str(tmp_path / "page.pdf"))
    with QPainter(page) as painter:
        chart.paint_onto(painter, QRectF(0, 0, 7500, 3750), scale=12.5)
    text = subprocess.check_output(["pdftotext", tmp_path / "page.pdf", "-"], text=True)
    assert "1960" in text and "S&P <b>500" in text
    assert b"/Subtype /Image" not in (tmp_path / "page.pdf").read_bytes()
