"""Applies a strategy to a table's dates or rows, and turns its ranges into rows of the table."""

from dataclasses import dataclass, field, replace

import numpy as np

from engine.core.arrays import Ints, expand
from engine.core.fields import to_micros
from engine.core.findings import Finding, Fix, UserError
from engine.core.lengths import time_text
from engine.core.overlap import reaches
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.splits.cuts import cut_at_holdout, holdout_starts, split_times
from engine.splits.dependence import dependence_of
from engine.splits.dependence_findings import SAME_SUBJECTS, redraw, subject_words
from engine.splits.holdout import holdout_rows, nothing_before_holdout
from engine.splits.plan import NO_FOLD
from engine.splits.row_order import file_order
from engine.splits.segments import NOWHERE, Segments
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.study import Study

MAX_STRETCHES = 20_000_000
POOLED_OWN_ROWS = 2
"""The baselines need so many of a series' own rows, however many a pooled model has."""
_DRAWN_STRETCHES = 10


@dataclass(frozen=True, eq=False)
class RowLayout:
    """A strategy's folds and the holdout, in rows, before any purge."""

    layout: Layout
    train: Segments
    test: Segments
    holdout: Segments
    holdout_starts: Ints | None = None
    """By symbol, on time data: a time after the data where there is no holdout."""
    symbols_in_step: int = 1
    findings: list[Finding] = field(default_factory=list)
    purged: Segments = NOWHERE
    """In a plain table, the rows that share a group with the holdout. They are among `train`."""


def lay_out(labelled: LabelledData, study: Study) -> RowLayout:
    """Returns the study's folds and holdout as rows of the table. Raises UserError if the strategy does not fit."""
    labelled = labelled.longest or labelled
    if labelled.table.time is None:
        return _on_plain_rows(labelled, study)
    _refuse_a_holdout_after_the_data(study, labelled.table)
    if study.split.clock == "shared" or len(labelled.table.symbols) == 1:
        return _on_shared_dates(labelled, study)
    _refuse_mixing_symbols(labelled, study)
    return _on_each_symbol(labelled.table, study)


def _axis(table: Table, study: Study, times: Ints, whole: int) -> SplitAxis:
    timed = table.time is not None
    grouped = timed and dependence_of(study, table).groups is not None
    axis = SplitAxis(times, whole, table.spacing, table.month_ends, timed, study.seed, study.split.min_train_rows)
    return replace(axis, grouped=grouped, counts_rows=table.dated_cases)


def _timed_layout(study: Study, axis: SplitAxis) -> Layout:
    layout = study.split.lay_out(axis)
    return layout.earlier_only() if axis.grouped and not study.split.shuffles(timed=True) else layout


def _with_warm_up(axis: SplitAxis, labelled: LabelledData, study: Study) -> SplitAxis:
    """The axis, with when the first rows are usable and when enough of their labels are known."""
    table, least = labelled.table, study.split.min_train_rows
    rows = np.flatnonzero(labelled.usable)
    bounds = np.searchsorted(rows, table.bounds)
    if len(rows) < least:
        return axis

    def ticks_until_known(own_rows: int) -> int:
        ends = labelled.label_end[rows[bounds[:-1][np.diff(bounds) >= own_rows] + own_rows - 1]]
        return int(np.searchsorted(axis.times, ends.min(initial=axis.times[-1]), side="right"))

    ready = ticks_until_known(least)
    pooled = len(table.symbols) > 1 and any(model.scope == "pooled" for model in study.models)
    if table.dated_cases or (pooled and 2 * ready > len(axis)):
        # Many short series reach the minimum together, in fewer bars than one would need.
        together = np.partition(labelled.label_end[rows], least - 1)[least - 1]
        ready = max(int(np.searchsorted(axis.times, together, side="right")), ticks_until_known(POOLED_OWN_ROWS))
        axis = replace(axis, min_train_rows=min(least, ready))
    first = table.times[rows[bounds[:-1][np.diff(bounds) > 0]]].min()
    if table.dated_cases:
        # Nothing can be learned until the first outcomes are in.
        first = labelled.label_end[rows].min()
    return replace(axis, warm_up=int(np.searchsorted(axis.times, first)), ready=ready)


