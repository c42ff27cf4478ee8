"""The partial correlation of a feature with a series' future, given the series' past.

Both are regressed on the past, and their residuals are compared. Price levels, lags and seasons correlate with
everything, and would otherwise raise false alarms.
"""

from dataclasses import dataclass

import numpy as np

from engine.audit.measures import correlation
from engine.audit.sample import AuditSample
from engine.core.arrays import Floats
from engine.core.evidence import scatter
from engine.core.findings import Evidence
from engine.features.formula import bars_text

_PROOF = 0.99
"""The squared partial correlation that proves look-ahead in any series. A good forecast may come close."""
_STRONG = 0.85
"""The mark against which a match is measured. For a market price, reaching the mark is proof."""
_STRONG_FOR_PRICES, _STRONG_FOR_OTHER_MOVES, _STRONG_FOR_MIXES = 0.55, 0.7, 0.8
"""The same for a random walk: for its next move and the target's, for any other one, and for several together."""
_STRONG_FOR_LABEL_MIXES = 0.95
"""The later changes of a series that reverts to its mean honestly tell much of where it stands now."""
_LEAST_EVIDENCE = 30
"""A likelihood ratio on independent rows. Chance gives it less than once in a million tries."""
_CLIP = 6
_LEAST_RESIDUAL = 0.002
"""Where the past leaves less than this share unexplained, what is left is rounding and curvature."""
_NEAR, _FAR = 32, (48, 64, 96, 128, 192, 256)
_LONGEST_CYCLE, _LEAST_OVERLAP, _CYCLE = 400, 30, 0.97


@dataclass(frozen=True)
class PartialCorrelation:
    r_squared: float
    strength: float
    """`r_squared` as a share of the mark for this kind of series."""
    proven: bool
    words: str
    """The future value that the feature matches, as a phrase."""
    bars: int
    evidence: Evidence

    @property
    def claim(self) -> str:
        return f"predicts {self.words}: it explains {self.r_squared:.0%} of what the past does not"


