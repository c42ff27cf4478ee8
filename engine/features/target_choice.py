"""Which column a user most likely wants to predict, and whether that is evident."""

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from engine.core.findings import Fix, UserError
from engine.core.lengths import DAY
from engine.data.base.names import is_unnamed
from engine.data.identifiers import repeating_identifiers
from engine.data.roles import (
    bar_columns,
    is_identifier,
    is_positive,
    is_text,
    price_column,
    sampled_values,
    sounds_earlier,
    sounds_later,
    varies,
)
from engine.data.table import Table, column_values
from engine.features import target_names as names

MAX_CLASSES = 200
_MOST_CODED_CLASSES = 10
_MOST_OFFERED = 5
_WALK_ROWS, _WALK_LAG, _WALK_SYMBOLS = 60, 10, 9
_HIGHEST_RATE = 20


class Likelihood(IntEnum):
    """How plainly a column is the target. One that is alone at the best of the first three levels is evident."""

    NAMED = 0
    USUAL = 1
    PRICE = 2
    HINTED = 3
    MEASURE = 4
    OTHER = 5
    NEVER = 6
    """Identifiers, years, codes, dates and constants."""


@dataclass(frozen=True)
class TargetChoice:
    columns: tuple[str, ...]
    """Those that could be the target, likeliest first."""
    is_evident: bool
    """Whether the first can be taken without asking."""


def target_choice(table: Table) -> TargetChoice:
    """Ranks a table's columns as targets, by their names first and by their values second."""
    columns = table.own_columns
    price = price_column(table) if table.is_series and bar_columns(table) else None
    levels = {name: _likelihood(table, name, price, name == columns[-1]) for name in columns}
    subjects = () if table.is_series else repeating_identifiers(table)
    levels |= {name: Likelihood.NEVER for name in subjects if levels[name] > Likelihood.PRICE}
    # Among equals, a table of cases most often has its outcome last, or else first.
    order = columns if table.is_series else [*columns[-1:], *columns[:-1]]
    order = sorted(order, key=lambda name: not names.names_outcome(name))
    ranked = sorted((name for name in order if levels[name] < Likelihood.NEVER), key=levels.__getitem__)
    if not ranked:
        return TargetChoice((), is_evident=False)
    best = levels[ranked[0]]
    reach = best if best <= Likelihood.PRICE else Likelihood.MEASURE if table.is_series else Likelihood.OTHER
    return TargetChoice(tuple(ranked), len(ranked) == 1 or sum(levels[name] <= reach for name in ranked) == 1)


def which_target(table: Table, problem: str = "") -> UserError:
    """Gives the error that asks for the target, with a button for each likely column. `problem` goes before it."""
    offered = target_choice(table).columns[:_MOST_OFFERED]
    fixes = tuple(Fix(f"Predict {name}", {"target.column": name}) for name in offered)
    return UserError(f"{problem} Which column do you want to predict?".strip(), "target.column", fixes)


def holds_classes(table: Table, column: str) -> bool:
    """Whether a column holds text, two whole numbers, or among cases the codes 0, 1, 2… up to a few."""
    if is_text(table, column):
        return True
    values = sampled_values(table, column)
    codes = np.unique(values)
    if not 2 <= len(codes) <= min(_MOST_CODED_CLASSES, len(values) / 5) or (codes % 1).any():
        return False
    if len(codes) == 2 or names.names_classes(column):
        return True
    return not table.is_series and np.array_equal(codes, np.arange(len(codes))) and not names.names_amount(column)


def is_label(table: Table, column: str) -> bool:
    """Whether a column of a series may be a ready-made label, which cannot be taken as known at its own row."""
    if holds_classes(table, column) or sounds_later(column):
        return True
    others = [name for name in table.file_frame.columns if name != column and not is_text(table, name)]
    if column.casefold() == "y":
        # Forecasting tools call any series `y`. Beside a price, one that changes sign is a return made from it.
        return any(map(names.names_own_price, others)) and not is_positive(table, column, exceptions=0.1)
    return names.names_label(column) and bool(others)


