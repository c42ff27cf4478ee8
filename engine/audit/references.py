"""The series that features are tested against for look-ahead."""

from functools import cached_property

import numpy as np

from engine.audit.aggregates import PeriodAggregates
from engine.audit.associations import LabelAssociations
from engine.audit.horizon import bars_until_known, label_shift
from engine.audit.partial_correlation import SeriesResiduals
from engine.audit.sample import AuditSample
from engine.audit.shifts import MOST_COLUMNS, PAIRS, ShiftedColumn, ShiftSearch
from engine.core.arrays import Bools
from engine.data.base.names import match_name
from engine.data.roles import is_text, market_columns, sounds_earlier, sounds_later
from engine.features.formula import column_text, columns_in, look_back
from engine.features.labelled import LabelledData
from engine.features.parser import parse
from engine.features.questions import question_of
from engine.features.target_kinds import kind_of
from engine.study.study import Study

_REACH = 64
_WIDE_ROWS, _MOST_VALUES = (1500, 30_000), 1_000_000


class ReferenceSeries:
    """The target and the market prices, each prepared on first use, since most studies need none."""

    def __init__(self, labelled: LabelledData, study: Study, sample: AuditSample) -> None:
        self.labelled, self.study, self.sample = labelled, study, sample
        self.as_is = kind_of(study.target).is_ready_made

    def on_rows(self, wanted: Bools) -> "ReferenceSeries":
        """Returns the same series on a sample of these rows only."""
        sample = AuditSample.draw(self.labelled.table, self.sample.readable, wanted & self.labelled.usable)
        return ReferenceSeries(self.labelled, self.study, sample)

    @cached_property
    def declared(self) -> set[str]:
        """The columns that the study declares known in advance, or known ahead."""
        names = (*self.study.audit.known_in_advance, *self.study.preparation.known_ahead)
        return set(filter(None, (match_name(name, self.labelled.table.frame.columns) for name in names)))

    @cached_property
    def own_column(self) -> str:
        """The file's column that holds the target: its own, or the only one that it is calculated from."""
        table, target = self.labelled.table, self.labelled.target_column
        formula = parse(column_text(target), table)
        # A label made from a column's history, such as its return, does not make that column a label.
        behind = [] if self.as_is and look_back(formula) else columns_in(formula)
        return behind[0] if len(behind) == 1 else target

    @cached_property
    def aggregates(self) -> PeriodAggregates:
        table, target = self.labelled.table, self.labelled.target_column
        columns = dict.fromkeys([target, *self.market.values(), *table.frame.columns])
        sources = [name for name in columns if name == target or self._is_measured(name)]
        return PeriodAggregates(self.sample, sources[:MOST_COLUMNS], target * self.as_is)

    @cached_property
    def wide_sample(self) -> AuditSample:
        """Rows of all symbols, with or without their features, and enough of them to hold a rare class."""
        labelled, readable = self.labelled, self.sample.readable
        known = ~np.isnan(labelled.labels) if labelled.present is None else labelled.usable
        most = np.clip(_MOST_VALUES // max(len(labelled.feature_names), 1), *_WIDE_ROWS)
        return AuditSample(labelled.table, readable, np.flatnonzero(readable & known)).thinned(most)

    @cached_property
    def associations(self) -> LabelAssociations:
        return LabelAssociations(self.labelled, self.wide_sample, max(self.horizon, 1) * self.labelled.table.is_series)

    @property
    def follows_a_walk(self) -> bool:
        """Whether the target, or the price behind a ready-made label, moves like a random walk."""
        if self.target is None or not self.as_is:
            return self.target is not None and self.target.is_price
        has_price = any(series.is_price for series in self.series)
        return (has_price and bool(self._origin)) or (
            self.target.is_unpredictable and (has_price or question_of(self.study) == "price")
        )

    @cached_property
    def horizon(self) -> int:
        return bars_until_known(self.labelled, self.sample)

    @cached_property
    def market(self) -> dict[str, str]:
        return {role: name for role, name in market_columns(self.labelled.table).items() if self._is_timely(name)}

    @cached_property
    def pairs(self) -> AuditSample:
        return self.sample.thinned(PAIRS)

    @cached_property
    def label_shift(self) -> ShiftedColumn | None:
        """The shift of another column that a ready-made label matches."""
        timed_label = self.as_is and self.labelled.table.is_series
        return label_shift(self.sample, self.labelled.target_column, self.horizon) if timed_label else None

    @cached_property
    def market_shifts(self) -> ShiftSearch:
        # A close is often exactly the next open, so an open is no yardstick without a close to explain that.
        market = [name for role, name in self.market.items() if role != "open" or "close" in self.market]
        return ShiftSearch(self.pairs, list(dict.fromkeys(filter(None, [self._origin, *market]))), _REACH)

    @cached_property
    def all_shifts(self) -> ShiftSearch:
        columns = dict.fromkeys([*self.market.values(), *filter(self._is_timely, self.labelled.table.frame.columns)])
        return ShiftSearch(self.pairs, list(columns)[:MOST_COLUMNS], _REACH)

    @property
    def proxy(self) -> str | None:
        """The close, where the target is the open, high or low: a bar's close honestly foretells the next of those."""
        target = self.labelled.target_column
        in_bar = any(target == self.market.get(role) or target.casefold() == role for role in ("open", "high", "low"))
        return self._price if in_bar and not self.as_is else None

    @cached_property
    def target(self) -> SeriesResiduals | None:
        """None where nothing is forecast: outside a series, and for a same-time outcome."""
        column = self.labelled.target_column
        if not self.horizon:
            return None
        if self.as_is:
            return SeriesResiduals(self.sample, column, self.labelled.labels, self.horizon, is_label=True)
        column = self.proxy or column
        return self._residuals(column)

    @cached_property
    def series(self) -> list[SeriesResiduals]:
        """The target, the column that a ready-made label was made from, and the market price."""
        if not self.labelled.table.is_series:
            return []
        found = [self.target] if self.target else []
        origin = self._origin if self.as_is else None
        for column in dict.fromkeys(filter(None, [origin, self._price])):
            if column != self.labelled.target_column and not any(series.is_price for series in found):
                other = self._residuals(column)
                found += [other] * (other.is_price or column == origin)
        return found

    def _is_measured(self, column: str) -> bool:
        table = self.labelled.table
        return not (
            column in self.declared or column in table.calculated or is_text(table, column) or sounds_earlier(column)
        )

    def _residuals(self, column: str) -> SeriesResiduals:
        is_market = column in self.market.values() or question_of(self.study) == "price"
        return SeriesResiduals(self.sample, column, column, max(self.horizon, 1), False, is_market)

    @property
    def _origin(self) -> str | None:
        """The column whose future the label is."""
        if not self.as_is:
            return next(filter(self._is_timely, [self.labelled.target_column]), None)
        return self.label_shift.column if self.label_shift and 0 < self.label_shift.bars <= self.horizon else None

    @property
    def _price(self) -> str | None:
        return next((self.market[role] for role in ("close", "adjusted", "price") if role in self.market), None)

    def _is_timely(self, column: str) -> bool:
        if column in self.labelled.table.calculated and column != self.labelled.target_column:
            return False
        is_label = self.as_is and column in (self.labelled.target_column, self.own_column)
        return not (is_label or is_text(self.labelled.table, column) or sounds_earlier(column) or sounds_later(column))
