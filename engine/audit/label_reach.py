"""Ready-made labels that look further ahead than their horizon says."""

from collections.abc import Iterator

import numpy as np
from scipy.special import chdtrc

from engine.audit.leakage import UNCONFIRMED, Leakage, declaration
from engine.audit.partial_correlation import PartialCorrelation
from engine.audit.references import ReferenceSeries
from engine.audit.sample import AuditSample
from engine.core.arrays import Floats, Ints
from engine.core.findings import Evidence, Finding, Fix
from engine.data.roles import market_columns, sounds_later
from engine.features.formula import bars_text, column_text, columns_in
from engine.features.labelled import LabelledData
from engine.features.parser import parse
from engine.study.study import Study

_FAR, _LEAST_ROWS, _MOST_ROWS = 200, 200, 6000
_MOST_CLASSES, _MOST_CONTROLS = 5, 20
_LEAST_R_SQUARED = 0.03
_PERSISTENT, _FADED = 0.15, 0.05
"""The autocorrelation from which a label runs, and below which it has faded."""
_LEVEL = 0.002
"""Of the test of runs. Weaker evidence than this is too weak to give a model a win."""


def horizon_findings(references: ReferenceSeries) -> Iterator[Finding]:
    """Yields a leak if a ready-made label provably looks past its horizon, and a question if it seems to."""
    labelled, study = references.labelled, references.study
    if not (labelled.table.is_series and references.as_is and len(references.sample)):
        return
    column, shift, declared = labelled.target_column, references.label_shift, references.horizon
    # A copy or a lag of the label says nothing of how far the label looks.
    if shift is None or (shift.form == "value" and shift.bars <= 0):
        if column not in references.declared and (found := _LabelHistory(references).reach()):
            yield _reach_finding(labelled, study, found)
    elif shift.bars > declared:
        # A label that equals a later value of some column may only mean that the column is a lag of the label.
        one_way = (
            shift.form != "value" or sounds_later(column) or shift.column in market_columns(labelled.table).values()
        )
        proven = one_way or declared > 0
        effect = "Training rows then overlap the tests." if proven else "Unless that column is a lag, it is too short."
        yield Finding(
            "short_horizon" if proven else "suspect_horizon",
            "leak" if proven else "warning",
            f"The horizon is given as {study.target.horizon}, but the label {column!r} is {shift.words}: the two agree "
            f"in {shift.agreement:.0%} of the rows compared. {effect}",
            column=column,
            fixes=(_lengthen(labelled, study, shift.bars),),
            evidence=shift.evidence,
        )


def _reach_finding(labelled: LabelledData, study: Study, found: Leakage) -> Finding:
    column, longer = labelled.target_column, _lengthen(labelled, study, found.bars)
    said = f"The horizon is given as {study.target.horizon}, but the label {column!r} {found.claim}."
    if found.proven:
        message = f"{said} Training rows then overlap the tests."
        return Finding("short_horizon", "leak", message, column=column, fixes=(longer,), evidence=found.evidence)
    fixes = (
        declaration(study, [column], "Yes, known in time"),
        Fix(f"No, after {bars_text(found.bars)}", longer.changes),
    )
    message = f"{said} Was each label known at the time when its horizon ended?"
    return Finding(UNCONFIRMED, "warning", message, column=column, fixes=fixes, evidence=found.evidence)


