"""Points at a timeline by lane and time, and types into controls."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

LEFT = Qt.MouseButton.LeftButton


def point_at(timeline, lane, time):
    frame = timeline.frame
    return QPoint(int(frame.x(time)), int(frame.middle(lane)))


def click_at(timeline, lane, time):
    QTest.mouseClick(timeline.view.viewport(), LEFT, pos=point_at(timeline, lane, time))


def drag(timeline, start, end):
    viewport = timeline.view.viewport()
    QTest.mousePress(viewport, LEFT, pos=start)
    for point in ((start + end) / 2, end):
        QTest.mouseMove(viewport, point)
    QTest.mouseRelease(viewport, LEFT, pos=end)


def type_into(control, text):
    control.setFocus()
    control.selectAll()
    QTest.keyClicks(control, text)
    QTest.keyClick(control, Qt.Key.Key_Return)


def choose(editor, text):
    assert editor.combo.findText(text) >= 0, f"{text!r} is not offered"
    editor.combo.setCurrentText(text)
