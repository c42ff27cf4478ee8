import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFontMetrics, QGuiApplication
from PySide6.QtTest import QTest

from gui.core import tasks
from gui.tables.model import ColumnStyle, arranged
from gui.tables.view import DataTable
from gui.widgets.eliding import elided
from tests.gui.driving import wait_until

FRAME = pd.DataFrame({"name": ["=1+1", "<b>b", "c", "d"], "skill": [9.0, np.nan, 10.0, -1 / 3], "rows": [1, 2, 3, 4]})


@pytest.fixture
def table(qtbot):
    table = DataTable("Scores")
    qtbot.addWidget(table)
    table.set_frame(FRAME, {"skill": ColumnStyle("Skill", best="high", shade=np.array([0.5, np.nan, 1, -1]))})
    table.show()
    return table


def shown(table, column, role=Qt.ItemDataRole.DisplayRole):
    return [table.model.index(row, column).data(role) for row in range(table.model.rowCount())]


def click_header(table, column):
    header = table.view.horizontalHeader()
    place = QPoint(header.sectionViewportPosition(column) + 12, 8)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)


def test_the_first_click_puts_the_best_on_top_and_undefined_stays_last(table):
    click_header(table, 1)
    assert shown(table, 1) == ["10", "9", "-0.3333", "–"]
    click_header(table, 1)
    assert shown(table, 1) == ["-0.3333", "9", "10", "–"]


def test_shading_and_selection_follow_their_rows(table):
    chosen = []
    table.row_selected.connect(chosen.append)
    best = shown(table, 1, Qt.ItemDataRole.BackgroundRole)[2]
    table.select_row(2)
    table.sort_by("skill")
    assert shown(table, 1, Qt.ItemDataRole.BackgroundRole)[0] == best
    assert (table.view.currentIndex().row(), chosen) == (0, [])
    table.view.selectRow(2)
    assert chosen == [3]


def test_markup_stays_text_in_tooltips(table):
    assert "&lt;b&gt;b" in shown(table, 0, Qt.ItemDataRole.ToolTipRole)[1]


def test_copy_has_headers_full_precision_and_no_formulas(table):
    table.copy()
    copied = pd.read_csv(io.StringIO(QGuiApplication.clipboard().text()), sep="\t")
    assert list(copied) == ["name", "Skill", "rows"]
    assert np.array_equal(copied["Skill"], FRAME["skill"], equal_nan=True)
    assert copied["name"][0] == "'=1+1"


def test_export_is_as_shown(table, answers, tmp_path):
    table.filter.setText("D")
    table.set_column_shown("rows", False)
    answers.give(tmp_path / "shown.csv")
    table.export()
    wait_until(lambda: not tasks.any_under_way())
    assert (tmp_path / "shown.csv").read_text("utf-8-sig").splitlines() == ["name,Skill", f"d,{-1 / 3}"]


def test_a_large_table_is_sorted_in_the_background(table):
    values = np.random.default_rng(0).normal(size=200_000)
    table.set_frame(pd.DataFrame({"value": values}))
    table.sort_by("value")
    assert table.model.order[0] == 0
    wait_until(lambda: not tasks.any_under_way())
    assert np.array_equal(table.shown_frame()["value"], np.sort(values))


@given(st.lists(st.tuples(st.text("abAB", max_size=3), st.integers(-5, 5)), min_size=1), st.text("ab", max_size=2))
def test_filtering_and_sorting_match_plain_python(rows, word):
    wanted = sorted((at for at, (name, _) in enumerate(rows) if word in name.lower()), key=lambda at: -rows[at][1])
    assert arranged(pd.DataFrame(rows, columns=["name", "n"]), word, ("n", True), {}).tolist() == wanted


def test_the_filter_finds_the_words_on_show_and_a_new_frame_gets_its_own_widths(table):
    table.set_frame(pd.DataFrame({"name": ["boosting", "x" * 40]}), {"name": ColumnStyle(format="Gradient {}".format)})
    wide = table.view.columnWidth(0)
    table.filter.setText("gradient boo")
    assert table.model.order.tolist() == [0]
    table.filter.clear()
    table.set_frame(
        pd.DataFrame({"name": pd.to_datetime(["2020-01-01 13:00:00", "2020-01-02 00:00:00", "2020-01-02 00:00:05"])})
    )
    assert table.view.columnWidth(0) < wide
    assert [table.model.text(row, 0) for row in range(3)] == ["2020-01-01 13:00", "2020-01-02", "2020-01-02 00:00:05"]


@given(
    st.lists(st.text("abW ", min_size=1, max_size=40).map("X{}y".format), min_size=2, max_size=3), st.integers(130, 400)
)
def test_a_shortened_name_fits_and_keeps_the_start_of_each_part(qapp, parts, width):
    metrics = QFontMetrics(qapp.font())
    short = elided(" · ".join(parts), metrics, width)
    assert metrics.horizontalAdvance(short) <= width + len(parts)
    assert [part[0] for part in short.split(" · ")] == ["X"] * len(parts)