class _LabelHistory:
    """The label at each sampled row and the rows before it, as a number or as an indicator for each common class."""

    def __init__(self, references: ReferenceSeries) -> None:
        self._references, self._labelled = references, references.labelled
        # What runs of classes give away is faint, and a model that learns from many rows can still win by it.
        table, usable, readable = self._labelled.table, self._labelled.usable, references.sample.readable
        self._sample = AuditSample.draw(table, readable, usable, _MOST_ROWS)
        self._lag, self._most = max(references.horizon, 1), min(_FAR, self._sample.length // 5)
        # Rows × lags, from 0.
        self._views = self._read(self._sample, np.arange(self._most + 2))
        self._centred = [np.nan_to_num(view - self._sample.means(view[:, :1])) for view in self._views]
        products = sum((view[:, 0] @ view for view in self._centred), np.zeros(self._most + 2))
        self._autocorrelation = products / max(products[0], 1e-300)
        # The first lag at which the label is unrelated to itself, or 0.
        self._faded = int((self._autocorrelation < _FADED).argmax())

    def reach(self) -> Leakage | None:
        """Returns the strongest sign that the label looks past its horizon, with its likely reach in `bars`."""
        signs = [self._predicts_a_price()]
        if self._most > self._lag and len(self._sample) >= _LEAST_ROWS:
            signs.insert(0, self._runs() if self._labelled.classes else self._echo())
        return max(filter(None, signs), key=lambda sign: sign.proven, default=None)

    def _read(self, sample: AuditSample, lags: Ints) -> list[Floats]:
        labels = sample.read(self._labelled.labels, sample.moved(-lags))
        if not self._labelled.classes:
            return [labels]
        codes, counts = np.unique(self._labelled.labels[self._sample.rows], return_counts=True)
        common = codes[np.argsort(-counts, kind="stable")][: _MOST_CLASSES if len(codes) > 2 else 1]
        return [np.where(np.isnan(labels), np.nan, labels == code) for code in common]

    def _predicts_a_price(self) -> Leakage | None:
        """A label whose horizon has ended cannot know where a random walk goes next."""
        horizon, found = self._references.horizon, list[PartialCorrelation | None]()
        for series in (series for series in self._references.series if series.is_price):
            views = self._read(self._references.sample, np.array([horizon + 1, horizon]))
            found += map(series.partial_correlation, views)
        seen = max(filter(None, found), key=lambda seen: seen.strength, default=None)
        if seen is None or seen.r_squared < _LEAST_R_SQUARED:
            return None
        bars = max(horizon + seen.bars, self._faded)
        return Leakage(
            f"still {seen.claim.replace(':', ' once that horizon has ended:', 1)}", seen.evidence, seen.proven, bars
        )

    def _echo(self) -> Leakage | None:
        """A sum over k rows gains one term and loses one at each row, so its changes undo each other k rows apart."""
        changes = np.nan_to_num(np.sign(np.diff(self._views[0])))
        echo = (changes[:, 0] @ changes / max(np.abs(changes[:, 0]).sum(), 1))[1:]
        bars = int(echo[self._lag :].argmin()) + self._lag + 1
        depth, others = -echo[bars - 1], np.abs(np.delete(echo, [0, bars - 1]))
        if depth < max(5 / np.sqrt(len(changes)), 0.1) or others.max() > 0.7 * depth:
            return None
        if self._autocorrelation[self._lag] < 0.1:
            return None
        claim = f"behaves like a sum or a return over {bars_text(bars)}"
        return Leakage(claim, _by_lag("Agreement of changes", echo[: 3 * bars]), False, bars)

    def _runs(self) -> Leakage | None:
        """Classes from overlapping windows run, then fade for good, and older ones add to what the last one tells.

        A state that merely persists is a Markov chain, whose older values add nothing.
        """
        labelled, lag, faded = self._labelled, self._lag, self._faded
        own = set(columns_in(parse(column_text(labelled.target_column), labelled.table)))
        reads_label = np.array([bool(own.intersection(columns_in(formula))) for formula in labelled.formulas], bool)
        persistence, later = self._autocorrelation[lag], np.abs(self._autocorrelation[faded:]).max()
        comes_back = later > min(0.5, 0.6 * persistence + 2 * np.sqrt(faded / len(self._sample)))
        if not reads_label.any() or faded <= lag or persistence < _PERSISTENT or comes_back:
            return None
        lags = np.unique(np.r_[lag + 1, lag + 2, lag + 3, np.geomspace(lag + 1, faded + 1, 5).astype(int)])
        lags = lags[lags <= self._most]
        features = labelled.features[np.ix_(self._sample.rows, np.flatnonzero(~reads_label)[:_MOST_CONTROLS])]
        last = np.column_stack(
            [np.nan_to_num(features - self._sample.means(features)), *(view[:, lag] for view in self._centred)]
        )
        older = np.column_stack([last, *(view[:, lags] for view in self._centred)])
        now = np.column_stack([view[:, 0] for view in self._centred])
        gains = _squared_errors(last, now) - _squared_errors(older, now)
        # Overlapping rows count once, and each added lag gains a little by chance.
        rows, added = len(gains) / lag, older.shape[1] - last.shape[1]
        statistic = rows * gains.sum() / max(_squared_errors(older, now).sum(), 1e-300)
        if chdtrc(added, statistic) > _LEVEL:
            return None
        claim = f"comes in runs that fade over about {bars_text(faded)}, as a label that looks that far ahead does"
        return Leakage(claim, _by_lag("Autocorrelation", self._autocorrelation[1 : 3 * faded]), False, faded)


def _squared_errors(design: Floats, values: Floats) -> Floats:
    errors: Floats = np.square(values - design @ np.linalg.lstsq(design, values)[0]).sum(axis=1)
    return errors


def _by_lag(title: str, values: Floats) -> Evidence:
    return Evidence("line", "Bars apart", title, tuple(map(float, range(1, len(values) + 1))), tuple(values.tolist()))


def _lengthen(labelled: LabelledData, study: Study, bars: int) -> Fix:
    """Sets the horizon. Features that wait for the label as long as the horizon, as the default ones do, follow it."""
    waits = study.target.horizon if study.target.wait.span else "1 bar", bars_text(bars)
    old, new = (f"delayed({column_text(labelled.target_column)}, {wait!r})" for wait in waits)
    features = {f"features.{name}": text.replace(old, new) for name, text in study.features.items() if old in text}
    return Fix(f"Set the horizon to {bars_text(bars)}", {"target.horizon": bars_text(bars), **features})
