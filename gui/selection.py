"""The model, symbol and fold that every table and chart highlights."""

from typing import TypedDict, Unpack

from PySide6.QtCore import QObject, Signal


class _Parts(TypedDict, total=False):
    model: str | None
    symbol: str | None
    fold: int | None


class Selection(QObject):
    """None means all of them. A model and a symbol go by name; folds count from 0."""

    changed = Signal()

    model: str | None = None
    symbol: str | None = None
    fold: int | None = None

    def set(self, **parts: Unpack[_Parts]) -> None:
        if any(getattr(self, name) != value for name, value in parts.items()):
            for name, value in parts.items():
                setattr(self, name, value)
            self.changed.emit()
