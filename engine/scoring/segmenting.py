"""How a column divides rows into segments."""

import calendar
import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Floats, Ints
from engine.core.lengths import DAY
from engine.core.number_text import format_number
from engine.data.base.names import match_name
from engine.data.table import Table
from engine.features.target_kinds import kind_of
from engine.study.study import Study

MOST_CATEGORIES = 200
_FEW_VALUES, _QUANTILES = 12, 5
_SAMPLED = 50_000
_BLANK, _OTHER = "(blank)", "(all others)"
BUILT_IN = SERIES, _YEAR, _MONTH, _WEEKDAY, _HOUR = "(series)", "(year)", "(month)", "(weekday)", "(hour)"


class Segmentation(NamedTuple):
    codes: Ints
    """Each row's segment, as a position in `names`."""
    names: list[str]
    are_ranges: bool = False


def segment_columns(table: Table, study: Study) -> list[str]:
    """Gives what the rows can be divided by: the symbol, parts of the date, and every column but the outcome."""
    names = [SERIES] * (len(table.symbols) > 1)
    if table.time is not None and not table.counts_steps:
        periods = {_YEAR: np.inf, _MONTH: 360 * DAY, _WEEKDAY: 7 * DAY, _HOUR: DAY}
        names += [name for name, period in periods.items() if table.spacing < period]
    outcome = match_name(study.target.column, table.frame.columns) if kind_of(study.target).is_ready_made else None
    return names + [name for name in table.frame.columns if name not in (outcome, study.target.known_at)]


def segments_of(table: Table, column: str, rows: Ints) -> Segmentation:
    """Divides these rows by one of the `segment_columns`. No other row's value is read."""
    if column in table.frame.columns:
        values = table.frame[column]
        if values.dtype == "category":
            return _categories(values.array.codes[rows], values.cat.categories.__getitem__)
        return _numbers(values.to_numpy()[rows])
    if column == SERIES:
        return _categories(table.symbol_of_row[rows], table.symbols.__getitem__)
    return Segmentation(*_date_parts(table.times[rows], column))


def _categories(codes: Ints, name_of: Callable[[int], str]) -> Segmentation:
    """The commonest have a segment each. The code of a blank is -1."""
    counts = np.bincount(codes.astype(np.intp) + 1, minlength=2)[1:]
    kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_CATEGORIES])
    places = np.full(len(counts) + 1, len(kept))
    places[kept], places[-1] = np.arange(len(kept)), len(kept) + 1
    return Segmentation(places[codes], [*(str(name_of(code)) for code in kept.tolist()), _OTHER, _BLANK])


def _numbers(values: Floats) -> Segmentation:
    """Each of a few values has a segment, and more are cut at their quintiles."""
    blank = np.isnan(values)
    sample = values if len(values) <= _SAMPLED else np.random.default_rng(0).choice(values, _SAMPLED)
    sample = np.sort(sample[~np.isnan(sample)])
    edges = np.unique(sample)
    are_few = len(edges) <= _FEW_VALUES and bool((np.isin(values, edges) | blank).all())
    if are_few:
        edges, names = edges[:-1], [f"{value:.12g}" for value in edges.tolist()] or [""]
    else:
        edges = np.unique(
            sample[-(-np.arange(1, _QUANTILES) * len(sample) // _QUANTILES) - 1] if len(sample) else [0.0]
        )
        texts = [re.sub(r"(\.\d*[1-9])0+$", r"\1", format_number(edge)) for edge in edges.tolist()]
        names = [f"up to {texts[0]}", *(f"{low} to {high}" for low, high in pairwise(texts)), f"above {texts[-1]}"]
    codes = blank * np.int8(len(names))
    for edge in edges:
        codes += values > edge
    return Segmentation(codes.astype(np.int64), [*names, _BLANK], not are_few)


def _date_parts(times: Ints, part: str) -> tuple[Ints, list[str]]:
    if part == _HOUR:
        return times // (DAY // 24) % 24, [f"{hour:02}:00" for hour in range(24)]
    days = times // DAY
    if part == _WEEKDAY:
        return (days + 3) % 7, list(calendar.day_name)
    first = days.min()
    months = np.arange(first, days.max() + 1).astype("M8[D]").astype("M8[M]").astype(np.int64)
    if part == _MONTH:
        return (months % 12)[days - first], list(calendar.month_name)[1:]
    years = months // 12 + 1970
    return (years - years[0])[days - first], [str(year) for year in range(years[0], years[-1] + 1)]
