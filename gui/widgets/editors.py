"""Controls for one value each. All have `value`, `set_value` (silent) and `edited` (by the user)."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from typing import Any, cast

from PySide6.QtCore import (
    QCoreApplication,
    QDate,
    QDateTime,
    QEvent,
    QLocale,
    QSignalBlocker,
    Qt,
    QTime,
    QTimeZone,
    Signal,
)
from PySide6.QtGui import QFocusEvent, QMouseEvent, QTextCharFormat, QValidator, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDateTimeEdit,
    QDoubleSpinBox,
    QHBoxLayout,
    QLineEdit,
    QToolButton,
    QWidget,
)

from engine.core.lengths import UNIT_WORDS, Length
from gui.widgets.text import Label, plain_tip, without_mnemonic


def finish_typing(window: QWidget) -> None:
    """Has the window's focused field take what was typed in it, as it would if the focus left it."""
    field = window.focusWidget()
    if isinstance(field, QAbstractSpinBox | QLineEdit):
        # Unlike moving the focus, this also works in a window that is not active.
        QCoreApplication.sendEvent(field, QFocusEvent(QEvent.Type.FocusOut))
        if field.hasFocus():
            QCoreApplication.sendEvent(field, QFocusEvent(QEvent.Type.FocusIn))


class _TurnsOnlyInFocus:
    """Scrolling down a page must not change the settings that pass under the pointer."""

    def wheelEvent(self: Any, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)  # type: ignore[misc]
        else:
            event.ignore()


class _ComboBox(_TurnsOnlyInFocus, QComboBox):
    pass


class _MomentBox(_TurnsOnlyInFocus, QDateTimeEdit):
    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Qt builds the calendar when it is first asked for, with red weekends that cannot be read in the dark."""
        calendar = self.calendarWidget()
        calendar.setMinimumSize(280, 220)
        for day in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):
            calendar.setWeekdayTextFormat(day, QTextCharFormat())
        super().mousePressEvent(event)


class Editor(QWidget):
    edited = Signal(object)

    def __init__(self, *controls: QWidget) -> None:
        super().__init__()
        self.controls = controls
        self.row = QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.setSpacing(6)
        for control in controls:
            self.row.addWidget(control, 1)
            if isinstance(control, _TurnsOnlyInFocus):
                control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(controls[0])

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        with QSignalBlocker(self):
            self._show(value)

    def set_name(self, name: str, description: str = "") -> None:
        """Sets what a screen reader says of the editor's controls."""
        for control in self.controls:
            if isinstance(control, Editor):
                control.set_name(name, description)
            control.setAccessibleName(name)
            control.setAccessibleDescription(description)

    def _show(self, value: Any) -> None:
        raise NotImplementedError

    def _announce(self) -> None:
        if not self.signalsBlocked():
            self.edited.emit(self.value())


class SwitchEditor(Editor):
    def __init__(self, text: str = "") -> None:
        self.box = QCheckBox(without_mnemonic(text))
        super().__init__(self.box)
        self.box.toggled.connect(self._announce)

    def value(self) -> bool:
        return self.box.isChecked()

    def _show(self, value: bool) -> None:
        self.box.setChecked(bool(value))


class TextEditor(Editor):
    def __init__(self, optional: bool = False) -> None:
        self.line = QLineEdit()
        super().__init__(self.line)
        self._optional = optional
        self.line.editingFinished.connect(self._announce)

    def value(self) -> str | None:
        return self.line.text() or (None if self._optional else "")

    def _show(self, value: str | None) -> None:
        if self.line.text() != (value or ""):
            self.line.setText(value or "")


class ChoiceEditor(Editor):
    def __init__(self, choices: Iterable[tuple[object, str]] = ()) -> None:
        """Each choice is a value and its text."""
        self.combo = _ComboBox(maxVisibleItems=20, minimumContentsLength=4)
        # The longest entry must not widen the page.
        self.combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        super().__init__(self.combo)
        self._choices: list[tuple[object, str]] = []
        self.set_choices(choices)
        self.combo.currentIndexChanged.connect(self._announce)

    def set_choices(self, choices: Iterable[tuple[object, str]]) -> None:
        if (choices := list(choices)) != self._choices:
            self._choices = choices
            with QSignalBlocker(self):
                self.combo.clear()
                self.combo.addItems([text for _, text in choices])

    def value(self) -> Any:
        return self._choices[self.combo.currentIndex()][0] if self._choices else None

    def _show(self, value: object) -> None:
        if value is not None and value not in [choice for choice, _ in self._choices]:
            self._choices.append((value, str(value)))
            self.combo.addItem(str(value))
        self.combo.setCurrentIndex(next((at for at, (choice, _) in enumerate(self._choices) if choice == value), -1))


