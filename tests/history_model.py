"""A small model of a series, which shows what the contract admits. Workers import it by name."""

import numpy as np

from engine.core.arrays import reduce_groups
from engine.models.contract import Model


class Autoregression(Model):
    """Fits an AR(1) on each cell's training rows, and runs it forward from the label before each row."""

    def fit(self):
        train = self.train.actuals
        now, before = (values - train.spread(train.mean) for values in (train.actual, self._previous(self.train)))
        self.slope = train.means(now * before) / train.means(before**2)
        self.reach = reduce_groups(np.maximum, abs(now - train.spread(self.slope) * before), train.bounds)

    def predict(self, rows):
        mean, slope, reach = map(rows.actuals.spread, (self.train.actuals.mean, self.slope, self.reach))
        predicted = mean + slope * (self._previous(rows) - mean)
        return np.column_stack([predicted, predicted - reach, predicted + reach])

    def _previous(self, rows):
        first = self.data.symbol_bounds[self.data.symbols_of(rows.rows)]
        return self.data.labels[np.maximum(rows.rows - 1, first)]
