"""Decides which rows depend on each other, and so must stay on one side of every split.

The features alone nominate the ways in which rows may depend, and each way has a holdout of its own. The labels then
decide between them, on rows that are in none of those holdouts, so that no sealed label has a say.
"""

from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.core.findings import UserError
from engine.data.identifiers import possible_identifier, repeating_identifiers, subject_codes
from engine.data.names import match_name
from engine.data.roles import is_identifier
from engine.data.table import Table, column_values
from engine.splits import draws, ordering, similar
from engine.splits.cuts import timed_holdout
from engine.study.study import Study

Kind = Literal["none", "group", "similarity", "position"]
_EXAMINED_ROWS = 20_000
_FEWEST_ROWS, _FEWEST_STRETCHES = 20, 8
_MOST_LEVELS, _MOST_COLUMNS = 10, 100
_FEWEST_COARSE_COLUMNS, _CLUSTERS_PER_CLASS = 12, 3
_Z, _LEAST_AGREEMENT, _MOST_COPIES = 2.33, 0.35, 10
_NEARLY_ALL, _MOST_IDENTIFIERS = 0.9, 3


@dataclass(frozen=True, eq=False)
class Dependence:
    """How a table's rows depend on each other: by a column, by being nearly the same, or by their place in the file."""

    kind: Kind = "none"
    groups: Ints | None = None
    """Each row's group: its subject, its cluster, or its stretch of rows."""
    column: str | None = None
    draws: Floats | None = None
    cutoff: float = -1.0
    """A plain table's holdout is the rows whose draws are at most the cutoff."""
    pins: tuple[tuple[str, object], ...] = ()
    """The study's keys and values that fix this holdout."""


_DECIDED: WeakKeyDictionary[Table, dict[object, Dependence]] = WeakKeyDictionary()


def dependence_of(study: Study, table: Table) -> Dependence:
    """Returns the dependence that the study names in `split.group` or, if it names none, the one found in the table."""
    group, own = study.split.group, study.split.own_holdout(len(table))
    key = study.target.column, study.target.horizon, group, study.holdout, study.split.clock, own
    known = _DECIDED.setdefault(table, {})
    if (found := known.get(key)) is None:
        found = _Search(study, table).decided()
        for old in list(known)[:-2]:
            known.pop(old, None)
        known[key] = found
    return found


