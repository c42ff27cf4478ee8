"""Buttons in the theme's kinds."""

from collections.abc import Callable
from typing import Literal

from PySide6.QtWidgets import QPushButton, QToolButton

from gui.core import theme
from gui.widgets.text import plain_tip, without_mnemonic


def button(
    text: str, on_click: Callable[[], object], kind: Literal["", "primary", "link"] = "", icon: str = ""
) -> QPushButton:
    made = QPushButton(without_mnemonic(text))
    made.setProperty("kind", kind)
    made.setAutoDefault(False)
    if icon:
        made.setIcon(theme.icon(icon, {"": "text", "primary": "on_accent", "link": "accent"}[kind]))
    made.clicked.connect(lambda: on_click())
    return made


def icon_button(icon: str, name: str, on_click: Callable[[], object]) -> QToolButton:
    """Gives a button that shows only an icon. `name` is its tooltip and what a screen reader says."""
    made = QToolButton()
    made.setIcon(theme.icon(icon, "muted"))
    made.setToolTip(plain_tip(name))
    made.setAccessibleName(name)
    made.clicked.connect(lambda: on_click())
    return made
