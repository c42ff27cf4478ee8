"""Applies a strategy to a table's dates or rows, and turns its ranges into rows of the table."""

from dataclasses import dataclass, field, replace

import numpy as np

from engine.core.arrays import Ints, expand
from engine.core.findings import Finding, Fix, UserError
from engine.core.lengths import time_text
from engine.data.table import Table
from engine.features.labelled import LabelledData
from engine.splits.holdout import cut_at_holdout, group_codes, holdout_starts, nothing_before_holdout, plain_holdout
from engine.splits.plan import NO_FOLD
from engine.splits.segments import Segments
from engine.study.fields import to_micros
from engine.study.strategies.axis import Layout, Ranges, SplitAxis
from engine.study.study import Study

MAX_STRETCHES = 20_000_000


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


def lay_out(labelled: LabelledData, study: Study) -> RowLayout:
    if labelled.table.time is None:
        return _on_plain_rows(labelled, study)
    group_codes(study, labelled.table)
    _refuse_a_holdout_after_the_data(study, labelled.table)
    if study.split.clock == "shared" or len(labelled.table.symbols) == 1:
        return _on_shared_dates(labelled.table, study)
    _refuse_mixing_symbols(labelled, study)
    return _on_each_symbol(labelled.table, study)


def _axis(table: Table, study: Study, times: Ints, whole: int) -> SplitAxis:
    timed = table.time is not None
    return SplitAxis(times, whole, table.spacing, table.month_ends, timed, study.seed, study.split.min_train_rows)


def _on_shared_dates(table: Table, study: Study) -> RowLayout:
    before, whole = cut_at_holdout(table, study)
    if not before:
        raise nothing_before_holdout(study, table)
    layout = study.split.lay_out(_axis(table, study, table.clock[:before], whole))
    symbols = np.arange(len(table.symbols))
    _check_size((len(layout.train.fold) + len(layout.test.fold)) * len(symbols))
    edges = np.append(table.clock, table.clock[-1] + 1)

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
            layouts[symbol] = study.split.lay_out(_axis(table, study, times[:before], whole))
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
    held = plain_holdout(study, table)
    in_file_order = np.argsort(table.row_numbers, kind="stable")
    rows = in_file_order[~held[in_file_order]]
    groups = group_codes(study, table)
    axis = replace(
        _axis(table, study, table.row_numbers[rows], len(table)),
        classes=labelled.labels[rows] if labelled.classes else None,
        groups=None if groups is None else groups[rows],
    )
    layout = study.split.lay_out(axis)

    def in_rows(ranges: Ranges) -> Segments:
        edges = np.searchsorted(ranges.fold, np.arange(layout.folds + 1))
        by_fold = [slice(edges[fold], edges[fold + 1]) for fold in range(layout.folds)]
        ticks = (expand(ranges.start[part], ranges.stop[part]) for part in by_fold)
        return Segments.joined([Segments.of_rows(table, fold, rows[own]) for fold, own in enumerate(ticks)])

    return RowLayout(
        layout, in_rows(layout.train), in_rows(layout.test), Segments.of_rows(table, NO_FOLD, np.flatnonzero(held))
    )


def _refuse_a_holdout_after_the_data(study: Study, table: Table) -> None:
    """A mistyped year would otherwise spend every row."""
    if study.holdout.start and to_micros(study.holdout.start) > table.clock[-1]:
        raise UserError(
            f"`holdout.start` is {study.holdout.start}, after the last row ({time_text(table.clock[-1])}), so nothing "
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
            (Fix("Use the shared clock", {"split.clock": "shared"}),),
        )


def _check_size(stretches: int) -> None:
    if stretches > MAX_STRETCHES:
        raise UserError(
            f"This split cuts the data into over {MAX_STRETCHES:,} stretches, which is the limit. Use fewer folds.",
            "split.strategy",
        )
