"""The model, symbol and fold that every table and chart highlights."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict, Unpack

from PySide6.QtCore import QObject, Signal

if TYPE_CHECKING:
    from engine.splits.plan import Plan


class _Parts(TypedDict, total=False):
    model: str | None
    symbol: str | None
    fold: int | None
    horizon: int


class Selection(QObject):
    """None means all of them. A model and a symbol go by name; folds count from 0."""

    changed = Signal()

    model: str | None = None
    symbol: str | None = None
    fold: int | None = None
    horizon: int = 0
    """A position among several horizons, for the views that show one at a time."""

    def set(self, **parts: Unpack[_Parts]) -> None:
        if any(getattr(self, name) != value for name, value in parts.items()):
            for name, value in parts.items():
                setattr(self, name, value)
            self.changed.emit()

    def within(self, plan: Plan) -> tuple[int | None, int | None]:
        """Gives the symbol's position in the plan, and the fold. What the plan lacks counts as not selected."""
        symbol = plan.symbols.index(self.symbol) if self.symbol in plan.symbols else None
        return symbol, self.fold if self.fold is not None and self.fold < plan.folds else None
