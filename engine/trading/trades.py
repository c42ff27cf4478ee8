"""From stored predictions to positions and their returns, with no refit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, owners, ratio
from engine.results.results import Results, Status
from engine.scoring.scores import score
from engine.splits.plan import Skip
from engine.study.trading import Fill, TradingSettings
from engine.trading.layout import TradedRows
from engine.trading.signals import BASIS_POINT, ranked, signals_of
from engine.trading.stats import Returns
from engine.trading.tradable import not_a_price


def unavailable(results: Results) -> str:
    """Returns a sentence on why this run cannot be traded, or "" if it can."""
    if reason := not_a_price(results):
        return reason
    if not results.complete:
        return "Trading needs a complete run, and this one was stopped."
    return "" if score(results).ranked else "No model made enough predictions to trade on."


def fill_of(results: Results, wanted: Fill | None = None) -> Fill:
    """Returns the fill that is used: the one wanted, or the next open, or the next bar if the data has no opens."""
    prices = results.at_horizon(0).tested.prices
    if wanted in (None, "next_open"):
        return "next_bar" if prices is None or prices.overnight is None else "next_open"
    return wanted


@dataclass(frozen=True, eq=False)
class Trades:
    """One model's positions, by row of its layout. Nothing here depends on the cost."""

    layout: TradedRows
    signal: Floats
    """For each prediction: above zero for Buy and below for Sell, even where only buying is allowed."""
    wanted: Floats
    """The position that the signals so far call for."""
    levered: Floats
    """The same, scaled up where only some symbols are held so that the portfolio uses all its capital."""
    fill: Fill

    @staticmethod
    def holding(layout: TradedRows) -> Trades:
        """Returns buy-and-hold. It waits for no signal, so it is bought at the first row's own price."""
        position = (~layout.is_exit).astype(np.float64)
        return Trades(layout, np.ones(len(layout.entries)), position, position, "same_bar")

    def filled(self, wanted: Floats, rows: slice = slice(None)) -> tuple[Floats, Floats, Floats]:
        """Returns the position, the gross return and the amount traded, on the rows of whole series."""
        layout, position = self.layout, wanted[rows]
        if self.fill == "next_bar":
            position = np.where(layout.is_exit[rows], 0.0, np.roll(position, 1))
        change, gross = np.diff(position, prepend=0.0), position * layout.move[rows]
        if self.fill == "next_open":
            # What is bought at the open misses the night's move, and what is sold there still has it.
            gross -= change * layout.overnight[rows]
        return position, gross + 0.0, np.abs(change)

    def returns(self, symbol: int | None, cost_bps: float) -> list[Returns]:
        """Returns a symbol's returns, or with None the portfolio's: one for each path that has rows."""
        paths = self._portfolio if symbol is None else self._of_symbol(symbol)
        cost, layout = cost_bps * BASIS_POINT, self.layout
        return [
            replace(path, cost=cost, bars_a_year=layout.bars_a_year, dated=layout.dated)
            for path in paths
            if len(path.time)
        ]

    def _of_symbol(self, symbol: int) -> list[Returns]:
        layout, bounds = self.layout, self.layout.bounds
        series = (slice(bounds[at], bounds[at + 1]) for at in range(symbol, len(bounds) - 1, layout.symbols))
        return [
            Returns(layout.time[rows], *self.filled(self.wanted, rows)[1:], layout.is_exit[rows]) for rows in series
        ]

    @cached_property
    def _portfolio(self) -> list[Returns]:
        layout = self.layout
        # An exit sells what was held on the row before it.
        weight = ratio(np.ones(1), layout.invested.ravel())[
            np.where(layout.is_exit, np.roll(layout.slot, 1), layout.slot)
        ]
        gross, traded = (layout.by_slot(values * weight) for values in self.filled(self.levered)[1:])
        used = layout.by_slot(np.ones(len(weight))) > 0
        return [
            Returns(layout.clock[own], gross[path, own], traded[path, own], layout.invested[path, own] == 0)
            for path, own in enumerate(used)
        ]


class Trader:
    """Makes each model's trades. Models with predictions in the same cells share a layout."""

    def __init__(self, results: Results, settings: TradingSettings) -> None:
        """In the results of an opened holdout, only the final refits trade. Of several horizons, the shortest does."""
        results = results.at_horizon(0)
        self._results, self._settings = results, settings
        final = results.fold_of_cell == results.plan.folds - 1
        self._cells = (results.plan.skip == Skip.NONE) & (final | (not results.info.pick))
        self._holdings: dict[bytes, Trades] = {}

    def trades(self, name: str) -> Trades:
        """Returns the named model's trades."""
        results, settings, layout = self._results, self._settings, self.buy_and_hold(name).layout
        strength, direction, strong = signals_of(results, results.model(name), layout.entries, settings)
        leverage = None
        if settings.portfolio == "top_bottom" and layout.symbols > 1:
            direction, leverage = ranked(strength, layout.slot[layout.starts], settings)
        signal = np.where(strong & ~np.isnan(direction), direction, 0.0)
        allowed = np.maximum(signal, 0) if settings.side == "long_only" else signal
        bars = layout.holding_bars((results.study.target.horizons or ("1 bar",))[0])
        wanted = layout.held(allowed, bars)
        levered = wanted if leverage is None else layout.held(allowed * leverage, bars)
        return Trades(layout, signal, wanted, levered, fill_of(results, settings.fill))

    def buy_and_hold(self, name: str | None = None) -> Trades:
        """Returns buy-and-hold on the rows that the named model trades, or with None on all that were tested."""
        cells = self._cells & (self._results.model(name).status == Status.OK) if name else self._cells
        if (key := cells.tobytes()) not in self._holdings:
            self._holdings[key] = Trades.holding(TradedRows.of(self._results, cells))
        return self._holdings[key]


def trading_rows(results: Results, holdout: Results | None = None) -> Iterator[pd.DataFrame]:
    """Yields the lines of trading.csv, a model at a time. With a holdout, its final refits trade there from flat."""
    settings = results.study.trading or TradingSettings()
    traders = [Trader(results, settings)]
    if holdout and not unavailable(holdout):
        traders.append(Trader(holdout, settings))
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
    position, gross, traded = trades.filled(trades.wanted)
    cost = traded * (cost_bps * BASIS_POINT)
    columns = {"time": trades.layout.time, "position": position, "gross": gross, "cost": cost, "net": gross - cost}
    return pd.DataFrame({"symbol": pd.Categorical.from_codes(symbol, symbols), **columns, "path": path + 1}, copy=False)
