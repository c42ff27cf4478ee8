"""The series that features are tested against for look-ahead."""

from functools import cached_property

from engine.audit.horizon import bars_until_known, label_shift
from engine.audit.partial_correlation import SeriesResiduals
from engine.audit.sample import AuditSample
from engine.audit.shifts import PAIRS, Shift, ShiftSearch
from engine.data.roles import is_text, market_columns, sounds_earlier, sounds_later
from engine.features.labelled import LabelledData

_REACH = 64
_MOST_COLUMNS = 60


class ReferenceSeries:
    """The target and the market prices, each prepared on first use, since most studies need none."""

    def __init__(self, labelled: LabelledData, sample: AuditSample, as_is: bool) -> None:
        self.labelled, self.sample, self.as_is = labelled, sample, as_is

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
    def label_shift(self) -> Shift | None:
        """The shift of another column that a ready-made label matches."""
        timed_label = self.as_is and self.labelled.table.time is not None
        return label_shift(self.sample, self.labelled.target_column, self.horizon) if timed_label else None

    @cached_property
    def market_shifts(self) -> ShiftSearch:
        # A close is often exactly the next open, so an open is no yardstick without a close to explain that.
        market = [name for role, name in self.market.items() if role != "open" or "close" in self.market]
        return ShiftSearch(self.pairs, list(dict.fromkeys(filter(None, [self._origin, *market]))), _REACH)

    @cached_property
    def all_shifts(self) -> ShiftSearch:
        columns = dict.fromkeys([*self.market.values(), *filter(self._is_timely, self.labelled.table.frame.columns)])
        return ShiftSearch(self.pairs, list(columns)[:_MOST_COLUMNS], _REACH)

    @property
    def proxy(self) -> str | None:
        """The close, where the target is the open, high or low: a bar's close honestly foretells the next of those."""
        others = (self.market.get(role) for role in ("open", "high", "low"))
        return self._price if not self.as_is and self.labelled.target_column in others else None

    @cached_property
    def target(self) -> SeriesResiduals | None:
        """None where nothing is forecast: in a plain table, and for a same-time outcome."""
        column = self.labelled.target_column
        if not self.horizon:
            return None
        if self.as_is:
            return SeriesResiduals(self.sample, column, self.labelled.labels, self.horizon, is_label=True)
        column = self.proxy or column
        return SeriesResiduals(self.sample, column, column, self.horizon, is_label=False)

    @cached_property
    def series(self) -> list[SeriesResiduals]:
        """The target, the column that a ready-made label was made from, and the market price."""
        found = [self.target] if self.target else []
        origin = self._origin if self.as_is else None
        for column in dict.fromkeys(filter(None, [origin, self._price])):
            if column != self.labelled.target_column and not any(series.is_price for series in found):
                other = SeriesResiduals(self.sample, column, column, max(self.horizon, 1), is_label=False)
                found += [other] * (other.is_price or column == origin)
        return found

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
        is_label = self.as_is and column == self.labelled.target_column
        return not (is_label or is_text(self.labelled.table, column) or sounds_earlier(column) or sounds_later(column))
