"""Equity and drawdown over time, as the charts draw them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.core.arrays import Floats, Ints
from engine.results.results import Results
from engine.splits.plan import Role
from engine.trading.stats import Returns


@dataclass(frozen=True, eq=False)
class EquityCurve:
    """One path's equity and drawdown at each time. NaN marks a gap in which nothing was tested."""

    time: Ints
    equity: Floats
    drawdown: Floats

    @staticmethod
    def of(returns: Returns) -> EquityCurve:
        gaps = np.flatnonzero(returns.closes[:-1]) + 1

        def at_each_time(after: Floats, first: float) -> Floats:
            return np.insert(np.where(returns.closes, after, np.append(first, after[:-1])), gaps, np.nan)

        time = np.insert(returns.time, gaps, returns.time[gaps - 1])
        return EquityCurve(time, at_each_time(returns.equity, 1.0), at_each_time(returns.drawdown, 0.0))


@dataclass(frozen=True, eq=False)
class EquityCurves:
    """All that the charts draw for one model: its paths, buy-and-hold, and the folds' spans."""

    model: str
    position: int
    """The model's place in the study, which gives its colour."""
    subject: str
    """The symbol or the portfolio, with a leaky run's mark."""
    paths: list[EquityCurve]
    hold: list[EquityCurve]
    spans: list[tuple[str, int, int]]
    """The name, first time and last time of each fold or stress period."""
    time_unit: str


def fold_spans(results: Results, symbol: int | None) -> list[tuple[str, int, int]]:
    """Returns each fold's name, first time and last time, or nothing where folds overlap in time."""
    plan, regions = results.plan, results.plan.regions
    own = (regions.role == Role.TEST) & (regions.usable > 0) & (symbol is None or regions.symbol == symbol)
    tests = pd.DataFrame({"first": regions.first[own], "last": regions.last[own]}).groupby(regions.fold[own])
    named = results.study.split.strategy == "periods"
    spans = [
        (plan.fold_labels[fold] if named else f"Fold {fold + 1}", int(first), int(last))
        for fold, first, last in tests.agg({"first": "min", "last": "max"}).itertuples()
    ]
    return spans if named or all(before[2] < after[1] for before, after in pairwise(spans)) else []
