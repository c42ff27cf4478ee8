import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.study.strategies import STRATEGIES
from gui.forms.form import SettingsForm
from gui.widgets.editors import NumberEditor
from tests.gui.driving import click, find, settle


@pytest.fixture
def form(document, prices_csv, qtbot):
    document.open_data(prices_csv)
    settle(document)
    form = SettingsForm(document, "split")
    qtbot.addWidget(form)
    form.show()
    return form


def type_into(spin, text):
    spin.selectAll()
    QTest.keyClicks(spin, text)
    QTest.keyClick(spin, Qt.Key.Key_Return)


def test_every_strategy_gets_a_control_for_each_of_its_settings(form, document):
    for name, strategy in STRATEGIES.items():
        document.change({"split": {"strategy": name}})
        assert set(strategy.model_fields) - set(form.rows) <= {"strategy", "periods", "stratify", "group"}
        for field, row in form.rows.items():
            assert row.editor.value() == getattr(document.study.split, field)


def test_an_optional_length_is_set_unset_and_undone(form, document):
    test = find(form, "split.test")
    click(test.box)
    type_into(test.inner.spin, "24")
    test.inner.unit.combo.setCurrentText("hours")
    assert document.study.split.test == "24h"
    click(test.box)
    assert document.study.split.test is None
    document.undo()
    assert test.value() == "24h"


def test_an_error_stands_beside_its_control_even_a_folded_one(form, document):
    row = form.rows["min_train"]
    assert not row.isVisible()
    document.change({"split.min_train": "900 bars"})
    settle(document)
    assert row.notices.isVisible()
    assert "900 bars" in row.notices.messages[0]


def test_scrolling_past_a_control_leaves_it_alone(form, document):
    spin = find(form, "split.folds").inner.spin
    spin.clearFocus()
    state = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(spin, QWheelEvent(QPointF(5, 5), QPointF(5, 5), QPoint(), QPoint(0, 120), *state))
    assert document.study.split.folds == 5


@pytest.mark.parametrize(
    ("typed", "number"), [("1e-8", 1e-8), ("0,125", 0.125), ("2,5", 2.5), ("1,500", 1500), ("1e12", 1e9), ("x", 7)]
)
def test_numbers_are_taken_as_people_type_them(typed, number):
    editor = NumberEditor(whole=False)
    editor.set_value(7)
    type_into(editor.spin, typed)
    assert editor.value() == number