class SeriesResiduals:
    """The future of one series at the sample's rows, regressed on its past."""

    def __init__(
        self,
        sample: AuditSample,
        name: str,
        series: Floats | str,
        horizon: int,
        is_label: bool,
        is_market: bool = False,
    ) -> None:
        """A label is known only `horizon` rows after its own. Any other series is known at once.

        `is_market` says that the series is a market's price, which nothing honest predicts well if it walks at random.
        """
        self._is_market = is_market
        self._sample, self._name, self._series, self._is_label = sample, name, series, is_label
        reach = max(sample.length // 25, 2)
        self._longest = min(reach, _NEAR)
        ladder = np.array([*range(1, self._longest + 1), *(bars for bars in _FAR if bars <= reach)])
        self._ahead = np.r_[0, ladder] if is_label else np.union1d(ladder, horizon)
        self._known_lag = horizon if is_label else 0
        self._at_horizon = 0 if is_label else int(np.searchsorted(self._ahead, horizon))
        back = -self._known_lag - np.r_[0, np.union1d(ladder, horizon)]
        past, future = (sample.read(series, sample.moved(shifts)) for shifts in (back, self._ahead))
        self._is_level = correlation(*self._scaled(np.c_[past[:, 0], future[:, 0]]).T) > 0.5
        self._price = None
        # Such as a day's orders. Returns owe as little to their past, but they have both signs.
        self.is_fresh_quantity = not (self._is_level or is_label or is_market or (past < 0).mean() >= 0.01)
        if self._is_level and (past <= 0).mean() < 0.01:
            self._price = np.where(past[:, :1] > 0, past[:, :1], np.nan)
            past, future = (np.log(np.where(side > 0, side, np.nan)) for side in (past, future))
        self._now = past[:, :1]
        self._has_future = ~np.isnan(future[:, self._at_horizon] + future[:, self._longest - 1])
        self._lay_out(past, future)

    def _lay_out(self, past: Floats, future: Floats) -> None:
        """The design's columns are a constant and the past, then the responses.

        Those are four blocks with a column for each distance ahead: steps, their signs, whole moves, and their signs.
        One more response has no column: the best mix of all the steps, as a centred average is.
        """
        moves, ones = future - self._now, np.ones((len(past), 1))
        if self._is_level:
            past, steps = np.c_[self._now, -np.diff(past)], np.diff(np.c_[self._now, future])
        else:
            steps = future
        self._controls = past.shape[1] + 1
        self._design = np.c_[ones, self._scaled(np.c_[past, steps, np.sign(steps), moves, np.sign(moves)])]
        self._gram = self._design.T @ self._design
        left, _ = self._without_past(self._gram, self._gram[:, :0])
        spread = np.diag(self._gram)[self._controls :] * max(1 - self._controls / len(past), 0.5)
        self._unexplained = np.diag(left) / np.maximum(spread, 1e-300)
        self.is_unpredictable = bool(not self._is_level and self._unexplained[0] > 0.95)
        follows = correlation(self._design[:, 2], self._design[:, self._controls])
        # Averaged prices follow their last move, and a closing price honestly foretells the next average.
        self.is_price = bool(self._is_level and not self._is_label and self._unexplained[0] > 0.85 and follows < 0.15)
        needed = np.full((4, len(self._ahead)), _STRONG_FOR_OTHER_MOVES if self.is_price else _STRONG)
        if self.is_price:
            needed[:, 0] = needed[2:, self._at_horizon] = _STRONG_FOR_PRICES
        mixes = _STRONG_FOR_MIXES if self.is_price else _STRONG_FOR_LABEL_MIXES if self._is_label else _STRONG
        self._needed = np.r_[needed.ravel(), mixes]
        spans = np.r_[
            self._ahead + self._known_lag, max(self._longest, self._ahead[self._at_horizon] + self._known_lag)
        ]
        independent = [self._independent_rows(int(span)) for span in spans]
        self._independent = np.array(independent[:-1] * 4 + independent[-1:])

    def partial_correlation(self, feature: Floats) -> PartialCorrelation | None:
        """Returns the feature's strongest significant match with the future, or None.

        `feature` has two columns: its values a row before the sample's rows, and at them.
        """
        known = ~np.isnan(feature[:, 1]) & self._has_future
        if known.sum() < 2 * self._controls + 10:
            return None
        views = self._views(np.where(known[:, None], feature, np.nan))
        gram = self._gram - self._design[~known].T @ self._design[~known]
        future, cross = self._without_past(gram, self._design.T @ views)
        fitted = np.linalg.solve(*self._past_equations(gram, self._design[:, : self._controls].T @ views))
        residuals = np.where(known[:, None], views - self._design[:, : self._controls] @ fitted, 0)
        spread = (residuals**2).sum(axis=0)
        spread[spread <= _LEAST_RESIDUAL * (views**2).sum(axis=0) + 1e-300] = np.inf
        count = len(self._ahead)
        singly = (
            cross**2 / spread / np.where(self._unexplained > _LEAST_RESIDUAL, np.diag(future) + 1e-9, np.inf)[:, None]
        )
        weights = np.linalg.solve(future[:count, :count] + 1e-6 * len(views) * np.eye(count), cross[:count])
        together = (weights * cross[:count]).sum(axis=0) / spread * (self._unexplained[:count].min() > _LEAST_RESIDUAL)
        # Responses × views.
        shares = np.vstack([singly, together]).clip(0, 1 - 1e-12)
        rows = np.minimum(self._independent * known.mean(), known.sum() - self._controls)
        shares[(rows[:, None] - 2) * -np.log1p(-shares) < _LEAST_EVIDENCE] = 0
        best, view = np.unravel_index((shares / self._needed[:, None]).argmax(), shares.shape)
        if not shares[best, view]:
            return None
        later = self._design[:, self._controls :]
        later = later[:, best] if best < len(singly) else later[:, :count] @ weights[:, view]
        words, bars = self._describe(int(best), weights[:, view].astype(float))
        evidence = scatter("Feature, beyond the past", f"Future of {self._name}", residuals[known, view], later[known])
        r_squared, mark = float(shares[best, view]), float(self._needed[best])
        proven = r_squared >= (mark if self.is_price and self._is_market else _PROOF)
        return PartialCorrelation(r_squared, r_squared / mark, proven, words, bars, evidence)

    def is_periodic(self, history: Floats, r_squared: float) -> bool:
        """Returns whether a feature repeats itself, as a calendar does, or repeats a distant lag of the series.

        `history` has the feature's values in the sample's `stretch`.
        """
        changes = np.diff(history)
        if np.abs(_lagged_correlations(changes, changes)[2:]).max(initial=0) > _CYCLE:
            return True
        series = self._sample.read(self._series, self._sample.stretch)
        views, steps = [history[1:]], series[1:]
        if self._is_level:
            base = np.where(series > 0, series, np.nan)[:-1] if self._price is not None else 1
            views, steps = [history[1:], changes, changes / base], np.diff(series) / base
        lags = np.arange(_LONGEST_CYCLE + 1)
        # A level that is declared with too long a horizon has honest features that equal its recent labels.
        recent = (lags > 0) & (lags < self._known_lag) & self._is_level
        unseen = recent | (lags >= self._known_lag + self._longest)
        return any((_lagged_correlations(view, steps)[unseen] ** 2 >= min(r_squared, 0.95)).any() for view in views)

    def _views(self, feature: Floats) -> Floats:
        """The feature as it is, and as it would have to be read if it were a level, a log level or a rescaled one."""
        before, now = feature[:, :1], feature[:, 1:]
        views = [now, now - before]
        if self._price is not None:
            views += [(now - before) / self._price, self._residual(now / self._price, 1 / self._price)]
        if self._is_level:
            views.append(self._residual(now, self._now))
        return self._scaled(np.hstack(views))

    def _residual(self, values: Floats, on: Floats) -> Floats:
        """What a straight line for each symbol leaves."""
        means, missing = self._sample.means, np.isnan(values + on)
        values, on = (side - means(side) for side in (np.where(missing, np.nan, side) for side in (values, on)))
        return values - on * (means(values * on) / np.maximum(means(on * on), 1e-300))

    def _scaled(self, values: Floats) -> Floats:
        """On one scale for all symbols, with outliers pulled in and unknown values at the mean."""
        centred = values - self._sample.means(values)
        scaled: Floats = (centred / np.maximum(self._sample.means(np.abs(centred)), 1e-300)).clip(-_CLIP, _CLIP)
        scaled[np.isnan(scaled)] = 0
        return scaled

    def _past_equations(self, gram: Floats, right: Floats) -> tuple[Floats, Floats]:
        return gram[: self._controls, : self._controls] + 1e-8 * len(self._design) * np.eye(self._controls), right

    def _without_past(self, gram: Floats, cross: Floats) -> tuple[Floats, Floats]:
        """The products among the future's columns, and theirs with `cross`'s, once the past is regressed out."""
        split = self._controls
        slopes = np.linalg.solve(*self._past_equations(gram, gram[:split, split:]))
        return gram[split:, split:] - slopes.T @ gram[:split, split:], cross[split:] - slopes.T @ cross[:split]

    def _independent_rows(self, span: int) -> float:
        """Overlapping stretches count once, and symbols that may move together count at most twice."""
        table = self._sample.table
        stretches = len(np.unique(table.times[self._sample.rows] // (table.spacing * span)))
        return min(stretches * min(2.0, (len(self._sample.bounds) - 1) ** 0.5), len(self._sample))

    def _describe(self, response: int, weights: Floats) -> tuple[str, int]:
        kind, position = divmod(response, len(self._ahead))
        if kind == 4:
            last = np.flatnonzero(np.abs(weights) >= 0.2 * np.abs(weights).max())[-1]
            bars = int(self._ahead[last]) + self._known_lag
            return f"later values of {self._name!r}, up to about {bars_text(bars)} ahead", bars
        ahead = int(self._ahead[position])
        if self._is_label:
            what = f"the label {self._name!r}" + f" of {bars_text(ahead)} later" * bool(ahead)
        elif kind >= 2 or (self._is_level and ahead == 1):
            what = f"the move of {self._name!r} over the next {bars_text(ahead).removeprefix('1 ')}"
        else:
            what = "the move of " * self._is_level + f"{self._name!r} {bars_text(ahead)} later"
        return "the sign of " * (kind % 2) + what, ahead + self._known_lag


def _lagged_correlations(later: Floats, earlier: Floats) -> Floats:
    """Between one series and the other 0, 1, 2… rows before. Zero where too few rows overlap."""
    padding = np.zeros(_LONGEST_CYCLE)

    def products(left: Floats, right: Floats) -> Floats:
        return np.correlate(np.r_[left, padding], right)

    known = [np.isfinite(side).astype(float) for side in (later, earlier)]
    left, right = (
        np.nan_to_num(side - np.nansum(side) / max(own.sum(), 1))
        for side, own in zip((later, earlier), known, strict=True)
    )
    norms = np.sqrt(products(left**2, known[1])) * np.sqrt(products(known[0], right**2))
    return np.where(products(*known) >= _LEAST_OVERLAP, products(left, right) / np.maximum(norms, 1e-300), 0)