class _NumberBox(_TurnsOnlyInFocus, QDoubleSpinBox):
    """Shows only the digits that a number has, and takes 1e-8 or a decimal comma as typed."""

    def __init__(self, low: float, high: float, whole: bool) -> None:
        super().__init__()
        self.setLocale(QLocale.c())
        self.setDecimals(0 if whole else 15)
        self.setRange(low, high)
        self.setKeyboardTracking(False)
        self.setMinimumWidth(64)

    def textFromValue(self, value: float) -> str:
        return f"{value:.12g}"

    def valueFromText(self, text: str) -> float:
        return self._parse(text) or 0.0

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        number = self._parse(text)
        fits = number is not None and self.minimum() <= number <= self.maximum()
        return QValidator.State.Acceptable if fits else QValidator.State.Intermediate, text, position

    def fixup(self, text: str) -> str:
        number = self._parse(text)
        return text if number is None else self.textFromValue(min(max(number, self.minimum()), self.maximum()))

    def _parse(self, text: str) -> float | None:
        text = text.removesuffix(self.suffix()).strip()
        whole, _, rest = text.partition(",")
        groups_thousands = whole.strip("-0") != "" and len(rest.replace(".", ",").partition(",")[0]) == 3
        try:
            return float(text.replace(",", "" if groups_thousands else "."))
        except ValueError:
            return None


class NumberEditor(Editor):
    def __init__(self, low: float = 0, high: float = 1e9, whole: bool = True, suffix: str = "") -> None:
        self.spin = _NumberBox(low, high, whole)
        super().__init__(self.spin)
        self._whole = whole
        self.spin.setSuffix(suffix)
        if not whole:
            self.spin.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
        self.spin.valueChanged.connect(self._announce)

    def value(self) -> int | float:
        return round(self.spin.value()) if self._whole else self.spin.value()

    def _show(self, value: float) -> None:
        if value != self.spin.value():
            self.spin.setValue(value)


class LengthEditor(Editor):
    """A number and its unit, as text such as `24h`. `units` are keys of `UNIT_WORDS`, or `%`."""

    def __init__(self, units: Sequence[str] = tuple(UNIT_WORDS)) -> None:
        self.spin, self._units = _NumberBox(0, 1e9, whole=False), units
        self.unit = ChoiceEditor((unit, unit) for unit in units)
        super().__init__(self.spin, self.unit)
        self.call_bars("bar")
        self.spin.setValue(1)
        self.spin.valueChanged.connect(self._announce)
        self.unit.edited.connect(self._announce)

    def call_bars(self, word: str) -> None:
        """Sets the singular word for a row, such as `month`. The duration of that name becomes `months elapsed`."""
        words = {unit: f"{own}s" + " elapsed" * (own == word) for unit, own in UNIT_WORDS.items()}
        words |= {"%": "%", "bars": f"{word}s"}
        for at, unit in enumerate(self._units):
            self.unit.combo.setItemText(at, words[unit])

    def value(self) -> str:
        amount, unit = f"{self.spin.value():.6f}".rstrip("0").rstrip("."), self.unit.value()
        return f"{amount} {'bar' if amount == '1' else 'bars'}" if unit == "bars" else amount + unit

    def _show(self, value: str) -> None:
        length = Length.parse(value, percent=True)
        if float(length.amount) != self.spin.value():
            self.spin.setValue(float(length.amount))
        self.unit.set_value(length.unit)


class MomentEditor(Editor):
    """A date from a calendar, and with `with_time` its time of day."""

    def __init__(self, with_time: bool = False) -> None:
        self.field = _MomentBox()
        super().__init__(self.field)
        self._with_time = with_time
        self.field.setTimeZone(QTimeZone.utc())
        self.field.setMinimumDate(QDate(100, 1, 1))
        self.field.setCalendarPopup(True)
        self.field.setKeyboardTracking(False)
        self._show(date.today())
        self.field.dateTimeChanged.connect(self._announce)

    def value(self) -> date:
        day, clock = cast(date, self.field.date().toPython()), cast(time, self.field.time().toPython())
        return day if clock == time() else datetime.combine(day, clock)

    def _show(self, value: date) -> None:
        clock = QTime(value.hour, value.minute, value.second) if isinstance(value, datetime) else QTime(0, 0)
        self.field.setDisplayFormat("yyyy-MM-dd" + " HH:mm" * (self._with_time or isinstance(value, datetime)))
        self.field.setDateTime(QDateTime(QDate(value.year, value.month, value.day), clock, QTimeZone.utc()))


class OptionalEditor(Editor):
    """A value that may be left unset (None). `box` switches between `unset`'s words and the value's own editor."""

    def __init__(self, inner: Editor, unset: str = "Automatic") -> None:
        self.box, self.inner, self._unset = QToolButton(), inner, Label(unset, wrap=False)
        super().__init__(inner, self.box)
        self.row.setStretch(1, 0)
        self.row.insertWidget(0, self._unset, 1)
        self.setMinimumHeight(inner.sizeHint().height())
        self.box.setCheckable(True)
        self.box.setProperty("kind", "optional")
        self.box.toggled.connect(self._toggle)
        inner.edited.connect(self._announce)
        self.set_value(None)

    def value(self) -> Any:
        return self.inner.value() if self.box.isChecked() else None

    def _show(self, value: object) -> None:
        if value is not None:
            self.inner.set_value(value)
        self.box.setChecked(value is not None)
        self._toggle()

    def _toggle(self) -> None:
        is_set = self.box.isChecked()
        self.inner.setVisible(is_set)
        self._unset.setVisible(not is_set)
        self.box.setText("×" if is_set else "Set…")
        self.box.setToolTip(plain_tip(f"Back to: {self._unset.text()}" if is_set else ""))
        self._announce()
