"""From stored predictions to positions and their returns, with no refit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.core.arrays import Bools, Codes, Floats, Ints, owners, ratio
from engine.results.results import Results, Status
from engine.scoring.scores import score
from engine.study.trading import TradingSettings
from engine.trading.layout import TradedRows
from engine.trading.stats import Returns

BASIS_POINT = 1e-4
_ROUNDING = 1e-12


def unavailable(results: Results) -> str:
    """Why this run cannot be traded, or ""."""
    target = results.study.target
    if not results.plan.timed:
        return "Trading needs prices over time, and this is a plain table."
    if results.tested.next_return is not None:
        if not results.complete:
            return "Trading needs a complete run, and this one was stopped."
        return "" if score(results).ranked else "No model made enough predictions to trade on."
    if target.kind == "as_is":
        return (
            f"Trading needs a price, and {target.column!r} is a ready-made outcome. Predict the future value, return "
            "or direction of a price column instead."
        )
    return f"Trading needs a price, and {target.column!r} is not always a number above zero."


@dataclass(frozen=True, eq=False)
class Trades:
    """One model's positions, by row of its layout. Nothing here depends on the cost."""

    layout: TradedRows
    signal: Codes
    """1 for Buy and -1 for Sell, even where only buying is allowed."""
    position: Floats
    leverage: Floats | None = None
    """By slot, where only some symbols are held: how many symbols there are for each one held."""

    @property
    def gross(self) -> Floats:
        return self.position * self.layout.move + 0.0

    @property
    def traded(self) -> Floats:
        return np.abs(np.diff(self.position, prepend=0.0))

    def returns(self, symbol: int | None, cost_bps: float) -> list[Returns]:
        """One for each path that has rows. Without a symbol, the portfolio's."""
        paths = self._portfolio if symbol is None else self._of_symbol(symbol)
        return [replace(path, cost=cost_bps * BASIS_POINT) for path in paths if len(path.time)]

    def _of_symbol(self, symbol: int) -> list[Returns]:
        layout = self.layout
        return [
            Returns(
                layout.time[rows],
                self.position[rows] * layout.move[rows],
                np.abs(np.diff(self.position[rows], prepend=0.0)),
                layout.is_exit[rows],
            )
            for rows in self.rows_of(symbol)
        ]

    def rows_of(self, symbol: int) -> list[slice]:
        bounds = self.layout.bounds
        return [slice(bounds[at], bounds[at + 1]) for at in range(symbol, len(bounds) - 1, self.layout.symbols)]

    @cached_property
    def _portfolio(self) -> list[Returns]:
        layout = self.layout
        share = ratio(np.ones(1) if self.leverage is None else self.leverage, layout.invested.ravel())
        # An exit sells what was held on the row before it.
        weight = share[np.where(layout.is_exit, np.roll(layout.slot, 1), layout.slot)]
        gross, traded = layout.by_slot(self.gross * weight), layout.by_slot(self.traded * weight)
        used = layout.by_slot(np.ones(len(weight))) > 0
        return [
            Returns(layout.clock[own], gross[path, own], traded[path, own], layout.invested[path, own] == 0)
            for path, own in enumerate(used)
        ]