class _Search:
    def __init__(self, study: Study, table: Table) -> None:
        self._study, self._table = study, table
        self._target = match_name(study.target.column, table.frame.columns) or ""
        self._share = draws.holdout_share(study, table) if table.time is None else 0.0
        self._row_draws = cache(partial(draws.row_draws, table))

    def decided(self) -> Dependence:
        found = self._found()
        if self._table.time is not None or not self._share:
            return found
        chosen, cutoff, pins = self._pinned or self._holdout(found.kind, found.column)
        return Dependence(found.kind, found.groups, found.column, chosen, cutoff, tuple(pins.items()))

    def _found(self) -> Dependence:
        study, table, group = self._study, self._table, self._study.split.group
        if isinstance(group, str):
            return _named(study, table, group)
        if group is False or table.is_series or not self._target:
            return Dependence()
        named = repeating_identifiers(table, self._target)[:_MOST_IDENTIFIERS]
        otherwise = self._by_column(named[0]) if named else Dependence()
        if len(table) < 2 * _FEWEST_ROWS or not self._columns:
            return otherwise
        # The likeliest identifier gives way only to related rows that its groups would leave on both sides of a split.
        first, groups = np.argsort(table.row_numbers, kind="stable")[:_EXAMINED_ROWS], otherwise.groups
        suspects = named[:1] or [*filter(None, [possible_identifier(table, self._target)])]
        suspects += [name for name in named[1:] if _crosses(groups, first, subject_codes(table, name)[first])]
        drifts = table.time is None and _crosses(groups, first, np.zeros_like(first))
        drifts = drifts and ordering.are_serial(self._encoded(self._columns, first), z=3.0)
        clumps = self._examined_clusters is not None and _crosses(groups, *self._examined_clusters[:2])
        if not (drifts or clumps or len(suspects) > bool(named)):
            return otherwise
        nominated: dict[Kind, object] = {"position": drifts, "similarity": clumps}
        unsealed = self._outside_holdouts([kind for kind, value in nominated.items() if value], suspects)
        unsealed &= ~np.isnan(column_values(table, self._target))
        for suspect in suspects:
            if self._shares_labels(suspect, np.flatnonzero(unsealed), is_named=bool(named)):
                return self._by_column(suspect)
        rows = first[unsealed[first]]
        if drifts and (memory := ordering.memory(self._encoded(self._columns, rows), self._labels(rows))):
            return Dependence("position", table.row_numbers // min(2 * memory, len(table) // _FEWEST_STRETCHES))
        if clumps and self._clusters_share_labels(unsealed):
            return Dependence("similarity", self._clusters)
        return otherwise

    def _by_column(self, name: str) -> Dependence:
        codes = subject_codes(self._table, name)
        return Dependence("group", np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes), name)

    def _outside_holdouts(self, kinds: list[Kind], columns: list[str]) -> Bools:
        table = self._table
        if table.time is not None:
            return ~timed_holdout(self._study, table)
        outside = np.ones(len(table), bool)
        if self._share:
            holdouts = [self._holdout(kind, None) for kind in ("none", *kinds) if kind != "similarity"]
            holdouts += [self._holdout("group", column) for column in columns]
            for chosen, cutoff, _ in holdouts + ([self._pinned] if self._pinned else []):
                outside &= chosen > cutoff
            if "similarity" in kinds:
                # Only the examined part is clustered yet. No test of clusters reads a label outside it.
                part, chosen, cutoff = self._examined_draws
                outside[part] &= chosen > cutoff
        return outside

    def _holdout(self, kind: Kind, column: str | None) -> tuple[Floats, float, dict[str, object]]:
        """Each row's draw, the cutoff, and the keys that fix them."""
        table, rows = self._table, int(self._table.row_numbers.max())
        pins: dict[str, object] = {"drawn_by": None if kind == "none" else kind}
        if kind == "group" and column:
            chosen = draws.group_draws(table, column, blanks_apart=self._study.split.group is None)
            pins["drawn_on"] = (column,)
        elif kind == "position":
            chosen, pins["drawn_rows"] = draws.position_draws(table, rows), rows
        elif kind == "similarity":
            chosen, cutoff = draws.cluster_draws(self._own_draws, self._clusters), self._examined_draws[2]
            return chosen, cutoff, pins | {"drawn_on": self._columns, "drawn_rows": rows, "cutoff": cutoff}
        else:
            pins["drawn_on"] = columns = self._drawn_on or draws.identity_columns(table, self._target)
            chosen = self._row_draws(columns)
        cutoff = draws.cutoff_for(chosen, self._share)
        return chosen, cutoff, pins | {"cutoff": cutoff}

    @cached_property
    def _drawn_on(self) -> tuple[str, ...]:
        return tuple(self._table.column_name(name, "holdout.drawn_on") for name in self._study.holdout.drawn_on or ())

    @cached_property
    def _pinned(self) -> tuple[Floats, float, dict[str, object]] | None:
        table, holdout, group = self._table, self._study.holdout, self._study.split.group
        if holdout.cutoff is None:
            return None
        named = (table.column_name(group, "split.group"),) if isinstance(group, str) else ()
        columns = self._drawn_on or named or draws.identity_columns(table, self._target)
        rows = holdout.drawn_rows or int(table.row_numbers.max())
        if holdout.drawn_by == "position":
            chosen = draws.position_draws(table, rows)
        elif holdout.drawn_by == "group" or columns == named:
            chosen = draws.group_draws(table, columns[0], blanks_apart=not named)
        else:
            chosen = self._row_draws(columns).copy()
        if holdout.drawn_by == "similarity":
            earlier = table.row_numbers <= rows
            same = earlier.all() and columns == self._columns
            cluster = (
                self._clusters if same else similar.all_clusters(self._points_of(columns, np.flatnonzero(earlier)))
            )
            chosen[earlier], chosen[~earlier] = draws.cluster_draws(chosen[earlier], cluster), 1.0
        return chosen, holdout.cutoff, {}

    @cached_property
    def _columns(self) -> tuple[str, ...]:
        """The columns that describe a row. A category of many values is left out, or it would pass for a subject."""
        table = self._table
        names = [
            name
            for name, column in table.file_frame.items()
            if name != self._target
            and (len(column.cat.categories) <= _MOST_LEVELS if column.dtype == "category" else True)
            and not is_identifier(table, name)
        ]
        return tuple(sorted(names, key=str.casefold)[:_MOST_COLUMNS])

    def _encoded(self, columns: tuple[str, ...], rows: Ints) -> Floats:
        return np.column_stack([_standardised(self._table, name, rows) for name in columns])

    def _labels(self, rows: Ints) -> Floats:
        return _standardised(self._table, self._target, rows)

    @cached_property
    def _points(self) -> Floats:
        return self._points_of(self._columns, np.arange(len(self._table)))

    def _points_of(self, columns: tuple[str, ...], rows: Ints) -> Floats:
        """Rows clump by any column of few values, so those count only where there are many and little else."""
        sample = rows[:: len(rows) // _EXAMINED_ROWS + 1]
        varied = [name for name in columns if len(np.unique(column_values(self._table, name)[sample])) > _MOST_LEVELS]
        chosen = tuple(varied) if len(varied) > 1 or len(columns) < _FEWEST_COARSE_COLUMNS else columns
        return self._encoded(chosen, rows).clip(-4, 4) if len(chosen) > 1 else np.zeros((len(rows), 1))

    @cached_property
    def _own_draws(self) -> Floats:
        return draws.row_draws(self._table, self._columns)

    @cached_property
    def _clusters(self) -> Ints:
        if self._examined_clusters and len(self._examined_clusters[0]) == len(self._table):
            return self._examined_clusters[1]
        return similar.all_clusters(self._points)

    @cached_property
    def _examined_clusters(self) -> tuple[Ints, Ints, bool] | None:
        """The rows of one part of the table, their clusters, and whether those are sharply apart."""
        part = next(similar.parts(self._points, np.arange(len(self._table))))
        found = similar.clusters(self._points[part])
        return found and (part, *found)

    @cached_property
    def _examined_draws(self) -> tuple[Ints, Floats, float]:
        assert self._examined_clusters
        part, cluster, _ = self._examined_clusters
        chosen = draws.cluster_draws(self._own_draws[part], cluster)
        return part, chosen, draws.cutoff_for(chosen, self._share)

    def _clusters_share_labels(self, unsealed: Bools) -> bool:
        assert self._examined_clusters
        part, cluster, sharp = self._examined_clusters
        rows, cluster = part[unsealed[part]], cluster[unsealed[part]]
        labels, count = self._labels(rows), len(np.unique(cluster))
        # Classes that lie well apart are clumps too, and are just what a model should find.
        if count < 2 or count < _CLUSTERS_PER_CLASS * self._count_classes(rows):
            return False
        inside, outside = _agreement(labels, cluster, *similar.neighbours(self._points[rows], cluster))
        copies = sharp and len(rows) <= _MOST_COPIES * count
        remembered = outside < 0.4 * inside and (copies or inside - outside > _LEAST_AGREEMENT)
        return remembered or (copies and 1 - inside < (1 - outside) / 2)

    def _count_classes(self, rows: Ints) -> int:
        """0 for a target that is a quantity."""
        distinct = len(np.unique(column_values(self._table, self._target)[rows]))
        is_text = self._table.frame[self._target].dtype == "category"
        return distinct if is_text or distinct <= _MOST_LEVELS else 0

    def _shares_labels(self, column: str, rows: Ints, is_named: bool) -> bool:
        """A subject's rows agree, while the next number up is a stranger. With an age or a dose, it is not."""
        codes = subject_codes(self._table, column)
        levels = int(codes.max()) + 1
        rows = rows[codes[rows] >= 0][: 10 * _EXAMINED_ROWS]
        rows = rows[np.argsort(codes[rows], kind="stable")]
        codes = codes[rows]
        own = np.flatnonzero(codes[1:] == codes[:-1])
        # Both partners are the next in the file, or rows that are alike by being near would pass for one subject's.
        places = codes * len(self._table) + rows
        following = np.searchsorted(places, places[own] + len(self._table)) % max(len(rows), 1)
        inside, outside = _agreement(self._labels(rows), codes, own, own + 1, following[:, None])
        # The fewer the values and the more rows each has, the more it looks like an ordinary category.
        least = 0.0 if is_named or levels > 50 else 0.5 if len(self._table) <= 30 * levels else 0.9
        return inside > least and outside < inside / 2


def _crosses(groups: Ints | None, rows: Ints, sets: Ints) -> bool:
    """Whether nearly every row is in another group than the next row of its set. True where there are no groups."""
    if groups is None:
        return True
    order = np.argsort(sets, kind="stable")
    apart = np.diff(groups[rows[order]])[np.diff(sets[order]) == 0] != 0
    return bool(apart.sum() > _NEARLY_ALL * len(apart))


def _named(study: Study, table: Table, name: str) -> Dependence:
    symbol_names = ["symbol", *filter(None, [study.data.symbol])]
    if match_name(name, table.frame.columns) is None and match_name(name, symbol_names):
        if table.time is None or len(table.symbols) < 2:
            raise UserError("Testing on unseen series needs a time column and at least two series.", "split.group")
        return Dependence("group", table.symbol_of_row, symbol_names[-1])
    column = table.column_name(name, "split.group")
    codes = table.frame[column].factorize(sort=True, use_na_sentinel=False)[0]
    return Dependence("group", np.asarray(codes, dtype=np.int64), column)


def _standardised(table: Table, name: str, rows: Ints) -> Floats:
    """One column for a number, and one for each common value of a category. Together they have a variance of 1."""
    values = column_values(table, name)[rows]
    known = values[~np.isnan(values)]
    if not len(known):
        return np.zeros((len(rows), 1))
    if table.frame[name].dtype == "category":
        levels, counts = np.unique(known, return_counts=True)
        columns = (values[:, None] == levels[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]).astype(float)
    else:
        columns = np.nan_to_num(values / (np.abs(known).max() or 1), nan=known.mean() / (np.abs(known).max() or 1))
        columns = columns[:, None]
    columns -= columns.mean(axis=0)
    return np.asarray(columns / (np.sqrt(columns.var(axis=0).sum()) or 1))


def _agreement(labels: Floats, group: Ints, rows: Ints, inside: Ints, outside: Ints) -> tuple[float, float]:
    """How well a row's label agrees with a partner's in its group and with some outside it, as correlations.

    Both are 0 unless the first is higher beyond chance.
    """
    if len(rows) < _FEWEST_ROWS // 2:
        return 0.0, 0.0
    own = labels[rows, None]
    near, far = (1 - np.square(own - labels[at]).sum(axis=2).mean(axis=1) / 2 for at in (inside[:, None], outside))
    gain = near - far
    error = np.linalg.norm(np.bincount(group[rows], gain - gain.mean()))
    return (float(near.mean()), float(far.mean())) if gain.sum() > _Z * error else (0.0, 0.0)
