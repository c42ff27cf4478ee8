"""Decides which rows depend on each other, and so must stay on one side of every split.

The features alone nominate the ways in which rows may depend, and each way has a holdout of its own. The labels then
test them in turn, on rows that are in no holdout that may still be chosen, so that no sealed label has a say.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.core.arrays import Bools, Ints
from engine.core.findings import UserError
from engine.core.kept import kept
from engine.data.base.names import match_name
from engine.data.identifiers import possible_identifier, repeating_identifiers, subject_codes
from engine.data.table import Table, column_values
from engine.splits import ordering, shared_labels
from engine.splits.cuts import timed_holdout
from engine.splits.encoding import encoded
from engine.splits.likeness import Likeness
from engine.splits.neighbourhoods import can_form
from engine.splits.plain_holdouts import Drawn, Kind, PlainHoldouts
from engine.splits.row_order import RowOrder
from engine.study.study import Study

_FEWEST_STRETCHES = 8
_NEARLY_ALL, _MOST_IDENTIFIERS = 0.9, 3
_Way = tuple[Kind, str | None]
"""A kind of dependence, with its identifier if it is `group`."""


@dataclass(frozen=True, eq=False)
class Dependence:
    """How a table's rows depend on each other: by a column, by being alike, or by their place in time."""

    kind: Kind = "none"
    groups: Ints | None = None
    """Each row's group: its subject, its cluster, its neighbourhood, or its stretch of rows."""
    column: str | None = None
    """The identifier."""
    traits: tuple[str, ...] = ()
    """The columns that stand in for an identifier."""
    order: RowOrder | None = None
    holdout: Drawn | None = None
    """A plain table's, if it has one."""

    @property
    def is_gradual(self) -> bool:
        """Whether the groups only cut up rows that shade into each other. Any random holdout touches all of them."""
        return self.kind in ("position", "neighbourhood")


def dependence_of(study: Study, table: Table) -> Dependence:
    """Returns the dependence that the study names in `split.group` or, if it names none, the one found in the table."""
    group, own = study.split.group, study.split.own_holdout(len(table))
    inputs = study.target.column, study.target.horizon, group, study.holdout, study.split.clock, own
    # A study is often asked about in turn with the same one ungrouped, or with its holdout pinned.
    name = "dependence", group is False, study.holdout.cutoff is None
    return kept(table, name, lambda: _Search(study, table).decided(), inputs)


class _Search:
    def __init__(self, study: Study, table: Table) -> None:
        self._study, self._table = study, table
        self._target = match_name(study.target.column, table.frame.columns) or ""
        self._likeness = Likeness(table, self._target)
        holdouts = PlainHoldouts(study, self._likeness) if table.time is None else None
        self._holdouts = holdouts if holdouts and holdouts.share else None

    def decided(self) -> Dependence:
        found, holdouts = self._found(), self._holdouts
        if holdouts is None:
            return found
        return replace(found, holdout=holdouts.pinned or holdouts.drawn(found.kind, found.column))

    def _found(self) -> Dependence:
        study, table, group = self._study, self._table, self._study.split.group
        if isinstance(group, str):
            return _named(study, table, group)
        if group is False or table.is_series or not self._target:
            return Dependence()
        named = repeating_identifiers(table, self._target)[:_MOST_IDENTIFIERS]
        otherwise = self._by_column(named[0]) if named else Dependence()
        if len(table) < 2 * ordering.FEWEST_ROWS or not self._likeness.columns:
            return otherwise
        ways = self._nominated(named, otherwise.groups)
        if len(ways) == bool(named):
            return otherwise
        for way, unsealed in zip(ways, self._unsealed(ways, otherwise.column), strict=True):
            if found := self._confirmed(way, unsealed, is_named=bool(named)):
                # Exact repeats can be only a part of subjects whose other rows are loosely alike.
                too_fine = found.kind in ("similarity", "traits") and ("neighbourhood", None) in ways
                if too_fine and shared_labels.within_neighbourhoods(self._likeness, unsealed, found.groups):
                    return Dependence("neighbourhood", self._likeness.neighbourhoods)
                return found
        return otherwise

    def _nominated(self, named: list[str], groups: Ints | None) -> list[_Way]:
        """The likeliest identifier gives way only to related rows that its groups would leave on both sides."""
        table, likeness, first = self._table, self._likeness, self._likeness.first
        suspects = named[:1] or [*filter(None, [possible_identifier(table, self._target)])]
        suspects += [name for name in named[1:] if _crosses(groups, first, subject_codes(table, name)[first])]
        nominated: dict[Kind, object] = {
            "position": table.time is None and self._drifts(groups),
            "similarity": likeness.part_clusters and _crosses(groups, likeness.part, likeness.part_clusters[0]),
            "traits": groups is None and likeness.traits,
            "neighbourhood": groups is None and can_form(likeness.points[likeness.part]),
        }
        ways: list[_Way] = [("group", name) for name in suspects]
        return ways + [(kind, None) for kind, seems in nominated.items() if seems]

    def _drifts(self, groups: Ints | None) -> bool:
        order = self._likeness.order
        rows = order.first()
        features = encoded(self._table, self._likeness.columns, rows)
        return _crosses(groups, rows, order.series[rows]) and ordering.are_serial(features, z=3.0)

    def _unsealed(self, ways: list[_Way], identifier: str | None) -> list[Bools]:
        """For each way, the labelled rows outside its holdout, those of later ways, and that which is taken if none."""
        table, holdouts = self._table, self._holdouts
        outside = ~np.isnan(column_values(table, self._target))
        if holdouts is None:
            return [outside if table.time is None else outside & ~timed_holdout(self._study, table)] * len(ways)
        outside &= ~holdouts.held("none") & ~holdouts.held("group" if identifier else "none", identifier)
        if holdouts.pinned:
            outside &= ~holdouts.pinned.held
        return [outside := outside & ~holdouts.held(*way) for way in ways[::-1]][::-1]

    def _confirmed(self, way: _Way, unsealed: Bools, is_named: bool) -> Dependence | None:
        (kind, column), likeness = way, self._likeness
        if column and shared_labels.within_identifier(likeness, unsealed, column, is_named):
            return self._by_column(column)
        if kind == "position" and (memory := shared_labels.rows_of_memory(likeness, unsealed)):
            stretch = min(2 * memory, len(self._table) // _FEWEST_STRETCHES)
            return Dependence(kind, likeness.order.places // stretch, order=likeness.order)
        if kind == "similarity" and shared_labels.within_clusters(likeness, unsealed):
            return Dependence(kind, likeness.clusters)
        if kind == "traits" and shared_labels.within_traits(likeness, unsealed):
            return Dependence(kind, likeness.subjects, traits=likeness.traits)
        if kind == "neighbourhood" and shared_labels.within_neighbourhoods(likeness, unsealed):
            return Dependence(kind, likeness.neighbourhoods)
        return None

    def _by_column(self, name: str) -> Dependence:
        codes = subject_codes(self._table, name)
        return Dependence("group", np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes), name)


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