class Trader:
    """Makes each model's trades. Models with predictions in the same cells share a layout."""

    def __init__(self, results: Results, settings: TradingSettings, cells: Bools | None = None) -> None:
        self._results, self._settings, self._cells = results, settings, True if cells is None else cells
        self._layouts: dict[bytes, TradedRows] = {}

    def trades(self, name: str) -> Trades:
        layout, settings = self._layout(name), self._settings
        strength, direction, strong = self._forecasts(name, layout.entry)
        leverage = None
        if settings.portfolio == "top_bottom" and layout.symbols > 1:
            direction, leverage = _ranked(layout, strength, settings)
        signal = np.where(strong & ~layout.is_exit, direction, 0).astype(np.int8)
        allowed = np.maximum(signal, 0) if settings.side == "long_only" else signal
        bars = layout.holding_bars(self._results.study.target.horizon or "1 bar")
        return Trades(layout, signal, _mean_of_last(allowed, bars, layout), leverage)

    def buy_and_hold(self) -> Trades:
        layout = self._layout(self._results.models[-1].name)
        return Trades(layout, (~layout.is_exit).astype(np.int8), (~layout.is_exit).astype(np.float64))

    def _layout(self, name: str) -> TradedRows:
        cells = (self._results.model(name).status == Status.OK) & self._cells
        if (key := cells.tobytes()) not in self._layouts:
            self._layouts[key] = TradedRows.of(self._results, cells)
        return self._layouts[key]

    def _forecasts(self, name: str, entries: Ints) -> tuple[Floats, Floats, Bools]:
        """What symbols are ranked by, the predicted direction, and whether it reaches the threshold."""
        results, settings = self._results, self._settings
        model = results.model(name)
        predicted = model.predicted[entries]
        if model.probabilities is not None:
            up = model.probabilities[entries, 1]
            least = settings.threshold_probability / 100
            return up, 2 * predicted - 1, (np.where(predicted == 1, up, 1 - up) >= least) | (least == 0.5)
        move = (
            predicted / results.tested.reference_value[entries] - 1
            if results.study.target.kind == "future_value"
            else predicted
        )
        move = np.where(np.abs(move) > _ROUNDING, move, 0.0)
        return move, np.sign(move), np.abs(move) >= settings.threshold_bps * BASIS_POINT


def _ranked(layout: TradedRows, strength: Floats, settings: TradingSettings) -> tuple[Floats, Floats]:
    """Buy the top share at each time and sell the bottom. Symbols that tie across a cut are left out."""
    rows = np.flatnonzero(~layout.is_exit)
    slot, own = layout.slot[rows], strength[rows]
    ordered = own[np.lexsort((own, slot))]
    counts = layout.by_slot(~layout.is_exit).ravel().astype(np.int64)
    held = np.maximum(1, (counts * settings.top_percent / 100 + _ROUNDING).astype(np.int64))
    stop, inner = np.cumsum(counts), np.minimum(held, counts - 1)
    signal = np.zeros(len(strength))
    signal[rows] = (own > ordered[(stop - 1 - inner)[slot]]) * 1.0 - (own < ordered[(stop - counts + inner)[slot]])
    return signal, np.maximum(1.0, counts / (held * (1 if settings.side == "long_only" else 2)))


def _mean_of_last(signal: Codes, bars: Ints, layout: TradedRows) -> Floats:
    """Signals before a stretch's start count as flat."""
    total = np.append(0, np.cumsum(signal, dtype=np.int64))
    stop = np.arange(1, len(signal) + 1)
    start = np.maximum(stop - bars, np.repeat(layout.stretches[:-1], np.diff(layout.stretches)))
    return np.where(layout.is_exit, 0.0, (total[stop] - total[start]) / bars)


def trading_rows(results: Results, holdout: Results | None = None) -> Iterator[pd.DataFrame]:
    """The lines of trading.csv, a model at a time. With a holdout, its final refits trade there from flat."""
    settings = results.study.trading or TradingSettings()
    traders = [Trader(results, settings)]
    if holdout and not unavailable(holdout):
        traders.append(Trader(holdout, settings, holdout.fold_of_cell == holdout.plan.folds - 1))
    for model in sorted(results.models, key=lambda model: model.name):
        parts = traders[: 1 + bool(holdout and any(other.name == model.name for other in holdout.models))]
        frames = [_lines(trader.trades(model.name), settings.cost_bps, results.plan.symbols) for trader in parts]
        frame = pd.concat(frames, ignore_index=True)
        if len(frames) > 1 or results.plan.paths > 1:
            frame = frame.sort_values(["symbol", "path", "time"], kind="stable", ignore_index=True)
        frame.insert(0, "model", pd.Categorical.from_codes(np.zeros(len(frame), dtype=np.int8), [model.name]))
        yield frame if results.plan.paths > 1 else frame.drop(columns="path")


def _lines(trades: Trades, cost_bps: float, symbols: tuple[str, ...]) -> pd.DataFrame:
    path, symbol = np.divmod(owners(trades.layout.bounds), len(symbols))
    gross, cost = trades.gross, trades.traded * (cost_bps * BASIS_POINT)
    columns = {
        "time": trades.layout.time,
        "position": trades.position,
        "gross": gross,
        "cost": cost,
        "net": gross - cost,
    }
    return pd.DataFrame({"symbol": pd.Categorical.from_codes(symbol, symbols), **columns, "path": path + 1}, copy=False)
