"""The one visual design: colours, type and spacing, shared by the window, its charts and the PDF."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

import resources
from gui.core.icons import TintedIcon
from gui.core.stepper import Stepper

RESOURCES = Path(resources.__file__).parent
FONT = "Source Sans Pro"
FONT_PIXELS = 14
GAP = 8
MARGIN = 16
MODES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}


@dataclass(frozen=True)
class Colours:
    """Data colours stay apart for colour-blind readers: good is blue-green and bad is red-orange."""

    window: str
    surface: str
    """Behind charts, tables and fields."""
    hover: str
    border: str
    grid: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    good: str
    bad: str
    warning: str
    baseline: str
    roles: tuple[str, str, str, str, str]
    """By `Role`: train, purged, embargo, test, holdout."""
    palette: tuple[str, ...]

    def series(self, index: int) -> str:
        """Gives the colour of the study's model at this position."""
        return self.palette[index % len(self.palette)]

    def tint(self, colour: str, strength: float) -> QColor:
        """Gives the surface's colour, moved towards another by a share from 0 to 1."""
        start, end = QColor(self.surface), QColor(colour)
        channels = (start.red(), end.red()), (start.green(), end.green()), (start.blue(), end.blue())
        red, green, blue = (round(low + (high - low) * strength) for low, high in channels)
        return QColor(red, green, blue)

    def shade(self, goodness: float) -> QColor:
        """Gives a background that keeps text readable, from -1 (bad) through 0 or NaN (plain) to 1 (good)."""
        strength = min(abs(goodness), 1.0) if goodness == goodness else 0.0
        return self.tint(self.good if goodness > 0 else self.bad, 0.42 * strength)


LIGHT = Colours(
    window="#f4f5f8", surface="#ffffff", hover="#e9ecf2", border="#d3d8e0", grid="#e8ebf0",
    text="#1b2230", muted="#5c6678", accent="#2a62d4", on_accent="#ffffff", selection="#dce7fb",
    good="#08767d", bad="#c8431b", warning="#8f5f00", baseline="#8790a0",
    roles=("#6a9fdc", "#b9c0cc", "#d391bd", "#eea22b", "#463e7c"),
    palette=("#2a6fc9", "#e08a00", "#0b9678", "#c2609c", "#cf4f1e", "#4fb0e0", "#6f56c0", "#8a7a1c"),
)  # fmt: skip
DARK = Colours(
    window="#16191f", surface="#1e222a", hover="#2a303b", border="#39404d", grid="#2b313b",
    text="#e6e9ef", muted="#9ba5b6", accent="#6fa0fa", on_accent="#0e1626", selection="#283a5c",
    good="#41c3c4", bad="#fb8660", warning="#e5b54a", baseline="#8790a0",
    roles=("#4479bb", "#596272", "#b06f9b", "#f0ab3c", "#c3baf5"),
    palette=("#62a0f0", "#f2ab38", "#35c4a2", "#e08fc0", "#f47d50", "#9adaf7", "#a793ee", "#cfc15a"),
)  # fmt: skip


class _Signals(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.mode = ""
        self.colours = LIGHT
        self.restyling = Stepper(self)


signals = _Signals()


def colours() -> Colours:
    return signals.colours


def icon(name: str, colour: str = "text") -> QIcon:
    """Gives a file of resources/icons in one of the `Colours`. It follows the theme by itself."""

    def tint(mode: QIcon.Mode) -> str:
        return str(getattr(colours(), "baseline" if mode == QIcon.Mode.Disabled else colour))

    return QIcon(TintedIcon(RESOURCES / "icons" / f"{name}.svg", tint))


@cache
def load_font() -> None:
    """Needs an application. The PDF calls it too, since a machine with no screen may have no font."""
    from font_source_sans_pro import font_files_ttf

    for style in ("", "It", "Semibold", "Bold"):
        QFontDatabase.addApplicationFont(font_files_ttf[f"SourceSansPro{style}"])


def apply(mode: str = "system") -> None:
    """Styles the whole application. `mode` is a key of `MODES`."""
    if not signals.mode:
        _set_style()
        QGuiApplication.styleHints().colorSchemeChanged.connect(_recolour)
    signals.mode = mode
    _recolour()


def _set_style() -> None:
    """Sets all that the themes share, once: a new style sheet would restyle every widget in one long stall."""
    load_font()
    QApplication.setStyle("Fusion")
    tints = {f"{name}_tint": _translucent(name) for name in ("good", "bad", "warning", "accent")}
    names = {"baseline": LIGHT.baseline, "icons": (RESOURCES / "icons").as_posix(), "font": FONT}
    sheet = Template((RESOURCES / "theme.qss").read_text(encoding="utf-8"))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyleSheet(sheet.substitute(names | tints, font_size=FONT_PIXELS))
    font = QFont(FONT)
    font.setPixelSize(FONT_PIXELS)
    font.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    # Last, since a new style sheet brings back the system's own fonts for menus and tables.
    application.setFont(font)


def _translucent(name: str) -> str:
    """Gives a wash of one of the `Colours` that suits both themes' backgrounds."""
    wash = QColor(getattr(DARK, name))
    wash.setAlphaF(0.15)
    return wash.name(QColor.NameFormat.HexArgb)


def _recolour() -> None:
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    signals.colours = {"light": LIGHT, "dark": DARK}.get(signals.mode, DARK if system_is_dark else LIGHT)
    QApplication.setPalette(_palette(signals.colours))
    widgets = QApplication.allWidgets()
    for widget in filter(QWidget.isVisible, widgets):
        _restyle(widget)
    signals.restyling.start(_restyle_each([each for each in widgets if not each.isVisible()]), lambda: None)
    signals.changed.emit()


def _restyle_each(widgets: list[QWidget]) -> Generator[None, None, None]:
    for widget in filter(isValid, widgets):
        _restyle(widget)
        yield


def _restyle(widget: QWidget) -> None:
    """Has a widget look its colours up again. The style sheet keeps those that it found when it first met it."""
    if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        widget.style().unpolish(widget)
        widget.style().polish(widget)
        QWidget.update(widget)


def _palette(new: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(new.surface), QColor(new.window))
    texts = role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText
    for colour, roles in (
        (new.text, texts),
        (new.surface, (role.Base, role.Button, role.ToolTipBase)),
        (new.window, (role.Window, role.AlternateBase)),
        (new.selection, (role.Highlight,)),
        (new.accent, (role.Link, role.LinkVisited, role.Accent)),
        (new.on_accent, (role.BrightText,)),
        (new.muted, (role.PlaceholderText,)),
        (new.border, (role.Mid, role.Dark)),
        (new.hover, (role.Midlight,)),
        (new.grid, (role.Light,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(new.baseline))
    return palette