def is_price(table: Table, column: str) -> bool:
    """Whether a column of a series is a traded price: by its name, or because it is quoted and moves like one."""
    if is_text(table, column) or not is_positive(table, column, exceptions=0.01):
        return False
    if names.names_price(column) or column in bar_columns(table).values():
        return True
    if names.names_quantity(column) or names.names_label(column) or table.spacing > DAY or table.counts_steps:
        return False
    quoted = table.calendar.closes.any() or any(
        re.fullmatch(r"[A-Z][A-Z.=/-]+", name) for name in (column, *table.symbols)
    )
    may_be_rate = re.search(r"\d", column) and np.median(sampled_values(table, column)) < _HIGHEST_RATE
    return bool(quoted and not may_be_rate and _walks(table, column))


def _walks(table: Table, column: str) -> bool:
    """Whether the log's variance grows in step with the lag, as that of a random walk does."""
    ratios = []
    for symbol in np.argsort(-np.diff(table.bounds))[:_WALK_SYMBOLS]:
        values = column_values(table, column)[table.bounds[symbol] : table.bounds[symbol + 1]]
        logs = np.log(values[values > 0])
        if len(logs) >= _WALK_ROWS and (step := np.diff(logs).var()):
            ratios.append((logs[_WALK_LAG:] - logs[:-_WALK_LAG]).var() / (_WALK_LAG * step))
    return bool(ratios and 0.5 < np.median(ratios) < 2.5)


def _likelihood(table: Table, name: str, price: str | None, is_last: bool) -> Likelihood:
    if not varies(table, name) or _is_key(table, name):
        return Likelihood.NEVER
    if np.isnan(column_values(table, name)).mean() > 0.5 and not (names.names_label(name) or names.names_outcome(name)):
        return Likelihood.OTHER
    if names.names_label(name) and (is_last or not _is_coordinate(table, name)):
        return Likelihood.NAMED
    return _in_series(table, name, price) if table.is_series else _in_cases(table, name, is_last)


def _in_series(table: Table, name: str, price: str | None) -> Likelihood:
    if holds_classes(table, name):
        return Likelihood.NAMED if names.names_outcome(name) or names.names_market_label(name) else Likelihood.OTHER
    if name == price or (price is None and names.names_close(name) and name == price_column(table)):
        return Likelihood.NAMED
    if sounds_later(name):
        return Likelihood.HINTED
    if sounds_earlier(name) or names.names_estimate(name) or (is_unnamed(name) and _has_named_numbers(table)):
        return Likelihood.OTHER
    if names.names_total(name):
        return Likelihood.USUAL
    if names.names_own_price(name) and not any(map(names.names_units, table.frame.columns)):
        return Likelihood.PRICE
    return Likelihood.HINTED if names.names_amount(name) or names.names_price(name) else Likelihood.MEASURE


def _in_cases(table: Table, name: str, is_last: bool) -> Likelihood:
    if names.names_outcome(name) or (is_last and names.names_usual_last(name)):
        return Likelihood.USUAL
    if names.hints_at_outcome(name) or names.names_total(name):
        return Likelihood.HINTED
    is_count = not holds_classes(table, name) and len(np.unique(sampled_values(table, name))) <= _MOST_CODED_CLASSES
    return Likelihood.OTHER if is_count or (is_text(table, name) and not is_last) else Likelihood.MEASURE


def _is_key(table: Table, name: str) -> bool:
    """Whether a column tells rows apart, or says where or when they are, without measuring anything."""
    values = sampled_values(table, name)
    if is_text(table, name):
        return names.names_key(name) or is_identifier(table, name) or len(np.unique(values)) > MAX_CLASSES
    if names.names_key(name) or (is_identifier(table, name) and not names.names_label(name)):
        return not names.names_label(name)
    if names.names_year(name) and values.min() >= 1000 and values.max() <= 2200:
        return True
    steps = np.diff(column_values(table, name)[: min(table.bounds[1], 1000)])
    # A decimal date or a counter rises by all but the same step in every row.
    return len(steps) >= 10 and bool(steps.min() > 0.8 * steps.max() > 0) and is_unnamed(name)


def _is_coordinate(table: Table, name: str) -> bool:
    return name.casefold() == "y" and not table.is_series and "x" in map(str.casefold, table.frame.columns)


def _has_named_numbers(table: Table) -> bool:
    return any(not (is_unnamed(name) or is_text(table, name) or _is_key(table, name)) for name in table.frame)