def _on_shared_dates(labelled: LabelledData, study: Study) -> RowLayout:
    table = labelled.table
    times = split_times(table)
    before, whole = cut_at_holdout(table, study, times)
    if not before:
        raise nothing_before_holdout(study, table)
    axis = _with_warm_up(_axis(table, study, times[:before], whole), labelled, study)
    if before < len(times) and len(known := table.times[~reaches(labelled.label_end, times[before])]):
        last = int(np.searchsorted(times, known.max(), side="right"))
        # Cases may wait a year for their outcomes, and a fold of such cases would be empty.
        axis = replace(axis, times=times[:last]) if table.dated_cases else replace(axis, unsettled=before - last)
    layout = _timed_layout(study, axis)
    symbols = np.arange(len(table.symbols))
    _check_size((len(layout.train.fold) + len(layout.test.fold)) * len(symbols))
    edges = np.append(times, times[-1] + 1)

    def in_rows(ranges: Ranges) -> Segments:
        # Searching symbol by symbol keeps the look-ups close together in memory.
        start, stop = (table.first_row_from(symbols[:, None], edges[ticks]).T for ticks in (ranges.start, ranges.stop))
        return Segments.of(symbols, ranges.fold[:, None], start, stop)

    return RowLayout(layout, in_rows(layout.train), in_rows(layout.test), *_timed_holdout(table, study), len(symbols))


def _timed_holdout(table: Table, study: Study) -> tuple[Segments, Ints]:
    symbols, starts = np.arange(len(table.symbols)), holdout_starts(study, table)
    return Segments.of(symbols, NO_FOLD, table.first_row_from(symbols, starts), table.bounds[1:]), starts


def _on_each_symbol(table: Table, study: Study) -> RowLayout:
    layouts: dict[int, Layout] = {}
    errors: dict[str, UserError] = {}
    stretches = 0
    for symbol in range(len(table.symbols)):
        times = table.times[table.bounds[symbol] : table.bounds[symbol + 1]]
        before, whole = cut_at_holdout(table, study, times)
        try:
            if not before:
                raise UserError(f"All its {len(times):,} bars are in the holdout.", "holdout.size")
            layouts[symbol] = _timed_layout(study, _axis(table, study, times[:before], whole))
        except UserError as error:
            errors[table.symbols[symbol]] = error
            continue
        stretches += len(layouts[symbol].train.fold) + len(layouts[symbol].test.fold)
        _check_size(stretches)
    if not layouts:
        longest = table.symbols[np.argmax(np.diff(table.bounds))]
        raise UserError(f"No symbol is long enough. The longest is {longest}. {errors[longest]}", errors[longest].key)
    fullest = max(layouts.values(), key=lambda layout: layout.folds)

    def in_rows(symbol: int, ranges: Ranges) -> Segments:
        # Shorter symbols lack the earliest folds, so that the last fold is every symbol's latest.
        fold = ranges.fold + fullest.folds - layouts[symbol].folds
        return Segments.of(symbol, fold, ranges.start + table.bounds[symbol], ranges.stop + table.bounds[symbol])

    # Each symbol has its own dates, so no one range of dates can name a fold.
    word = "Block" if study.split.strategy == "blocks" else "Window"
    names = fullest.names or tuple(f"{word} {fold + 1}" for fold in range(fullest.folds))
    train = Segments.joined([in_rows(symbol, layout.train) for symbol, layout in layouts.items()])
    test = Segments.joined([in_rows(symbol, layout.test) for symbol, layout in layouts.items()])
    findings = [Finding("symbol_too_short", "info", f"{name} is in no fold. {errors[name]}", name) for name in errors]
    return RowLayout(replace(fullest, names=names), train, test, *_timed_holdout(table, study), findings=findings)


