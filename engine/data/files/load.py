"""One grid from whatever the paths hold."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from engine.core.findings import UserError, counted
from engine.data.base import words
from engine.data.base.cells import Cells
from engine.data.base.limits import check_size
from engine.data.base.names import find_name, folded, unused_name
from engine.data.base.notes import Notes, listed
from engine.data.base.places import LINES_A_FILE, Places
from engine.data.files.delimited import read_delimited
from engine.data.files.grid import Grid
from engine.data.files.sources import Source, Stream, find_sources, seekable

_FINDINGS_OF_A_KIND = 3


def load_grid(notes: Notes, report_share: Callable[[float], None]) -> Grid:
    with ExitStack() as archives:
        sources = find_sources(notes.settings.own_paths, archives)
        if len(sources) > 1:
            notes.preview.members = [source.name for source in sources]
        if notes.settings.member is not None:
            member = find_name(notes.settings.member, (source.name for source in sources), "data.member", "file")
            sources = [source for source in sources if source.name == member]
        return (
            _load_one(sources[0], notes, report_share)
            if len(sources) == 1
            else _load_many(sources, notes, report_share)
        )


def _load_one(source: Source, notes: Notes, report_share: Callable[[float], None]) -> Grid:
    with source.open() as stream:
        try:
            grid = _read_stream(stream, notes, report_share)
        except UserError as error:
            raise UserError(f"{source.name}: {error}", error.key, error.fixes) from error
    for name, value in source.partition.items():
        grid.columns.setdefault(name, Cells.labels([value], [len(grid.places)]))
    return grid


def _read_stream(stream: Stream, notes: Notes, report_share: Callable[[float], None]) -> Grid:
    if stream.format == "text":
        return read_delimited(stream, notes, report_share)
    if stream.format == "workbook":
        from engine.data.files.workbook import read_workbook

        return read_workbook(seekable(stream), notes, report_share)
    if stream.format in ("parquet", "feather"):
        from engine.data.files.columnar import read_columnar

        return read_columnar(seekable(stream), stream.format, notes, report_share)
    from engine.data.files.foreign import read_foreign

    return read_foreign(stream.data, stream.format, notes)


def _load_many(sources: list[Source], notes: Notes, report_share: Callable[[float], None]) -> Grid:
    total, done = sum(source.size for source in sources) or 1, 0
    loaded: list[tuple[Source, Grid, Notes]] = []
    refusals: list[UserError] = []
    for source in sources:
        own = Notes(notes.settings)

        def report(share: float, before: int = done, size: int = source.size) -> None:
            report_share((before + share * size) / total)

        try:
            loaded.append((source, _load_one(source, own, report), own))
        except UserError as error:
            # An error with a key can be mended; one without means that the file is no table.
            if error.key:
                notes.preview = replace(own.preview, members=notes.preview.members)
                raise
            refusals.append(error)
        done += source.size
    if not loaded:
        raise refusals[0]
    for refusal in refusals:
        notes.warn("skipped_file", f"Left out {refusal}")
    loaded = _alike(loaded, notes)
    _merge_notes(loaded, notes)
    return loaded[0][1] if len(loaded) == 1 else _stack([(source, grid) for source, grid, _ in loaded])


def _alike(loaded: list[tuple[Source, Grid, Notes]], notes: Notes) -> list[tuple[Source, Grid, Notes]]:
    """The files whose columns are those of most of the data, under one spelling."""
    pairs = [grid for _, grid, _ in loaded if len(grid.columns) == 2]
    if len({folded(list(grid.columns)[1]) for grid in pairs}) == len(pairs) > len(loaded) / 2:
        for grid in pairs:
            grid.columns = dict(zip((next(iter(pairs[0].columns)), "value"), grid.columns.values(), strict=True))
    weights: Counter[tuple[str, ...]] = Counter()
    for source, grid, _ in loaded:
        weights[tuple(grid.columns)] += source.size
    usual = {folded(name): name for name in weights.most_common(1)[0][0]}
    spellings, kept, unlike = set(usual.values()), [], []
    for source, grid, own in loaded:
        shared = sum(folded(name) in usual for name in grid.columns)
        if 2 * shared <= min(len(usual), len(grid.columns)):
            unlike.append(source.name)
            continue
        names = [name if name in spellings else usual.get(folded(name), name) for name in grid.columns]
        if len(set(names)) == len(names):
            grid.columns = dict(zip(names, grid.columns.values(), strict=True))
        kept.append((source, grid, own))
    if unlike:
        notes.warn("skipped_file", f"Left out {counted(len(unlike), 'file')} with other columns: {listed(unlike)}.")
    return kept


def _merge_notes(loaded: list[tuple[Source, Grid, Notes]], notes: Notes) -> None:
    first = loaded[0][2]
    notes.preview = replace(first.preview, members=notes.preview.members)
    for key, guess in first.guesses.items():
        if all(own.guesses.get(key) == guess for _, _, own in loaded):
            notes.guesses[key] = guess
    seen: Counter[str] = Counter()
    unsaid: dict[str, list[str]] = {}
    for source, _, own in loaded:
        for finding in own.findings:
            seen[finding.code] += 1
            if seen[finding.code] <= _FINDINGS_OF_A_KIND or finding.severity != "info":
                notes.findings.append(replace(finding, message=f"{source.name}: {finding.message}"))
            else:
                unsaid.setdefault(finding.code, []).append(source.name)
    for code, names in unsaid.items():
        notes.tell(code, f"The note on {code.replace('_', ' ')} also holds for {listed(list(dict.fromkeys(names)))}.")


def _stack(files: list[tuple[Source, Grid]]) -> Grid:
    sources, grids = zip(*files, strict=True)
    sizes = [len(grid.places) for grid in grids]
    names = dict.fromkeys(name for grid in grids for name in grid.columns)
    check_size(sum(sizes), len(names), "The table")
    columns = {
        name: Cells.joined(grid.columns.get(name) or Cells.empty(len(grid.places)) for grid in grids) for name in names
    }
    lines = np.concatenate([grid.places.lines + index * LINES_A_FILE for index, grid in enumerate(grids)])
    places = Places(lines, tuple(source.name for source in sources), grids[0].places.noun)
    stacked = Grid(columns, places, grids[0].unnamed)
    if sources[0].partition or any(words.only_words(name, words.SYMBOL) for name in names):
        return stacked
    # A header of two rows names its file's symbol better than the file's name does.
    headed = [{symbol for symbol, _ in grid.series.values()} for grid in grids]
    symbols = [own.pop() if len(own) == 1 else source.stem for own, source in zip(headed, sources, strict=True)]
    stacked.made_symbol = unused_name("symbol", stacked.columns)
    stacked.columns[stacked.made_symbol] = Cells.labels(symbols, sizes)
    return stacked
