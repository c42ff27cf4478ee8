"""The holdout that a plain table would have under each way of keeping its rows together, and the one that is pinned."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from engine.core.arrays import Bools, Floats, Ints
from engine.splits import draws, similar
from engine.splits.encoding import points_of
from engine.splits.likeness import Likeness
from engine.splits.neighbourhoods import neighbourhoods
from engine.splits.row_order import counter_values
from engine.study.study import Study

Kind = Literal["none", "group", "traits", "similarity", "neighbourhood", "position"]


class Drawn(NamedTuple):
    """A holdout is the rows whose draws are at most the cutoff."""

    draws: Floats
    cutoff: float
    pins: tuple[tuple[str, object], ...] = ()
    """The keys of the study's `holdout` table that fix it, with their values."""

    @property
    def held(self) -> Bools:
        return self.draws <= self.cutoff


class PlainHoldouts:
    def __init__(self, study: Study, likeness: Likeness) -> None:
        self._study, self._likeness, self._table = study, likeness, likeness.table
        self.share = draws.holdout_share(study, self._table)

    def drawn(self, kind: Kind, column: str | None = None) -> Drawn:
        """Returns the holdout that keeps this kind of dependent rows together. `column` is a group's identifier."""
        table, likeness, rows = self._table, self._likeness, int(self._table.row_numbers.max())
        pins: dict[str, object] = {"drawn_by": None if kind == "none" else kind}
        cutoff = None
        if kind == "group" and column:
            chosen = draws.group_draws(table, (column,), blanks_apart=self._study.split.group is None)
            pins["drawn_on"] = (column,)
        elif kind == "traits":
            chosen, pins["drawn_on"] = draws.group_draws(table, likeness.traits, blanks_apart=False), likeness.traits
        elif kind == "position":
            counter = likeness.order.counter
            places = counter_values(table, counter)
            pins |= {"drawn_on": counter and (counter,), "drawn_rows": int(places.max())}
            chosen = draws.position_draws(places, int(places.max()))
        elif kind in ("similarity", "neighbourhood"):
            chosen = self._by_nearness(kind, likeness.columns, np.arange(len(table)))
            cutoff = self._of_the_part.cutoff if kind == "similarity" else None
            pins |= {"drawn_on": likeness.columns, "drawn_rows": rows}
        else:
            # Pinning another kind must not move this holdout, or the labels that decide between them would change.
            named = () if self._study.holdout.drawn_by else self._drawn_on
            pins["drawn_on"] = columns = named or draws.identity_columns(table, likeness.target)
            chosen = likeness.row_draws(columns)
        cutoff = draws.cutoff_for(chosen, self.share) if cutoff is None else cutoff
        return Drawn(chosen, cutoff, (*pins.items(), ("cutoff", cutoff)))

    def held(self, kind: Kind, column: str | None = None) -> Bools:
        """Returns the rows of that holdout. For near-duplicates, only the examined part is clustered and flagged."""
        if kind != "similarity":
            return self.drawn(kind, column).held
        held = np.zeros(len(self._table), bool)
        held[self._likeness.part] = self._of_the_part.held
        return held

    @cached_property
    def pinned(self) -> Drawn | None:
        """The holdout that the study has fixed, if it has."""
        table, holdout, group = self._table, self._study.holdout, self._study.split.group
        if holdout.cutoff is None:
            return None
        named = (table.column_name(group, "split.group"),) if isinstance(group, str) else ()
        columns = self._drawn_on or named or draws.identity_columns(table, self._likeness.target)
        rows = holdout.drawn_rows or int(table.row_numbers.max())
        if holdout.drawn_by == "position":
            chosen = draws.position_draws(counter_values(table, next(iter(self._drawn_on), None)), rows)
        elif holdout.drawn_by == "traits":
            chosen = draws.group_draws(table, columns, blanks_apart=False)
        elif holdout.drawn_by in ("similarity", "neighbourhood"):
            chosen, earlier = np.ones(len(table)), np.flatnonzero(table.row_numbers <= rows)
            chosen[earlier] = self._by_nearness(holdout.drawn_by, columns, earlier)
        elif holdout.drawn_by == "group" or columns == named:
            chosen = draws.group_draws(table, columns[:1], blanks_apart=not named)
        else:
            chosen = self._likeness.row_draws(columns)
        return Drawn(chosen, holdout.cutoff)

    @cached_property
    def _drawn_on(self) -> tuple[str, ...]:
        return tuple(self._table.column_name(name, "holdout.drawn_on") for name in self._study.holdout.drawn_on or ())

    @cached_property
    def _of_the_part(self) -> Drawn:
        likeness = self._likeness
        assert likeness.part_clusters
        chosen = draws.cluster_draws(likeness.row_draws(likeness.columns)[likeness.part], likeness.part_clusters[0])
        return Drawn(chosen, draws.cutoff_for(chosen, self.share))

    def _by_nearness(self, kind: Kind, columns: tuple[str, ...], rows: Ints) -> Floats:
        """The draws that these rows had when they were the whole table, and these its columns."""
        likeness = self._likeness
        same = len(rows) == len(self._table) and columns == likeness.columns
        points = likeness.points if same else points_of(self._table, columns, rows)
        if kind == "neighbourhood":
            return draws.numbered_draws(likeness.neighbourhoods if same else neighbourhoods(points))
        cluster = likeness.clusters if same else similar.all_clusters(points)
        return draws.cluster_draws(likeness.row_draws(columns)[rows], cluster)