def _on_plain_rows(labelled: LabelledData, study: Study) -> RowLayout:
    table = labelled.table
    if study.split.needs_time:
        raise UserError(
            f"{study.split.title} needs a time column, and this is a plain table. Choose the time column, or split by "
            "k-fold, a single split or repeated random splits.",
            "split.strategy",
            (Fix("Use 5-fold", {"split": {"strategy": "kfold"}}),),
        )
    held, found = holdout_rows(study, table), dependence_of(study, table)
    groups, ordered, order = found.groups, found.kind == "position", found.order or file_order(table)
    related = np.zeros(len(table), bool)
    if groups is not None and not found.is_gradual:
        # A holdout that was fixed row by row keeps its rows, and the rest of their groups sit out.
        related = np.isin(groups, groups[held]) & ~held
    rows = order.in_time[~(held | related)[order.in_time]]
    if related.any() and len(rows) < 2 * study.split.min_train_rows:
        raise UserError(
            f"The holdout was fixed without keeping {subject_words(found)} together, and only {len(rows):,} rows are "
            "unrelated to it. Draw it again (remove `holdout.cutoff` and `holdout.drawn_on`), or set `split.group`"
            " to false.",
            "split.group",
            (redraw(study), SAME_SUBJECTS),
        )
    if ordered:
        # Where stretches are drawn at random, only long ones keep most rows away from their neighbours.
        groups = order.places * _DRAWN_STRETCHES // (order.places[rows].max() + 1)
    axis = replace(
        _axis(table, study, order.places[rows], len(table)),
        classes=labelled.labels[rows] if labelled.classes else None,
        groups=None if groups is None else groups[rows],
        ordered=ordered,
    )
    layout = study.split.lay_out(axis)

    def in_rows(ranges: Ranges) -> Segments:
        edges = np.searchsorted(ranges.fold, np.arange(layout.folds + 1))
        by_fold = [slice(edges[fold], edges[fold + 1]) for fold in range(layout.folds)]
        ticks = (expand(ranges.start[part], ranges.stop[part]) for part in by_fold)
        return Segments.joined([Segments.of_rows(table, fold, rows[own]) for fold, own in enumerate(ticks)])

    holdout, left_out = (Segments.of_rows(table, NO_FOLD, np.flatnonzero(flags)) for flags in (held, related))
    purged = Segments.of(left_out.symbol, np.arange(layout.folds)[:, None], left_out.start, left_out.stop)
    return RowLayout(
        layout, Segments.joined([in_rows(layout.train), purged]), in_rows(layout.test), holdout, purged=purged
    )


def _refuse_a_holdout_after_the_data(study: Study, table: Table) -> None:
    """A mistyped year would otherwise spend every row."""
    if study.holdout.start and to_micros(study.holdout.start) > table.clock[-1]:
        last = time_text(table.clock[-1], table.step_unit)
        raise UserError(
            f"`holdout.start` is {study.holdout.start}, after the last row ({last}), so nothing "
            'would be held out. Give an earlier date, or `size = "none"` to have no holdout.',
            "holdout.start",
            (Fix("Hold out the latest 15%", {"holdout": {"size": "15%"}}),),
        )


def _refuse_mixing_symbols(labelled: LabelledData, study: Study) -> None:
    pooled = [model.name for model in study.models if model.scope == "pooled"]
    if pooled or labelled.crosses_symbols:
        what = f"The pooled model {pooled[0]!r}" if pooled else "A formula that reads other symbols"
        raise UserError(
            f"{what} needs all series split on the same dates: otherwise one's training rows can lie in "
            "another's test or holdout period.",
            "split.clock",
            (Fix("Split all on the same dates", {"split.clock": "shared"}),),
        )


def _check_size(stretches: int) -> None:
    if stretches > MAX_STRETCHES:
        raise UserError(
            f"This split cuts the data into over {MAX_STRETCHES:,} stretches, which is the limit. Use fewer folds.",
            "split.strategy",
        )
